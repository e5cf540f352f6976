//! `velatura studio`: the window, and recordings without one.

use crate::flags::{LookFlags, heading, with_flags};
use crate::help::CommonFlags;
use crate::options::Usage;
use anyhow::{Result, bail};
use clap::ValueEnum;
use std::path::PathBuf;
use velatura_jobs::Settings;
use velatura_jobs::settings::{Setting, Topic, sides};

const EXAMPLES: &str = "Examples:
  velatura studio
  velatura studio photo.jpg --style 1
  velatura studio old.mp4 --upscale 2
  velatura studio --scene ink --shader ink.wgsl
  velatura studio --scene cubes --size 1920x1080 --record cubes.mp4";

pub const COMMON_FLAGS: CommonFlags = &[
    ("scene", "A built-in scene, such as ink or cubes"),
    ("size", "The size of scenes"),
    ("upscale", "Enlarge the source 1 to 4 times"),
    ("preset", "Read settings from a TOML file"),
    ("shader", "The scene's shader, followed as it changes"),
    ("record", "Record to a video or a folder, with no window"),
    ("frames", "How many frames to record"),
    ("model", "Another model than the default"),
];

const RECORDING: &str = "Recording without a window";

#[derive(clap::Args)]
#[command(allow_negative_numbers = true, after_help = EXAMPLES)]
pub struct Args {
    /// An image, a video or a glTF file [default: a sample picture, or a scene for flags that need one]
    #[arg(value_name = "FILE")]
    source: Option<PathBuf>,
    /// A built-in scene, such as ink or cubes
    #[arg(long, value_name = "NAME", conflicts_with = "source")]
    scene: Option<String>,
    /// The size of scenes before --upscale; an image keeps its own [default: 960x720, or half that in a window on a software GPU]
    #[arg(long, value_name = "WIDTHxHEIGHT", value_parser = |text: &str| sides(text.as_ref(), 8192))]
    size: Option<[u32; 2]>,
    /// Enlarge the source this many times, from 1 to 4, ahead of the network
    #[arg(long, value_name = "FACTOR", value_parser = upscale)]
    upscale: Option<f32>,
    /// The time to start at, in a scene or a video
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0, value_parser = seconds)]
    time: f64,
    /// Start with time standing still
    #[arg(long, conflicts_with = "record")]
    paused: bool,
    /// The scene's shader, which the window follows as it changes
    #[arg(long, value_name = "FILE")]
    shader: Option<PathBuf>,
    /// An image stretched over the source: red scales intensity, green tone, blue structure
    #[arg(long, value_name = "IMAGE", help_heading = heading(Topic::Masks))]
    mask: Option<PathBuf>,
    /// Render each frame alone, although the source has motion
    #[arg(long, help_heading = heading(Topic::History))]
    no_history: bool,
    /// Record at 30 frames a second of scene time: to a folder of PNGs, or to .mp4, .mov, .mkv or .webm
    #[arg(long, value_name = "OUT", help_heading = RECORDING)]
    record: Option<PathBuf>,
    /// How many frames
    #[arg(long, value_name = "N", default_value_t = 180, requires = "record", help_heading = RECORDING)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..1_000_000))]
    frames: u32,
    /// What the frames show
    #[arg(long, value_enum, default_value = "grade", requires = "record", help_heading = RECORDING)]
    panel: Panel,
    /// Replace outputs that exist
    #[arg(long, requires = "record", help_heading = RECORDING)]
    overwrite: bool,
    #[command(flatten)]
    look: LookFlags,
}

#[derive(ValueEnum, Clone, Copy)]
enum Panel {
    Source,
    /// The network's result
    Nr,
    /// The result with the grade
    Grade,
    /// All three side by side, with labels
    All,
}

fn upscale(text: &str) -> Result<f32, String> {
    let mut settings = Settings::default();
    let outcome = Setting::named("upscale").and_then(|upscale| upscale.set(&mut settings, text.as_ref()));
    outcome.map(|()| settings.upscale).map_err(|error| with_flags(&error.message))
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|time| (0.0..=1e6).contains(time)).ok_or("give 0 to 1000000 seconds")
}

pub fn run(args: &Args) -> Result<()> {
    if args.look.has("encoding") || args.look.has("alpha") {
        bail!(Usage("the studio takes encoding and alpha from the file; `velatura render` can override them".into()));
    }
    start(args)
}

#[cfg(not(feature = "studio"))]
fn start(_: &Args) -> Result<()> {
    bail!("this build has no studio: build the command with `cargo build --release -p velatura-cli --features studio`")
}

#[cfg(feature = "studio")]
fn start(args: &Args) -> Result<()> {
    use crate::interrupt;
    use std::ops::ControlFlow;

    let options = options(args)?;
    let Some(path) = args.record.clone() else { return velatura_studio::run(options) };
    let panel = match args.panel {
        Panel::Source => velatura_studio::Panel::Source,
        Panel::Nr => velatura_studio::Panel::Nr,
        Panel::Grade => velatura_studio::Panel::Grade,
        Panel::All => velatura_studio::Panel::All,
    };
    let export = velatura_studio::Export { path, panel, overwrite: args.overwrite };
    let progress = indicatif::ProgressBar::new(args.frames.into());
    interrupt::watch();
    let done = |count: u32| {
        progress.set_position(count.into());
        if interrupt::requested() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let count = velatura_studio::record(options, (&export, args.frames), |line| eprintln!("{line}"), done);
    progress.finish_and_clear();
    let (count, path) = (count?, export.path.display());
    anyhow::ensure!(count == args.frames, "interrupted; {path} holds the first {count} frames");
    eprintln!("{path}: {count} {}", if count == 1 { "frame" } else { "frames" });
    Ok(())
}

#[cfg(feature = "studio")]
fn options(args: &Args) -> Result<velatura_studio::Options> {
    use velatura_studio::{Options, Origin, SCENES};

    let mut options = Options::default();
    if let Some(name) = &args.scene {
        let names: Vec<_> = SCENES.iter().map(|scene| scene.name).collect();
        let unknown = || Usage(format!("there is no scene named {name:?}: choose from {}", names.join(", ")));
        options.origin =
            Origin::Scene(names.iter().find(|it| it.eq_ignore_ascii_case(name)).ok_or_else(unknown)?.to_string());
    }
    let look = args.look.settings()?;
    if look.route.is_some() {
        bail!(Usage("the studio takes the route that the self-test chose; drop `--route`".into()));
    }
    options.settings = (&look).into();
    let mask = args.mask.clone().or(look.mask);
    for path in [&args.source, &mask, &args.shader].into_iter().flatten() {
        anyhow::ensure!(path.is_file(), "{}: there is no such file", path.display());
    }
    if let Some(path) = &args.source {
        options.origin = Origin::File(path.into());
    }
    (options.size, options.time, options.paused) = (args.size, args.time, args.paused);
    options.mask = mask.as_ref().map(Into::into);
    options.shader = args.shader.as_ref().map(Into::into);
    if args.scene.is_none() && args.record.is_none() {
        options.prefer_sample();
    }
    options.settings.history &= !args.no_history;
    options.settings.upscale = args.upscale.unwrap_or(look.upscale);
    Ok(options)
}
