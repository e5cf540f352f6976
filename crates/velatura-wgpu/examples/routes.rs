//! Checks and then times each route of the best adapter, with the large test model at 1080p.
//!
//! An argument names the one route to run beside the exact one.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};
use velatura_frame::{Controls, Format, Frame, Image, ImageMut, Pipeline, Sequence, Shape};
use velatura_net::check::golden::{Golden, digest_as_f32};
use velatura_net::check::parity::FAST_BOUND;
use velatura_net::{Engine, EngineError, HEAD_LANES, Network, Precision, Size, Topology, f16, generate};
use velatura_wgpu::{Adapter, BufferKernels, Route, WgpuEngine, WgpuPipeline};

fn main() -> Result<(), EngineError> {
    let adapter = Adapter::list().into_iter().next().ok_or("there is no adapter")?;
    println!("{}, {}", adapter.name(), adapter.driver());
    let golden = Golden::find(Topology::Large, Size::new(1920, 1080)).ok_or("there are no digests")?;
    let network = Network::from_records(&generate::records(golden.topology, generate::DEFAULT_SEED));
    let (shape, lanes) = (Shape::new(golden.image, 1.0, 1)?, generate::lanes(golden.field(), generate::DEFAULT_SEED));
    let mut exact = Vec::new();
    for route in [Precision::Exact, Precision::Fast].into_iter().flat_map(|precision| adapter.routes(precision)) {
        let (name, precision) = (route.name(), route.precision());
        if route != Route::Exact && std::env::args().nth(1).is_some_and(|only| only != name) {
            continue;
        }
        let start = Instant::now();
        let (kernels, weights) = BufferKernels::with_weights(&adapter.open()?, &network, route)?;
        let weights = Arc::new(weights);
        let pipeline = WgpuPipeline::new(&kernels, weights.clone(), shape)?;
        println!(
            "{name}: started in {:.2?}, {} MiB of activations",
            start.elapsed(),
            pipeline.memory().activations >> 20
        );

        let mut head = vec![f16::NAN; shape.field.size().area() * HEAD_LANES];
        WgpuEngine::new(weights, shape.field)?.run(&lanes, &mut head)?;
        if precision == Precision::Exact {
            exact.clone_from(&head);
        }
        let distance = relative_l2(&head, &exact);
        if golden.digest("head") != Some(&digest_as_f32(&exact)) || distance.is_nan() || distance > FAST_BOUND {
            return Err(format!("{name} gave a wrong head").into());
        }
        println!("  the head is {distance:.4} from the golden one");
        time(pipeline, shape)?;
    }
    for precision in [Precision::Exact, Precision::Fast] {
        let start = Instant::now();
        let choice = adapter.choose(&adapter.routes(precision))?;
        println!("the self-test took {:.2?}: {choice:?}", start.elapsed());
    }
    Ok(())
}

fn relative_l2(found: &[f16], exact: &[f16]) -> f64 {
    let error: f64 = found.iter().zip(exact).map(|(a, b)| (a.to_f64() - b.to_f64()).powi(2)).sum();
    (error / exact.iter().map(|b| b.to_f64().powi(2)).sum::<f64>()).sqrt()
}

fn time(mut pipeline: WgpuPipeline, shape: Shape) -> Result<(), EngineError> {
    let source: Vec<_> = (0..shape.size.area() * 4).map(|index| (index % 251) as u8).collect();
    let (frame, mut result) = (Frame::new(Image::new(&source, 1920, 1080, Format::Rgba8)?), source.clone());
    let (job, _) = Sequence::new(shape, 0.0).next(&frame, &Controls::default(), Format::Rgba8)?;
    let outputs = &mut [ImageMut::new(&mut result, 1920, 1080, Format::Rgba8)?];
    let (mut network, mut wall) = (Duration::MAX, Duration::MAX);
    for _ in 0..3 {
        let times = pipeline.time(&job, outputs)?;
        (network, wall) = (network.min(times.network), wall.min(times.wall));
    }
    println!("  network {network:.2?}, whole frame with transfers {wall:.1?}");
    let mut kernels = BTreeMap::<_, (usize, Duration)>::new();
    for (name, time) in pipeline.profile(&job, outputs)? {
        let (count, total) = kernels.entry(name).or_default();
        (*count, *total) = (*count + 1, *total + time);
    }
    kernels.iter().for_each(|(name, (count, total))| println!("  {name:28}{count:4} dispatches {total:8.2?}"));
    Ok(())
}
