//! What the studio starts with, and what a user can set in it.

use crate::export::Part;
use std::path::PathBuf;
use std::sync::Arc;
use velatura::{Backend, Controls, Precision, Variant};

/// A file that the user named, picked or dropped.
#[derive(Clone, Debug, PartialEq)]
pub struct File {
    /// Where it lies. In a browser, only its name.
    pub path: PathBuf,
    /// Its contents, where there is no file system to read them from.
    pub bytes: Option<Arc<Vec<u8>>>,
    /// In a browser, the files that came with it: those of a model's folder, or those that a glTF file names.
    pub others: Vec<File>,
}

/// What a file is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Source,
    Model,
    ModelFolder,
    Mask,
    Shader,
    Preset,
}

impl<T: Into<PathBuf>> From<T> for File {
    fn from(path: T) -> Self {
        Self { path: path.into(), bytes: None, others: Vec::new() }
    }
}

impl File {
    pub(crate) fn name(&self) -> String {
        self.path.file_name().unwrap_or(self.path.as_os_str()).to_string_lossy().into_owned()
    }

    pub(crate) fn has_extension(&self, known: &[&str]) -> bool {
        self.path.extension().is_some_and(|own| known.iter().any(|known| own.eq_ignore_ascii_case(known)))
    }

    /// What it is taken for when it is dropped on the window.
    pub(crate) fn role(&self) -> Role {
        if self.has_extension(&["wgsl"]) {
            Role::Shader
        } else if self.has_extension(&["toml"]) {
            Role::Preset
        } else if self.has_extension(&["dll", "bin", "json"]) || self.path.is_dir() {
            Role::Model
        } else {
            Role::Source
        }
    }
}

/// Where the frames come from.
#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    /// One of [`SCENES`](crate::SCENES), by name.
    Scene(String),
    /// An image, a video or a glTF file.
    File(File),
    /// A small, damaged picture that comes with the studio.
    Sample,
}

impl Origin {
    pub(crate) fn name(&self) -> String {
        match self {
            Self::Scene(name) => name.clone(),
            Self::File(file) => file.name(),
            Self::Sample => "sample".into(),
        }
    }
}

/// All that decides the result, apart from the source and the mask.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// The network's controls and the grade.
    pub controls: Controls,
    /// Whether a source's motion is used.
    pub history: bool,
    /// How many times the source is enlarged ahead of the network.
    pub upscale: f32,
    /// The working scale.
    pub scale: f32,
    /// Runs of the network in a frame.
    pub passes: u32,
    /// A model's file or name. Without one, the default model.
    pub model: Option<File>,
    /// Which model of a DLL.
    pub variant: Option<Variant>,
    /// `Auto` is the pass on the window's GPU, unless that is a software one.
    pub backend: Backend,
    /// How the network sums.
    pub precision: Precision,
    /// Which GPU of the back end, as `velatura doctor` numbers them.
    pub device: Option<usize>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            controls: Controls::default(),
            history: true,
            upscale: 1.0,
            scale: 1.0,
            passes: 1,
            model: None,
            variant: None,
            backend: Backend::Auto,
            precision: Precision::Auto,
            device: None,
        }
    }
}

/// What the studio takes from a preset.
pub struct Preset {
    pub settings: Settings,
    pub mask: Option<File>,
    /// The names of its other settings.
    pub left_out: Vec<&'static str>,
}

/// The mask of a preset that is being saved.
#[cfg_attr(target_arch = "wasm32", expect(dead_code, reason = "a browser saves no preset"))]
pub enum PresetMask {
    None,
    Stored(PathBuf),
    Unsaved(Part),
}

/// How the studio starts.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The first source.
    pub origin: Origin,
    /// The size of scenes. Without one, it suits the GPU. An image or a video always has its own.
    pub size: Option<[u32; 2]>,
    /// The first settings.
    pub settings: Settings,
    /// A control mask to start from.
    pub mask: Option<File>,
    /// The scene's shader, which is watched for changes.
    pub shader: Option<File>,
    /// The time of the scene or video to start at, in seconds.
    pub time: f64,
    /// Whether time stands still.
    pub paused: bool,
}

impl Options {
    /// Starts on the sample in place of a scene, unless an option is set that only a scene can follow.
    pub fn prefer_sample(&mut self) {
        let needs_scene = self.size.is_some() || self.shader.is_some() || self.time != 0.0 || self.paused;
        if matches!(self.origin, Origin::Scene(_)) && !needs_scene {
            self.origin = Origin::Sample;
        }
    }
}

impl Default for Options {
    fn default() -> Self {
        let scenes = crate::SCENES;
        let first = scenes.iter().find(|scene| scene.name == "cubes").unwrap_or(&scenes[0]);
        let (origin, settings) = (Origin::Scene(first.name.into()), Settings::default());
        Self { origin, size: None, settings, mask: None, shader: None, time: 0.0, paused: false }
    }
}
