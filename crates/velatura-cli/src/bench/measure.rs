//! The timed loops.

use super::report::{Kernel, Row, Times, milliseconds};
use super::scene::{self, Scene};
use super::{Args, check};
use crate::runner::{self, Runner, failure};
use anyhow::Result;
use std::iter::repeat;
use std::time::{Duration, Instant};
use velatura::{Backend, Model, Renderer, tools};
use velatura_net::{Field, HEAD_LANES, Size, f16};

/// A stream's outputs are kept until its clock has stopped, in at most this much memory.
const STREAM_BYTES: usize = 2 << 30;

/// Times whole frames through the library.
pub fn frames(args: &Args, model: &Model, size: Size) -> Result<Row> {
    let renderer = &mut args.engine.builder(model, size.width as u32, size.height as u32)?.build()?;
    let (chosen, scene) = (renderer.selection().clone(), &Scene::new(size, args.full));
    let runner = match Runner::chosen(&args.engine)?[..] {
        [on_route @ Runner::Wgpu(..)] => on_route,
        _ => Runner::Library(chosen.backend, args.engine.device),
    };
    let is_gpu = chosen.backend != Backend::Cpu;
    let mut checks = vec![check::digest(runner, model, chosen.precision, size, is_gpu)?];
    let picture = check::picture(runner, model, renderer, scene, size)?;
    checks.push("the picture follows from the network's head".into());

    let ((warm_up, count), mut output) = (args.counts(is_gpu), scene.buffer());
    let (mut timings, mut hashes) = (Vec::new(), Vec::new());
    for index in 0..count {
        let (frame, controls) = scene.frame(index)?;
        timings.push(tools::time(renderer, &frame, &controls, &mut scene.view(&mut output)?)?);
        hashes.push(scene::hash(&output));
    }
    // With history every frame is new, and the stream plays them again. Without it the CPU has nothing to overlap.
    let stream_ms = (is_gpu || args.full).then(|| stream(renderer, scene, &hashes)).transpose()?;
    if args.full {
        checks.push("the frames are the same when played again".into());
    } else {
        check::same(&hashes, repeat(&picture), "of the timed run")?;
        checks.push("every frame is that picture".into());
    }
    if args.against_cpu {
        checks.push(check::against_cpu(model, scene, renderer.size(), &hashes)?);
    }

    let times =
        |pick: fn(&tools::Timings) -> Duration| Times::new(timings[warm_up..].iter().map(pick).map(milliseconds));
    let memory = tools::memory(renderer);
    Ok(Row {
        backend: chosen.backend.to_string(),
        device: chosen.device,
        precision: chosen.precision.to_string(),
        with_transfers: Some(times(|timings| timings.with_transfers)),
        wall: Some(times(|timings| timings.wall)),
        stream_ms,
        activation_bytes: Some(memory.activations),
        total_bytes: Some(memory.total),
        profile: if args.profile { profile(renderer, scene, &hashes)? } else { Vec::new() },
        ..Row::new(model, size, times(|timings| timings.network), checks, hashes)
    })
}

/// Times an engine that has no renderer around it.
pub fn network(args: &Args, runner: Runner, model: &Model, size: Size) -> Result<Row> {
    let (precision, field) = (args.engine.precision(), Field::of_image(size));
    let checks = vec![check::digest(runner, model, precision, size, false)?, "every head is the same".into()];
    let (mut built, case) = (runner.build(model, precision, field)?, runner::test_case(model, size));
    let ((warm_up, count), mut head) = (args.counts(false), vec![f16::NAN; field.size().area() * HEAD_LANES]);
    let (mut times, mut hashes) = (Vec::new(), Vec::new());
    for _ in 0..count {
        let start = Instant::now();
        built.engine.run(&case.lanes, &mut head).map_err(failure)?;
        times.push(milliseconds(start.elapsed()));
        hashes.push(scene::hash(bytemuck::cast_slice(&head)));
    }
    check::same(&hashes, repeat(&hashes[0]), "of the timed run")?;
    Ok(Row {
        backend: built.backend,
        device: built.device,
        precision: built.precision.to_string(),
        ..Row::new(model, size, Times::new(times.into_iter().skip(warm_up)), checks, hashes)
    })
}

/// Milliseconds a frame from host memory to host memory, while the renderer is kept full.
fn stream(renderer: &mut Renderer, scene: &Scene, hashes: &[String]) -> Result<f64> {
    const AHEAD: usize = Renderer::MAX_IN_FLIGHT - 1;
    let mut spare = scene.buffer();
    let mut outputs = vec![spare.clone(); hashes.len().min(STREAM_BYTES / spare.len()).max(2)];
    let submit = |renderer: &mut Renderer, index| {
        let (frame, controls) = scene.frame(index)?;
        anyhow::Ok(renderer.submit(&frame, &controls, scene::FORMAT)?)
    };
    (0..AHEAD).try_for_each(|index| submit(renderer, index))?;
    let mut finished = Vec::with_capacity(outputs.len());
    for (index, output) in outputs.iter_mut().enumerate() {
        submit(renderer, index + AHEAD)?;
        renderer.finish(&mut scene.view(output)?)?;
        finished.push(Instant::now());
    }
    for _ in 0..AHEAD {
        renderer.finish(&mut scene.view(&mut spare)?)?;
    }
    check::same(&outputs.iter().map(|output| scene::hash(output)).collect::<Vec<_>>(), hashes, "of the stream")?;
    // The first frames fill the pipeline.
    let (first, last) = (AHEAD.min(finished.len() - 2), finished.len() - 1);
    Ok(milliseconds(finished[last] - finished[first]) / (last - first) as f64)
}

/// The kernels of the second frame, which is warm and has history, slowest first.
fn profile(renderer: &mut Renderer, scene: &Scene, hashes: &[String]) -> Result<Vec<Kernel>> {
    let (mut output, mut launches, mut found) = (scene.buffer(), Vec::new(), Vec::new());
    for index in 0..2 {
        let (frame, controls) = scene.frame(index)?;
        launches = tools::profile(renderer, &frame, &controls, &mut scene.view(&mut output)?)?;
        found.push(scene::hash(&output));
    }
    check::same(&found, hashes, "of the profile")?;
    Ok(Kernel::totals(launches))
}
