//! What is asked for.

use crate::names::listing::is_many;
use crate::names::numbered::Pattern;
use crate::settings::Settings;
use crate::{Error, Result};
use rayon::ThreadPool;
use std::path::PathBuf;
use velatura::tools::Upscale;
use velatura::{Controls, Frame};
use velatura_media::video::Container;

/// Gets a picture's frame just before it is rendered.
pub type FixtureWriter = Box<dyn Fn(&Frame, &Controls) -> Result<()> + Send + Sync>;

/// Files to render, and how.
#[non_exhaustive]
pub struct Render {
    /// Images, videos, folders, patterns such as `shot_####.exr`, or `-` for Y4M on standard input.
    pub inputs: Vec<PathBuf>,
    /// A file, a folder, a pattern, or `-` for Y4M on standard output.
    pub output: PathBuf,
    /// How they should look.
    pub settings: Settings,
    /// Whether outputs that exist are replaced. An input never is.
    pub overwrite: bool,
    /// Whether an earlier run is continued: its finished files are skipped, and its unfinished videos go on.
    pub resume: bool,
    /// Whether the folders inside folders are taken too.
    pub recursive: bool,
    /// Records what the network gets, for a job of one picture.
    pub fixture: Option<FixtureWriter>,
    /// Whether a cheap stand-in takes the network's place, to test everything around it.
    pub stand_in: bool,
    /// Where files are decoded and encoded, in the place of rayon's global pool. The job must not run in it too.
    pub file_threads: Option<ThreadPool>,
}

impl Render {
    /// A job that replaces nothing and resumes nothing.
    pub fn new(inputs: Vec<PathBuf>, output: PathBuf, settings: Settings) -> Self {
        Self {
            inputs,
            output,
            settings,
            overwrite: false,
            resume: false,
            recursive: false,
            fixture: None,
            stand_in: false,
            file_threads: None,
        }
    }

    pub(super) fn has_many_inputs(&self) -> bool {
        self.inputs.len() > 1 || self.inputs.iter().any(|path| is_many(path))
    }

    /// Whether many inputs are to become one video, which only pictures can.
    pub(super) fn assembles(&self) -> bool {
        let output = &self.output;
        let is_folder = output.is_dir() || output.to_string_lossy().ends_with(std::path::is_separator);
        let is_one_video = Container::from_name(output).is_some() && !is_folder && Pattern::parse(output).is_none();
        is_one_video && self.has_many_inputs()
    }

    /// Refuses what can be right for no file.
    pub(super) fn check(&self) -> Result<()> {
        let settings = &self.settings;
        settings.check()?;
        if self.inputs.is_empty() {
            return Err(Error::usage("there is nothing to render: give a file or a folder"));
        }
        if self.fixture.is_some() && (settings.scale != 1.0 || settings.passes != 1) {
            return Err(Error::usage("`fixture` cannot be used with `scale` or `passes`"));
        }
        if settings.enlargement() == Upscale::NONE {
            return Ok(());
        }
        let obstacle = if settings.needs_stills() {
            "`rect` or `back_buffer`"
        } else if self.fixture.is_some() {
            "`fixture`"
        } else {
            return Ok(());
        };
        let setting = if settings.size.is_some() { "`size`" } else { "`upscale`" };
        let cure = "enlarge the picture first, with `intensity=0`, and then render that";
        Err(Error::usage(format!("{setting} takes no {obstacle}: {cure}")))
    }
}
