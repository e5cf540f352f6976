//! `velatura doctor`: what this machine can run, and what to do about the rest.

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
}

/// Succeeds when `render` can work with no options: a missing GPU or ffmpeg is reported, but is no failure.
pub fn run(args: Args) -> Result<()> {
    let (devices, model, ffmpeg) = (tools::devices(), Model::default_model(), ffmpeg_version());
    let routes: Vec<_> = Route::available().iter().map(Route::to_string).collect();
    let chosen = devices.iter().find(|device| device.problem.is_none());
    if args.json {
        let model = match &model {
            Ok(model) => json!({ "name": model.name(), "notes": model.notes() }),
            Err(error) => json!({ "problem": error.to_string() }),
        };
        let devices: Vec<_> = devices.iter().map(to_json).collect();
        let version = env!("CARGO_PKG_VERSION");
        say!(
            "{:#}",
            json!({ "version": version, "devices": devices, "cpu_routes": routes, "model": model, "ffmpeg": ffmpeg })
        )?;
    } else {
        say!("velatura {}", env!("CARGO_PKG_VERSION"))?;
        devices
            .iter()
            .try_for_each(|device| describe(device, chosen.is_some_and(|chosen| std::ptr::eq(chosen, device))))?;
        match &model {
            Ok(model) => {
                say!("model   {}", model.name())?;
                model.notes().iter().try_for_each(|note| say!("        {note}"))?;
            }
            Err(error) => say!("model   cannot be used: {error}")?,
        }
        say!(
            "video   {}",
            ffmpeg.as_deref().unwrap_or("ffmpeg was not found; install it to render video. Images need nothing")
        )?;
    }
    ensure!(chosen.is_some(), "no device can be used");
    ensure!(model.is_ok(), "the default model cannot be used");
    Ok(())
}

fn describe(device: &Device, is_default: bool) -> Result<()> {
    let about: Vec<_> = [device.name.as_str(), &device.details].into_iter().filter(|text| !text.is_empty()).collect();
    say!("{:8}{}", format!("{} {}", device.backend, device.index), about.join(", "))?;
    match &device.problem {
        Some(problem) => say!("        cannot be used: {problem}"),
        None => {
            let default = if is_default { ", and is the default" } else { "" };
            say!("        can be used{default}; precision {}", precisions(device).join(" or "))
        }
    }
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

fn ffmpeg_version() -> Option<String> {
    let output = Command::new("ffmpeg").arg("-version").stdin(Stdio::null()).output().ok()?;
    let text = String::from_utf8_lossy(&output.stdout);
    Some(text.lines().next()?.split(" Copyright").next()?.into())
}
