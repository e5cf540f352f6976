//! `velatura render`: images, folders, numbered sequences and video.

pub mod controls;
pub mod inputs;
pub mod numbered;
mod overlays;
mod passes;
mod picture;
pub mod plan;
mod report;
pub mod session;
mod share;
mod stills;
mod video;

#[cfg(feature = "studio")]
pub use video::interrupt;

use crate::options::{EngineOptions, Usage};
use anyhow::{Result, ensure};
use clap::ValueEnum;
use share::Work;
use std::path::PathBuf;
use velatura::tools::Upscale;
use velatura_media::compare::Layout;

#[derive(clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Examples:
  velatura render photo.jpg -o out.png
  velatura render small.jpg -o big.png --upscale 2
  velatura render photos -o done --style 1 --intensity 0.7
  velatura render 'shot_####.exr' -o done --motion blender
  velatura render in.mp4 -o out.mp4"
)]
pub struct Args {
    /// Images, videos, folders, a sequence such as shot_####.exr, or - for Y4M on standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// A file, a folder, a sequence such as out_####.png, or - for Y4M on standard output
    #[arg(short, long)]
    output: PathBuf,
    /// Enlarge the source this many times, from 1 to 4, ahead of the network
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, value_parser = controls::upscale)]
    upscale: f32,
    /// Enlarge the source to this size, whose sides are 1 to 4 times its own, in place of --upscale
    #[arg(long, value_name = "WIDTHxHEIGHT", value_parser = controls::size::<32768>, conflicts_with = "upscale")]
    size: Option<[u32; 2]>,
    /// The extension, and so the format, of what is written to a folder [default: each input's]
    #[arg(long, value_name = "EXTENSION")]
    format: Option<String>,
    /// Replace outputs that exist. An input is never replaced
    // A share may be run again, and `--split` has refused the outputs that were there before.
    #[arg(long, default_value_if("share", "true", "true"))]
    overwrite: bool,
    /// Take the folders inside folders too
    #[arg(short, long)]
    recursive: bool,
    /// Write a labelled comparison of source, result and grade in place of the result
    #[arg(long, value_enum, value_name = "LAYOUT")]
    compare: Option<Compare>,
    /// Print the results as one JSON object
    #[arg(long, default_value_if("share", "true", "true"))]
    json: bool,
    /// JPEG quality [default: 95]
    #[arg(long, value_parser = clap::value_parser!(u8).range(1..=100))]
    quality: Option<u8>,
    /// The OpenEXR layer to render [default: the main one]
    #[arg(long, value_name = "NAME")]
    layer: Option<String>,
    /// The page of a TIFF, or the frame of an animated WebP, from 1
    #[arg(long, value_name = "N")]
    page: Option<usize>,
    /// Also write the network's input and every boundary as a fixture for `velatura parity`
    #[arg(long, value_name = "DIR", conflicts_with_all = ["scale", "passes"])]
    fixture: Option<PathBuf>,
    #[command(flatten)]
    controls: controls::Flags,
    #[command(flatten)]
    overlays: overlays::Flags,
    #[command(flatten)]
    passes: passes::Flags,
    #[command(flatten)]
    video: video::Flags,
    #[command(flatten)]
    engine: EngineOptions,
    #[command(flatten)]
    shares: share::Flags,
    /// Use a cheap stand-in for the network, to test everything around it
    #[arg(long, hide = true)]
    stand_in: bool,
}

#[derive(ValueEnum, Clone, Copy)]
enum Compare {
    /// Whole pictures in a row
    Side,
    /// One picture, with a band from each
    Split,
    /// The source, and each step's change times 8
    Diff,
}

impl Args {
    fn layout(&self) -> Option<Layout> {
        self.compare.map(|compare| [Layout::Side, Layout::Split, Layout::Diff][compare as usize])
    }

    fn upscale(&self) -> Upscale {
        self.size.map_or(Upscale::By(self.upscale), |[width, height]| Upscale::To(width, height))
    }

    /// The width and height that a source of this size is enlarged to.
    fn output_size(&self, source: [usize; 2]) -> Result<[usize; 2]> {
        let [width, height] = source.map(|side| u32::try_from(side).unwrap_or(u32::MAX));
        let (width, height) = self.upscale().output_size((width, height))?;
        Ok([width as usize, height as usize])
    }

    /// Refuses the flags that need an output of the source's size.
    fn check_upscale(&self) -> Result<()> {
        if self.upscale() == Upscale::NONE {
            return Ok(());
        }
        let flag = if self.size.is_some() { "--size" } else { "--upscale" };
        let cure = "enlarge the picture first, with --intensity 0, and then render that";
        ensure!(!self.overlays.needs_stills(), Usage(format!("{flag} takes no --rect or --back-buffer: {cure}")));
        ensure!(self.fixture.is_none(), Usage(format!("{flag} takes no --fixture: {cure}")));
        Ok(())
    }
}

pub fn run(args: &Args) -> Result<()> {
    let mut controls = args.controls.controls()?;
    controls.ui_correction = args.overlays.has_interface();
    args.engine.backend()?;
    args.video.check()?;
    args.check_upscale()?;
    let console = report::Console::new();
    let sources = passes::Sources::find(&args.passes, &console)?;
    let mut session = session::Session::new(args, controls, &console);
    let work = args.shares.share.then(|| share::Share::receive(&mut session)).transpose()?.map(|share| share.work);
    let jobs = match &work {
        None => plan::plan(args, &sources, &console)?,
        Some(Work::Files(files)) => files.iter().map(share::Portable::job).collect(),
        Some(Work::Segment(file, _) | Work::Join(file, _)) => vec![file.job()],
    };
    if args.fixture.is_some() && (jobs.len() != 1 || jobs[0].is_video) {
        return Err(Usage("`--fixture` takes one picture".into()).into());
    }
    let overlays = overlays::Overlays::open(&args.overlays)?;
    if let Some(sizes) = args.shares.split {
        return share::split(args, &jobs, sizes, &mut session);
    }
    video::keep_model_of_unfinished(args, &jobs, &mut session)?;
    let mut report = report::Report::new(args, &console, jobs.len());
    let (videos, pictures): (Vec<_>, Vec<_>) = jobs.into_iter().partition(|job| job.is_video);
    let outcome = stills::run(args, &pictures, (&sources, &overlays), &mut session, &mut report)
        .and_then(|()| video::run(args, &videos, (work.as_ref(), &overlays), &mut session, &mut report));
    report.finish(&session, outcome)
}

/// Parses `N` numbers with commas between them.
fn list<T: std::str::FromStr, const N: usize>(text: &str) -> Result<[T; N], String> {
    let numbers: Option<Vec<T>> = text.split(',').map(|number| number.trim().parse().ok()).collect();
    numbers.and_then(|numbers| numbers.try_into().ok()).ok_or_else(|| format!("give {N} numbers with commas between"))
}
