//! `velatura bench`: how fast is output that was just checked?

mod check;
mod compare;
mod measure;
mod report;
mod scene;

use crate::options::{self, EngineOptions, Usage};
use crate::runner::{self, Runner};
use crate::say;
use anyhow::{Result, bail};
use clap::value_parser;
use report::Report;
use std::ffi::OsString;
use std::path::PathBuf;
use velatura_net::Size;

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct Args {
    /// The image's size; may be repeated
    #[arg(long, value_name = "WxH", value_parser = runner::parse_size, default_value = "1920x1080")]
    size: Vec<Size>,
    /// Frames to time [default: 40 on a GPU, 3 on the CPU]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=100_000))]
    frames: Option<u32>,
    /// Frames to run and drop first [default: 5 on a GPU, 1 on the CPU]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(0..=100_000))]
    warm_up: Option<u32>,
    /// Add history with motion, a control mask and a style's grade
    #[arg(long)]
    full: bool,
    /// Show the time of each kernel
    #[arg(long)]
    profile: bool,
    /// Also require the bytes of the exact CPU back end in the first two frames, which is slow
    #[arg(long)]
    against_cpu: bool,
    /// Print JSON, even on failure
    #[arg(long)]
    json: bool,
    /// Time another velatura program (the control) against this one, in fresh processes
    #[arg(long, value_name = "PROGRAM", num_args = 0..=1, conflicts_with = "profile")]
    compare: Option<Option<PathBuf>>,
    /// An argument for the control alone; may be repeated
    #[arg(long, value_name = "ARG", requires = "compare", allow_hyphen_values = true)]
    control_arg: Vec<OsString>,
    #[command(flatten)]
    engine: EngineOptions,
}

pub fn run(args: Args) -> Result<()> {
    if let Some(control) = &args.compare {
        return compare::run(&args, control.as_deref());
    }
    let mut report = Report { version: env!("CARGO_PKG_VERSION").into(), full: args.full, ..Report::default() };
    let result = measure_all(&args, &mut report);
    report.error = result.as_ref().err().map(|error| format!("{error:#}"));
    if args.json {
        say!("{}", serde_json::to_string_pretty(&report)?)?;
    }
    result
}

fn measure_all(args: &Args, report: &mut Report) -> Result<()> {
    let &[runner] = Runner::chosen(&args.engine)?.as_slice() else {
        bail!(Usage("`bench` times one `--route`".into()));
    };
    let renders = matches!(runner, Runner::Library(..) | Runner::Wgpu(..));
    if !renders && (args.full || args.profile || args.against_cpu) {
        bail!(Usage(
            "a route of the CPU or the reference runs the network alone, without `--full`, `--profile` or `--against-cpu`".into()
        ));
    }
    let model = args.engine.load_model()?;
    report.model = model.name().into();
    for &size in &args.size {
        let row =
            if renders { measure::frames(args, &model, size) } else { measure::network(args, runner, &model, size) }?;
        if report.sizes.is_empty() {
            options::announce(&model, format_args!("{} ({})", row.backend, row.device), &row.precision);
        }
        if !args.json {
            say!("{row}")?;
        }
        report.sizes.push(row);
    }
    Ok(())
}

impl Args {
    /// The frames to drop, and all frames.
    fn counts(&self, is_gpu: bool) -> (usize, usize) {
        let (warm_up, frames) = if is_gpu { (5, 40) } else { (1, 3) };
        let warm_up = self.warm_up.unwrap_or(warm_up) as usize;
        (warm_up, warm_up + self.frames.unwrap_or(frames) as usize)
    }
}
