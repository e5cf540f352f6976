//! `doctor --report`: all that a bug report needs, and nothing personal.
//!
//! Each line is printed as soon as it is known, so that a driver which crashes leaves the lines before it.

use super::{describe, ffmpeg_line, first_line};
use crate::runner::{self, Runner, failure};
use crate::say;
use anyhow::{Result, bail, ensure};
use std::env;
use std::time::Duration;
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};
use velatura::tools::{self, Device};
use velatura::{Backend, Controls, Format, Frame, Image, ImageMut, Model, ModelSource, Precision, Renderer};
use velatura_net::check::golden::{self, Golden};
use velatura_net::check::parity::{Expected, Finding};
use velatura_net::files::Format as FileFormat;
use velatura_net::files::vendor::Identity;

/// The small test model at 33x33.
const DIGESTS: Golden = golden::ALL[0];
const TIMED_FRAMES: usize = 3;
/// Variables that change what is used. Their values can be paths, so only their names are shown.
const VARIABLES: [&str; 7] = [
    "VELATURA_MODEL",
    "CUDA_VISIBLE_DEVICES",
    "WGPU_BACKEND",
    "VK_DRIVER_FILES",
    "VK_ICD_FILENAMES",
    "VK_INSTANCE_LAYERS",
    "RAYON_NUM_THREADS",
];

/// Fails if the default model cannot be used, or a device that can be used fails a check.
pub fn print() -> Result<()> {
    versions()?;
    let has_model = default_model()?;
    let test_model = ModelSource::test(DIGESTS.topology).into_whole_model();
    let devices = tools::devices();
    let default = devices.iter().position(|device| device.problem.is_none());
    let mut failed = 0;
    for (position, device) in devices.iter().enumerate() {
        for line in describe(device, Some(position) == default) {
            say!("{}", without_home(&line))?;
        }
        for &precision in &device.precisions {
            failed += outcome(precision, digests(device, precision, &test_model))?;
        }
        if let Some(&precision) = device.precisions.first() {
            failed += outcome(precision, timing(device, precision, &test_model))?;
        }
    }
    ensure!(failed == 0, "{failed} of the checks failed");
    ensure!(has_model, "the default model cannot be used; `velatura doctor` names its file");
    Ok(())
}

fn versions() -> Result<()> {
    let features = match (cfg!(feature = "studio"), cfg!(feature = "wgpu")) {
        (true, _) => "with wgpu and the studio",
        (false, true) => "with wgpu",
        (false, false) => "without wgpu",
    };
    let profile = if cfg!(debug_assertions) { "debug" } else { "release" };
    say!("velatura {}, {profile} build {features}", env!("CARGO_PKG_VERSION"))?;

    let name = System::long_os_version().unwrap_or(env::consts::OS.into());
    say!("system  {name}, {}, {}", System::kernel_long_version(), env::consts::ARCH)?;
    let wanted = RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing());
    let system = System::new_with_specifics(wanted.with_memory(MemoryRefreshKind::nothing().with_ram()));
    let processor = system.cpus().first().map_or("an unknown processor", |cpu| cpu.brand().trim());
    let gibibytes = system.total_memory() as f64 / f64::from(1 << 30);
    say!("        {processor}, {gibibytes:.1} GiB")?;

    if let Some(version) = first_line("nvidia-smi", &["--query-gpu=driver_version", "--format=csv,noheader"]) {
        say!("driver  NVIDIA {version}")?;
    }
    say!("{}", ffmpeg_line())?;
    let set: Vec<_> = VARIABLES.into_iter().filter(|name| env::var_os(name).is_some()).collect();
    if !set.is_empty() {
        say!("set     {}", set.join(", "))?;
    }
    Ok(())
}

/// Describes it by its content, since its name is a path. Returns whether it can be used.
fn default_model() -> Result<bool> {
    let source = match ModelSource::default_source(None) {
        Ok(source) => source,
        Err(error) => {
            let problem = error.to_string().replace(&format!("{}: ", error.path().display()), "");
            say!("model   cannot be used: {}", without_home(&problem))?;
            return Ok(false);
        }
    };
    let origin = match &source.format {
        None => source.name.clone(),
        Some(FileFormat::Imported(_)) => "imported".into(),
        Some(format) => format.to_string(),
    };
    let digest = source.records.digest();
    say!("model   {origin}, {}, sha256 {digest:.16}", source.records.topology().name())?;
    say!("        {}", Identity::of(&source.records))?;
    Ok(true)
}

/// Prints what a check found, and returns 1 if it failed.
fn outcome(precision: Precision, found: Result<String>) -> Result<usize> {
    match &found {
        Ok(words) => say!("        {precision:5}  {words}")?,
        Err(error) => say!("        {precision:5}  FAILED: {}", without_home(&format!("{error:#}")))?,
    }
    Ok(usize::from(found.is_err()))
}

fn digests(device: &Device, precision: Precision, model: &Model) -> Result<String> {
    let runner = Runner::Library(device.backend, Some(device.index));
    let engine = &mut *runner.build(model, precision, DIGESTS.field())?.engine;
    let what = format!("{} at {}", model.name(), DIGESTS.image);
    if precision == Precision::Fast {
        let (findings, distance) = runner.check_fast(engine, model, DIGESTS, 1)?;
        all_pass(&what, &findings)?;
        return Ok(format!("{what} is within {distance:.4} of exact"));
    }
    let case = runner::test_case(model, DIGESTS.image);
    let findings = case.check(engine, Expected::Golden(DIGESTS), 0, None).map_err(failure)?;
    all_pass(&what, &findings)?;
    Ok(format!("{what} has all {} digests", findings.len()))
}

fn all_pass(what: &str, findings: &[Finding]) -> Result<()> {
    let mut problems = findings.iter().filter_map(|finding| Some((&finding.name, finding.problem.as_ref()?)));
    if let Some((name, problem)) = problems.next() {
        bail!("{what}, {name}: {problem}; {} later checks fail too", problems.count());
    }
    Ok(())
}

/// The best time for a whole frame, from host memory to host memory.
fn timing(device: &Device, precision: Precision, model: &Model) -> Result<String> {
    let (width, height) = if device.backend == Backend::Cpu { (256, 256) } else { (1280, 720) };
    let builder = Renderer::builder(model, width, height).backend(device.backend).device(device.index);
    let mut renderer = builder.precision(precision).build()?;
    let color = vec![128_u8; 4 * width as usize * height as usize];
    let mut pixels = color.clone();
    let frame = Frame::new(Image::new(&color, width, height, Format::Rgba8)?);
    let mut output = ImageMut::new(&mut pixels, width, height, Format::Rgba8)?;
    let mut best = Duration::MAX;
    for _ in 0..TIMED_FRAMES {
        best = best.min(tools::time(&mut renderer, &frame, &Controls::default(), &mut output)?.wall);
    }
    Ok(format!("{} at {width}x{height} takes {:.2} ms", model.name(), 1000.0 * best.as_secs_f64()))
}

/// A driver's message can name a file in the user's home.
fn without_home(text: &str) -> String {
    match env::home_dir() {
        Some(home) if home.parent().is_some() => text.replace(&*home.to_string_lossy(), "~"),
        _ => text.into(),
    }
}
