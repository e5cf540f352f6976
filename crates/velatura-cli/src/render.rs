//! `velatura render`: images, folders, numbered sequences and video.

use crate::console::{Console, Describe};
use crate::flags::AllFlags;
use crate::help::CommonFlags;
use crate::{interrupt, parity, say};
use anyhow::Result;
use std::path::{Path, PathBuf};
use velatura_jobs::{Error, FixtureWriter, Observer, Render, Settings, Share, Written};
use velatura_media::Staged;
use velatura_media::video::STANDARD;

const EXAMPLES: &str = "Examples:
  velatura render photo.jpg -o out.png
  velatura render small.jpg -o big.png --upscale 2
  velatura render photos -o done --style 1 --intensity 0.7
  velatura render in.mp4 -o out.mp4 --preset film.toml
  velatura render 'shot_####.exr' -o done --motion blender";

pub const COMMON_FLAGS: CommonFlags = &[
    ("output", "A file, a folder, a name with ####, or -"),
    ("overwrite", "Replace outputs that exist"),
    ("resume", "Continue an interrupted folder or video"),
    ("preset", "Read settings from a TOML file"),
    ("upscale", "Enlarge the source 1 to 4 times"),
    ("compare", "Show what changed: side, split or diff"),
    ("style", "0 none, 1 darker and flatter, 2 paler"),
    ("intensity", "The mix of source (0) and result (1)"),
    ("scale", "Run the network at a fraction of the size"),
    ("model", "Another model than the default"),
];

#[derive(clap::Args)]
#[command(allow_negative_numbers = true, after_help = EXAMPLES)]
pub struct Args {
    /// Images, videos, folders, a sequence such as shot_####.exr, or - for Y4M on standard input
    #[arg(value_name = "INPUT", required_unless_present = "save_preset", requires = "output")]
    inputs: Vec<PathBuf>,
    /// A file, a folder, a sequence such as out_####.png, or - for Y4M on standard output
    #[arg(short, long, required_unless_present = "save_preset", requires = "inputs")]
    output: Option<PathBuf>,
    /// Replace outputs that exist. An input is never replaced
    #[arg(long)]
    overwrite: bool,
    /// Continue an interrupted run: skip the files that are finished, and go on with unfinished videos
    #[arg(long)]
    resume: bool,
    /// Take the folders inside folders too
    #[arg(short, long)]
    recursive: bool,
    /// Print the results as one JSON object
    #[arg(long, default_value_if("share", "true", "true"))]
    json: bool,
    /// Also write the network's input and every boundary as a fixture for `velatura parity`
    #[arg(long, value_name = "DIR")]
    fixture: Option<PathBuf>,
    /// Write the settings to a TOML file for --preset. Without inputs, do only that
    #[arg(long, value_name = "FILE")]
    save_preset: Option<PathBuf>,
    /// Render nothing, and print the work in shares of this many pictures or seconds of video
    #[arg(long, hide = true, value_name = "FILES,SECONDS", value_parser = share_size, conflicts_with = "fixture")]
    split: Option<(usize, f64)>,
    /// Render the share on the first line of standard input, and stop early if that input is closed
    #[arg(long, hide = true, conflicts_with = "split")]
    share: bool,
    /// Use a cheap stand-in for the network, to test everything around it
    #[arg(long, hide = true)]
    stand_in: bool,
    #[command(flatten)]
    flags: AllFlags,
}

fn share_size(text: &str) -> Result<(usize, f64), &'static str> {
    let halves = text.split_once(',');
    let size = halves.and_then(|(files, seconds)| Some((files.trim().parse().ok()?, seconds.trim().parse().ok()?)));
    size.ok_or("give a whole number of files and a number of seconds, with a comma between")
}

pub fn run(args: &Args) -> Result<()> {
    let settings = args.flags.settings()?;
    let describe: Option<Describe> = if args.json { None } else { Some(describe) };
    let console = Console::new(describe, args.output.as_deref() == Some(Path::new(STANDARD)));
    if let Some(options) = &settings.encoder_args
        && !args.flags.has("encoder_args")
    {
        // They can make ffmpeg write any file, so they never pass unseen.
        console.note(&format!("the preset gives ffmpeg these options: {options}"));
    }
    if let Some(path) = &args.save_preset
        && !args.share
    {
        save_preset(args, &settings, path)?;
    }
    let Some(output) = args.output.clone() else { return Ok(()) };

    let mut job = Render::new(args.inputs.clone(), output, settings);
    job.overwrite = args.overwrite;
    job.resume = args.resume;
    job.recursive = args.recursive;
    job.stand_in = args.stand_in;
    job.fixture = args.fixture.clone().map(|directory| fixture_writer(directory, &job.settings));
    if let Some((files, seconds)) = args.split {
        return say!("{}", serde_json::to_string(&job.split(&console, files, seconds)?)?);
    }
    let report = if args.share { job.run_share(&console, &receive_share()?)? } else { job.run(&console)? };
    console.finish(report, "files")
}

fn describe(written: &Written) -> String {
    let [width, height] = written.size;
    let mut line = "  ".to_owned();
    if written.source_size != written.size {
        line += &format!("{}x{} to ", written.source_size[0], written.source_size[1]);
    }
    line += &format!("{width}x{height}, mean change {:.2} of 255", written.mean_change);
    if let Some(video) = written.video {
        let (frames, rate, cuts) = (video.frames, video.frames_per_second(), video.cuts);
        line += &format!(", {frames} frames at {rate:.1} a second, cuts: {cuts}");
    }
    line
}

fn save_preset(args: &Args, settings: &Settings, path: &Path) -> Result<()> {
    let text = settings.to_preset(path)?;
    // The same command may be run again, as to resume it.
    if std::fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    if path.exists() && Settings::from_preset(path).is_err() {
        anyhow::bail!("{} is there, and is no preset; choose another name, or remove it", path.display());
    }
    Staged::new(path, args.overwrite).and_then(|file| file.write(text.as_bytes())).map_err(Error::from)?;
    eprintln!("wrote the settings to {}", path.display());
    Ok(())
}

fn fixture_writer(directory: PathBuf, settings: &Settings) -> FixtureWriter {
    let engine = settings.into();
    Box::new(move |frame, controls| {
        parity::write_fixture(&directory, &engine, frame, controls).map_err(|error| Error::file(format!("{error:#}")))
    })
}

/// Reads a share. From then on the end of the input means that the scheduler is gone, and asks for a stop.
fn receive_share() -> Result<Share> {
    let mut line = String::new();
    std::io::stdin().read_line(&mut line)?;
    std::thread::spawn(|| {
        let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
        interrupt::request();
    });
    Ok(Share::from_json(&line)?)
}
