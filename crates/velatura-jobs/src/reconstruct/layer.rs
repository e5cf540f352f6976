//! Finding Blender's passes in an OpenEXR file.

use crate::Result;
use crate::error::refuse;
use std::path::Path;
use velatura_media::image::{Channels, Format};

pub type Pixels = Vec<[f32; 4]>;

/// The names that a pass has had, best first, and the ways in which its channels are lettered.
pub struct Pass(&'static [&'static str], &'static [&'static str]);

const RGB: &[&str] = &["RGB"];
const XYZ: &[&str] = &["XYZ", "RGB"];
/// The colour as it was rendered, even where Blender has denoised it too.
pub const COLOUR: Pass = Pass(&["Noisy Image", "Combined", "Image"], &["RGBA", "RGB"]);
/// The colour as Blender shows it.
pub const FINISHED_COLOUR: Pass = Pass(&["Combined", "Image", "Noisy Image"], &["RGBA", "RGB"]);
pub const DEPTH: Pass = Pass(&["Depth", "Z"], &["Z", "V", "R"]);
/// Previous minus current place, in pixels with y up.
pub const VECTOR: Pass = Pass(&["Vector"], &["XY", "RG"]);
/// Current minus next place, in pixels with y up.
pub const NEXT_VECTOR: Pass = Pass(&["Vector"], &["ZW", "BA"]);
pub const NORMAL: Pass = Pass(&["Normal"], XYZ);
pub const DIFFUSE: Pass = Pass(&["DiffCol", "Diffuse Color"], RGB);
pub const GLOSSY: Pass = Pass(&["GlossCol", "Glossy Color"], RGB);
pub const TRANSMISSION: Pass = Pass(&["TransCol", "Transmission Color"], RGB);
pub const EMISSION: [Pass; 2] = [Pass(&["Emit", "Emission"], RGB), Pass(&["Env", "Environment"], RGB)];
pub const ROUGHNESS: Pass = Pass(&["Roughness"], &["X", "V", "R"]);
/// In the camera's space, with x to the right, y up and z along the view. A mirror has those of what it shows.
pub const DENOISING_NORMAL: Pass = Pass(&["Denoising Normal"], XYZ);
/// All of a surface's albedos together. The background has its own colour.
pub const DENOISING_ALBEDO: Pass = Pass(&["Denoising Albedo"], RGB);

const MAX_SIDE: usize = 16384;

/// One view layer of a file.
pub struct Layer {
    pub channels: Channels,
    names: Vec<String>,
    /// Its name and a dot, or nothing.
    prefix: String,
}

impl Layer {
    /// The layer of this name, or else the likeliest.
    pub fn open(path: &Path, wanted: Option<&str>, notes: &mut Vec<String>) -> Result<Self> {
        let format = Format::of_file(path)?;
        if format != Format::Exr {
            refuse!("is a {format} file, which holds no passes; save as OpenEXR MultiLayer");
        }
        let channels = Channels::open(path)?;
        let [width, height] = channels.frame_size();
        if width.max(height) > MAX_SIDE {
            refuse!("is {width}x{height}, and the limit is {MAX_SIDE} pixels a side");
        }
        let mut layer = Self { names: channels.names(), channels, prefix: String::new() };
        layer.choose(wanted, notes)?;
        Ok(layer)
    }

    pub fn has(&self, pass: &Pass) -> bool {
        self.find(pass).is_some()
    }

    /// The full names of a pass's channels.
    pub fn find(&self, Pass(titles, letterings): &Pass) -> Option<Vec<&String>> {
        let channel = |title, letter| {
            let wanted = format!("{}{title}.{letter}", self.prefix);
            self.names.iter().find(|name| name.eq_ignore_ascii_case(&wanted))
        };
        let mut spellings = titles.iter().flat_map(|title| letterings.iter().map(move |letters| (title, letters)));
        spellings.find_map(|(title, letters)| letters.chars().map(|letter| channel(title, letter)).collect())
    }

    /// Channels that the pass lacks are 1. Outside the data window, the others are 0.
    pub fn read(&self, pass: &Pass) -> Option<Pixels> {
        let window = self.channels.frame_window();
        let planes = self.find(pass)?.into_iter().map(|name| self.channels.get(name, window, 0.0));
        let planes = planes.collect::<Option<Vec<_>>>()?;
        let pixel = |index: usize| std::array::from_fn(|lane| planes.get(lane).map_or(1.0, |plane| plane[index]));
        Some((0..window.width * window.height).map(pixel).collect())
    }

    /// Chooses among the layers that have a colour, preferring those with guides.
    fn choose(&mut self, wanted: Option<&str>, notes: &mut Vec<String>) -> Result<()> {
        let prefix_of =
            |name: &String| name.rmatch_indices('.').nth(1).map_or(String::new(), |(at, _)| name[..=at].into());
        let mut all: Vec<String> = self.names.iter().map(prefix_of).collect();
        all.sort();
        all.dedup();
        let mut having = |pass| -> Vec<String> {
            let has = |prefix: &&String| {
                self.prefix.clone_from(prefix);
                self.find(&COLOUR).and(self.find(pass)).is_some()
            };
            all.iter().filter(has).cloned().collect()
        };
        let mut layers = having(&DEPTH);
        if layers.is_empty() {
            layers = having(&COLOUR);
        }
        let labels: Vec<_> = layers.iter().map(|prefix| prefix.trim_end_matches('.')).collect();
        let index = match wanted {
            Some(wanted) => match labels.iter().position(|label| label.eq_ignore_ascii_case(wanted)) {
                Some(index) => index,
                None => refuse!("has no view layer named {wanted}; it has {labels:?}"),
            },
            None => 0,
        };
        if wanted.is_none() && labels.len() > 1 {
            notes.push(format!("using the layer {}; `layer` chooses among {labels:?}", labels[0]));
        }
        self.prefix = layers.get(index).cloned().unwrap_or_default();
        Ok(())
    }
}
