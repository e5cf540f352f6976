//! Checks and times other builds of the kernels on this GPU.
//!
//! `cross_check IMAGE[,IMAGE...] TASK...`, where a task is `self-test`, `directed`, or one of `golden`, `bounds`,
//! `time` and `profile` followed by `:WxH`. `bounds` and `time` compare with this GPU's own exact kernels.
//! `cargo xtask kernels --for-hopper DIR` builds the other generations' kernels for an H100.

use std::sync::Arc;
use velatura_cuda::{CudaEngine, CudaWeights, Gpu, Kernels};
use velatura_net::check::bound::{Accumulator, Yardstick};
use velatura_net::check::golden::{self, Golden};
use velatura_net::check::parity::FAST_BOUND;
use velatura_net::check::stress;
use velatura_net::{Engine, EngineError, Field, HEAD_LANES, Network, Precision, Size, Topology, f16, generate};

fn main() -> Result<(), EngineError> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (images, tasks) = arguments.split_first().ok_or("usage: cross_check IMAGE[,IMAGE...] TASK...")?;
    let gpu = Gpu::open(0)?;
    let network = Arc::new(Network::from_records(&generate::records(Topology::Large, generate::DEFAULT_SEED)));
    for image in images.split(',') {
        // SAFETY: the developer names builds of these kernels.
        let kernels = unsafe { Kernels::from_image(&gpu, &std::fs::read(image)?) }?;
        let weights = Arc::new(CudaWeights::new(&kernels, &network)?);
        for task in tasks {
            println!("{image} {task}: {}", perform(task, &kernels, &network, &weights)?);
        }
    }
    Ok(())
}

fn perform(
    task: &str,
    kernels: &Kernels,
    network: &Arc<Network>,
    weights: &Arc<CudaWeights>,
) -> Result<String, EngineError> {
    if task == "self-test" {
        let exact = kernels.clone().into_exact().map_or_else(|refusal| refusal.to_string(), |_| "exact".into());
        return Ok(format!("{}; at start-up: {exact}", kernels.self_test(2048)?));
    }
    if task == "directed" {
        for case in stress::cases() {
            let mut engine = CudaEngine::new(Arc::new(CudaWeights::new(kernels, &case.network)?), case.field)?;
            case.check(&mut engine, &case.reference()?)?;
        }
        return Ok("every case matches".into());
    }
    let (task, size) = task.split_once(':').ok_or("a task needs a size")?;
    let (width, height) = size.split_once('x').ok_or("a size is WxH")?;
    let size = Size::new(width.parse()?, height.parse()?);
    let (field, digests) = (Field::of_image(size), Golden::find(Topology::Large, size));
    let mut engine = CudaEngine::new(weights.clone(), field)?;
    let lanes = generate::lanes(field, generate::DEFAULT_SEED);
    match task {
        "golden" => {
            let wrong = digests.ok_or("there are no digests for this size")?.mismatches(&mut engine)?;
            Ok(format!("{} digests differ {:?}", wrong.len(), &wrong[..wrong.len().min(4)]))
        }
        "bounds" => {
            let yardstick = Yardstick::new(network.clone(), field, lanes, &mut exact_engine(kernels, network, field)?)?;
            let distances = yardstick.check(&mut engine, Accumulator::Half)?;
            let nearest = distances.iter().map(|distance| distance.found / distance.bound).fold(0.0, f64::max);
            Ok(format!("at most {nearest:.2} of a bound; {:?}", distances.last()))
        }
        "time" => {
            let mut heads = [(); 2].map(|()| vec![f16::NAN; field.size().area() * HEAD_LANES]);
            exact_engine(kernels, network, field)?.run(&lanes, &mut heads[0])?;
            if digests.is_some_and(|digests| digests.digest("head") != Some(&golden::digest_as_f32(&heads[0]))) {
                return Err("nothing was timed, because the exact kernels do not give the golden head".into());
            }
            let mut times = engine.time(&lanes, &mut heads[1], 41)?;
            let distance = relative_l2(&heads[1], &heads[0]);
            if distance.is_nan() || distance > FAST_BOUND {
                return Err(format!("no time is given, because the head is {distance:.3} from the exact one").into());
            }
            times.sort();
            Ok(format!(
                "least {:.3?}, median {:.3?}, the head is {distance:.3} from the exact one",
                times[0], times[20]
            ))
        }
        "profile" => {
            let rows = engine.profile(&lanes)?.into_iter();
            Ok(rows
                .map(|(name, count, time)| format!("{name} x{count} {}", time.as_micros()))
                .collect::<Vec<_>>()
                .join(", "))
        }
        _ => Err(format!("{task} is no task").into()),
    }
}

fn relative_l2(found: &[f16], exact: &[f16]) -> f64 {
    let error: f64 = found.iter().zip(exact).map(|(a, b)| (a.to_f64() - b.to_f64()).powi(2)).sum();
    (error / exact.iter().map(|b| b.to_f64().powi(2)).sum::<f64>()).sqrt()
}

fn exact_engine(kernels: &Kernels, network: &Network, field: Field) -> Result<CudaEngine, EngineError> {
    let weights = CudaWeights::new(&Kernels::load(kernels.gpu(), Precision::Exact)?, network)?;
    Ok(CudaEngine::new(weights.into(), field)?)
}
