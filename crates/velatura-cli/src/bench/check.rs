//! What is checked before anything is timed.

use super::scene::{self, Scene};
use crate::runner::{self, Runner, failure};
use anyhow::{Context, Result, bail, ensure};
use velatura::{Backend, Controls, Model, ModelSource, Precision, Renderer, tools};
use velatura_net::check::golden;
use velatura_net::check::parity::Case;
use velatura_net::{Field, Size};

/// The engine gives the golden head for the test model of this shape: on a GPU at the largest size with digests that is
/// no larger than `image`, and on the CPU at the smallest.
pub fn digest(runner: Runner, model: &Model, precision: Precision, image: Size, is_gpu: bool) -> Result<String> {
    let topology = model.network().topology;
    let limit = Field::of_image(if is_gpu { image } else { Size::new(1, 1) }).size().area();
    let mut sets = golden::ALL.into_iter().filter(|set| set.topology == topology && set.field().size().area() <= limit);
    let golden = sets.next_back().context("there are no digests for a model of this shape")?;
    let test_model = ModelSource::test(topology).into_whole_model();
    let what = format!("{} at {}", test_model.name(), golden.image);
    let mut built = runner.build(&test_model, precision, golden.field())?;
    if precision == Precision::Fast {
        let (findings, distance) = runner.check_fast(&mut *built.engine, &test_model, golden, 0)?;
        if let Some((name, problem)) = findings.into_iter().find_map(|found| Some((found.name, found.problem?))) {
            bail!("nothing was timed, because {what} fails its check: {name}: {problem}");
        }
        return Ok(format!("the head of {what} is within {distance:.3} of the golden one"));
    }
    let head = runner::test_case(&test_model, golden.image).run(&mut *built.engine).map_err(failure)?;
    ensure!(
        golden.digest("head") == Some(&golden::digest_as_f32(&head)),
        "nothing was timed, because {what} does not give the golden head; `velatura parity --golden` tells where"
    );
    Ok(format!("{what} gives the golden head"))
}

/// The renderer that is about to be timed gives the picture that follows from the engine's head. Returns its hash.
pub fn picture(runner: Runner, model: &Model, renderer: &mut Renderer, scene: &Scene, image: Size) -> Result<String> {
    let (frame, controls, mut output) = (scene.picture()?, Controls::default(), scene.buffer());
    let case = Case::new(&model.network(), image, tools::lanes(&frame, &controls)?.1);
    let mut built = runner.build(model, renderer.selection().precision, case.field())?;
    let head = case.run(&mut *built.engine).map_err(failure)?;
    renderer.render(&frame, &controls, &mut scene.view(&mut output)?)?;
    if let Some(difference) = case.picture_difference(&head, &output) {
        bail!(
            "nothing was timed, because the picture at {image} does not follow from the network's head: {difference}"
        );
    }
    Ok(scene::hash(&output))
}

/// The first frames are those of the CPU, byte for byte.
pub fn against_cpu(model: &Model, scene: &Scene, (width, height): (u32, u32), hashes: &[String]) -> Result<String> {
    let mut cpu = Renderer::builder(model, width, height).backend(Backend::Cpu).precision(Precision::Exact).build()?;
    let mut output = scene.buffer();
    for (index, hash) in hashes.iter().enumerate().take(2) {
        let (frame, controls) = scene.frame(index)?;
        cpu.render(&frame, &controls, &mut scene.view(&mut output)?)?;
        ensure!(
            scene::hash(&output) == *hash,
            "the timing is void: frame {index} is not that of the exact CPU back end"
        );
    }
    Ok("the first frames are those of the CPU".into())
}

/// Frames that were meant to be the same are.
pub fn same<'a>(found: &[String], expected: impl IntoIterator<Item = &'a String>, what: &str) -> Result<()> {
    match found.iter().zip(expected).enumerate().find(|(_, (found, expected))| found != expected) {
        Some((index, (found, expected))) => {
            bail!("the timing is void: frame {index} {what} has the hash {found}, not {expected}")
        }
        None => Ok(()),
    }
}
