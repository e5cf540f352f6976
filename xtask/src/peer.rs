//! Velatura beside `opendlss`, on the same GPU and the same large test model. It needs the two programs, and no cargo.

use crate::chart;
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::fs::{self, File};
use std::io::BufWriter;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use tempfile::TempDir;

#[derive(clap::Args)]
pub struct Args {
    /// The path of the velatura program
    #[arg(long, default_value = "target/release/velatura")]
    velatura: PathBuf,
    /// The path of the opendlss program. A copy is run, and this file stays as it is
    #[arg(long)]
    opendlss: PathBuf,
    /// The image's size; may be repeated
    #[arg(long, value_name = "WxH", value_parser = parse_size, default_values = ["768x768", "1920x1080", "2560x1440", "3840x2160"])]
    size: Vec<(u32, u32)>,
    /// Frames that each program runs; the fastest counts
    #[arg(long, default_value_t = 40)]
    frames: u32,
    /// Velatura's precision
    #[arg(long, default_value = "exact")]
    precision: String,
    /// Also write the figures, and all that both programs reported, to this file
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Also draw the GPU times, as SVG
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let scratch = TempDir::new()?;
    let (peer, model) = (runnable_copy(&args.opendlss, scratch.path())?, scratch.path().join("model"));
    output(Command::new(&args.velatura).args(["model", "generate", "large", "-o"]).arg(&model))?;
    println!(
        "| size | opendlss, GPU | velatura, GPU | ratio | opendlss, wall | velatura, wall | ratio | velatura, network |"
    );
    println!("|{}", " --- |".repeat(8));
    let (mut rows, mut bars) = (Vec::new(), Vec::new());
    for &size in &args.size {
        let (ours, theirs) =
            (time_velatura(args, &model, size)?, time_peer(args, &peer, &model, size, scratch.path())?);
        let (peer_gpu, peer_wall) =
            peer_times(&theirs).with_context(|| format!("no times in opendlss's output:\n{theirs}"))?;
        let best = |measure: &str| {
            ours[measure]["min_ms"].as_f64().with_context(|| format!("velatura gave no {measure} time"))
        };
        let (gpu, wall, network) = (best("with_transfers")?, best("wall")?, best("network")?);
        let (size, gpu_ratio, wall_ratio) = (format!("{}x{}", size.0, size.1), peer_gpu / gpu, peer_wall / wall);
        println!(
            "| {size} | {peer_gpu:.2} ms | {gpu:.2} ms | {gpu_ratio:.2}x | {peer_wall:.2} ms | {wall:.2} ms | {wall_ratio:.2}x | {network:.2} ms |"
        );
        bars.push(chart::Row { size: size.clone(), ours: gpu, peer: peer_gpu });
        let peer = json!({ "gpu_ms": peer_gpu, "wall_ms": peer_wall, "output": theirs });
        rows.push(json!({ "size": size, "gpu_ratio": gpu_ratio, "wall_ratio": wall_ratio, "opendlss": peer, "velatura": ours }));
        // After every size, so that a later failure loses nothing.
        if let Some(path) = &args.json {
            fs::write(path, format!("{:#}\n", json!(rows))).with_context(|| path.display().to_string())?;
        }
    }
    if let Some(path) = &args.chart {
        fs::write(path, chart::svg(&bars)).with_context(|| path.display().to_string())?;
    }
    let device = rows.first().and_then(|row| row["velatura"]["device"].as_str()).unwrap_or("unknown device");
    println!(
        "\n{device}; precision {}; the fastest of {} frames. GPU time is image up, network and image down.",
        args.precision, args.frames
    );
    Ok(())
}

fn time_velatura(args: &Args, model: &Path, (width, height): (u32, u32)) -> Result<Value> {
    let mut command = Command::new(&args.velatura);
    command.args(["bench", "--json", "--backend", "cuda", "--precision", &args.precision, "--model"]).arg(model);
    command.args([format!("--size={width}x{height}"), format!("--frames={}", args.frames)]);
    let report: Value = serde_json::from_str(&output(&mut command)?.0).context("velatura's report")?;
    Ok(report["sizes"][0].clone())
}

fn time_peer(args: &Args, peer: &Path, model: &Path, size: (u32, u32), scratch: &Path) -> Result<String> {
    let picture = scratch.join("in.png");
    write_picture(&picture, size)?;
    let mut command = Command::new(peer);
    command.args(["process", "--backend", "cuda", "--repeat", &args.frames.to_string(), "--model"]).arg(model);
    let (stdout, stderr) = output(command.arg("-i").arg(picture).arg("-o").arg(scratch.join("out.png")))?;
    Ok(stdout + &stderr)
}

/// Standard output and standard error of a command that must succeed.
fn output(command: &mut Command) -> Result<(String, String)> {
    let output = command.stdin(Stdio::null()).output().with_context(|| format!("{command:?}"))?;
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    ensure!(output.status.success(), "{command:?} failed ({}):\n{stderr}", output.status);
    Ok((stdout, stderr))
}

/// One of the peer's PTX modules declares a version that driver 580 refuses, and loads with an older one.
fn runnable_copy(peer: &Path, scratch: &Path) -> Result<PathBuf> {
    const TOO_NEW: &[u8; 12] = b".version 9.4";
    let mut bytes = fs::read(peer).with_context(|| peer.display().to_string())?;
    while let Some(at) = bytes.windows(TOO_NEW.len()).position(|window| window == TOO_NEW) {
        bytes[at..][..TOO_NEW.len()].copy_from_slice(b".version 9.0");
    }
    let copy = scratch.join("opendlss").with_extension(std::env::consts::EXE_EXTENSION);
    fs::write(&copy, bytes)?;
    fs::set_permissions(&copy, fs::metadata(peer)?.permissions())?;
    Ok(copy)
}

fn write_picture(path: &Path, (width, height): (u32, u32)) -> Result<()> {
    let pixel =
        |x: u32, y: u32| [255 * x / width, 255 * y / height, (x + y) % 190 + x * y % 17].map(|value| value as u8);
    let pixels: Vec<_> = (0..height).flat_map(|y| (0..width).flat_map(move |x| pixel(x, y))).collect();
    let mut encoder = png::Encoder::new(BufWriter::new(File::create(path)?), width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels)?;
    Ok(writer.finish()?)
}

/// The GPU time and the wall time in what the peer printed, in milliseconds.
fn peer_times(output: &str) -> Option<(f64, f64)> {
    let before = |label: &str| output.split_once(label)?.0.split_whitespace().next_back()?.parse().ok();
    before("ms on the GPU").zip(before("ms end to end"))
}

fn parse_size(text: &str) -> Result<(u32, u32), &'static str> {
    let side = |side: &str| side.parse().ok().filter(|side| (1..=16384).contains(side));
    text.split_once('x').and_then(|(width, height)| side(width).zip(side(height))).ok_or("write it like 1920x1080")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_times_that_the_peer_prints() {
        let output = "1920x1080 (field 1920x1152): 269 launches in one CUDA graph, ready in 22.7 s\n\
            frame: 6.23 ms on the GPU (image up, network, composition, image down), 7.74 ms end to end (best of 40)\n";
        assert_eq!(peer_times(output), Some((6.23, 7.74)));
        assert_eq!(peer_times("ready in 22.7 s"), None);
    }

    #[test]
    fn only_the_copy_is_mended() {
        let folder = TempDir::new().unwrap();
        let (peer, text) = (folder.path().join("original"), ".version 9.4 .version 8.7 .version 9.4");
        fs::write(&peer, text).unwrap();
        let copy = runnable_copy(&peer, folder.path()).unwrap();
        assert_eq!([peer, copy].map(|path| fs::read_to_string(path).unwrap()), [text, &text.replace("9.4", "9.0")]);
    }
}
