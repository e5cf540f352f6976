//! `velatura doctor`: what this machine can run, and what to do about the rest.

mod report;

use crate::say;
use anyhow::{Result, ensure};
use serde_json::{Value, json};
use std::process::{Command, Stdio};
use velatura::tools::{self, Device};
use velatura::{Model, Precision};
use velatura_cpu::Route;

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Also check and time each device, and print all that a bug report needs, with no personal paths
    #[arg(long, conflicts_with = "json")]
    report: bool,
}

/// Succeeds when `render` can work with no options: a missing GPU or ffmpeg is reported, but is no failure.
pub fn run(args: Args) -> Result<()> {
    if args.report {
        return report::print();
    }
    let (devices, model) = (tools::devices(), Model::default_model());
    let default = devices.iter().position(|device| device.problem.is_none());
    if args.json {
        let model = match &model {
            Ok(model) => json!({ "name": model.name(), "notes": model.notes() }),
            Err(error) => json!({ "problem": error.to_string() }),
        };
        let devices: Vec<_> = devices.iter().map(to_json).collect();
        let all = json!({
            "version": env!("CARGO_PKG_VERSION"), "devices": devices, "cpu_routes": routes(), "model": model,
            "ffmpeg": ffmpeg_version(),
        });
        say!("{all:#}")?;
    } else {
        say!("velatura {}", env!("CARGO_PKG_VERSION"))?;
        for (position, device) in devices.iter().enumerate() {
            say!("{}", describe(device, Some(position) == default).join("\n"))?;
        }
        match &model {
            Ok(model) => {
                say!("model   {}", model.name())?;
                model.notes().iter().try_for_each(|note| say!("        {note}"))?;
            }
            Err(error) => say!("model   cannot be used: {error}")?,
        }
        say!("{}", ffmpeg_line())?;
    }
    ensure!(default.is_some(), "no device can be used");
    ensure!(model.is_ok(), "the default model cannot be used");
    Ok(())
}

/// The lines about one device, here and in the report. What its self-test found is among its details.
fn describe(device: &Device, is_default: bool) -> Vec<String> {
    let about: Vec<_> = [device.name.as_str(), &device.details].into_iter().filter(|text| !text.is_empty()).collect();
    let mut lines = vec![format!("{:8}{}", format!("{} {}", device.backend, device.index), about.join(", "))];
    match &device.problem {
        Some(problem) => lines.push(format!("        cannot be used: {problem}")),
        None => {
            let default = if is_default { ", and is the default" } else { "" };
            lines.push(format!("        can be used{default}; precision {}", precisions(device).join(" or ")));
        }
    }
    lines
}

fn to_json(device: &Device) -> Value {
    json!({
        "backend": device.backend.to_string(), "index": device.index, "name": device.name, "details": device.details,
        "usable": device.problem.is_none(), "precisions": precisions(device), "problem": device.problem,
    })
}

fn precisions(device: &Device) -> Vec<String> {
    device.precisions.iter().map(Precision::to_string).collect()
}

fn routes() -> Vec<String> {
    Route::available().iter().map(Route::to_string).collect()
}

fn ffmpeg_line() -> String {
    let missing = "ffmpeg was not found; install it to render video. Images need nothing";
    format!("video   {}", ffmpeg_version().as_deref().unwrap_or(missing))
}

fn ffmpeg_version() -> Option<String> {
    Some(first_line("ffmpeg", &["-version"])?.split(" Copyright").next()?.into())
}

/// The first line that a program prints, if it is there and succeeds.
fn first_line(program: &str, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program).args(arguments).stdin(Stdio::null()).output().ok()?;
    let line = String::from_utf8_lossy(&output.stdout).lines().next()?.to_owned();
    output.status.success().then_some(line)
}
