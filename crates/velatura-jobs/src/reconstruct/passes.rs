//! Blender's passes, out of one OpenEXR file and into the filters' conventions.

use super::request::FilterSettings;
use crate::Result;
use crate::error::refuse;
use std::path::Path;
use velatura_media::image::{Channels, Format};

pub type Pixels = Vec<[f32; 4]>;

/// The names that a pass has had, best first, and the ways in which its channels are lettered.
struct Pass(&'static [&'static str], &'static [&'static str]);

const RGB: &[&str] = &["RGB"];
const COLOUR: Pass = Pass(&["Noisy Image", "Combined", "Image"], &["RGBA", "RGB"]);
const DEPTH: Pass = Pass(&["Depth", "Z"], &["Z", "V", "R"]);
const VECTOR: Pass = Pass(&["Vector"], &["XY", "RG"]);
const NORMAL: Pass = Pass(&["Normal"], &["XYZ", "RGB"]);
const DIFFUSE: Pass = Pass(&["DiffCol", "Diffuse Color"], RGB);
const GLOSSY: Pass = Pass(&["GlossCol", "Glossy Color"], RGB);
const TRANSMISSION: Pass = Pass(&["TransCol", "Transmission Color"], RGB);
const EMISSION: [Pass; 2] = [Pass(&["Emit", "Emission"], RGB), Pass(&["Env", "Environment"], RGB)];
const ROUGHNESS: Pass = Pass(&["Roughness"], &["X", "V", "R"]);

const MAX_SIDE: usize = 16384;
/// What a dielectric reflects head on.
const DIELECTRIC: f32 = 0.04;

pub struct Passes {
    pub size: [u32; 2],
    pub colour: Pixels,
    pub depth: Pixels,
    /// In pixels toward the previous frame, with y down.
    pub motion: Pixels,
    /// With the roughness.
    pub normal: Pixels,
    pub diffuse: Pixels,
    pub specular: Pixels,
    pub emission: Pixels,
    pub notes: Vec<String>,
}

/// One view layer of a file.
struct Layer {
    channels: Channels,
    names: Vec<String>,
    /// Its name and a dot, or nothing.
    prefix: String,
}

impl Layer {
    fn find(&self, Pass(titles, letterings): &Pass) -> Option<Vec<&String>> {
        let channel = |title, letter| {
            let wanted = format!("{}{title}.{letter}", self.prefix);
            self.names.iter().find(|name| name.eq_ignore_ascii_case(&wanted))
        };
        let mut spellings = titles.iter().flat_map(|title| letterings.iter().map(move |letters| (title, letters)));
        spellings.find_map(|(title, letters)| letters.chars().map(|letter| channel(title, letter)).collect())
    }

    /// Channels that the pass lacks are 1. Outside the data window, the others are 0.
    fn read(&self, pass: &Pass) -> Option<Pixels> {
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

impl Passes {
    pub fn read(path: &Path, settings: &FilterSettings) -> Result<Self> {
        let format = Format::of_file(path)?;
        if format != Format::Exr {
            refuse!("is a {format} file, which holds no passes; save as OpenEXR MultiLayer");
        }
        let channels = Channels::open(path)?;
        let [width, height] = channels.frame_size();
        if width.max(height) > MAX_SIDE {
            refuse!("is {width}x{height}, and the limit is {MAX_SIDE} pixels a side");
        }
        let mut notes = Vec::new();
        let mut layer = Layer { names: channels.names(), channels, prefix: String::new() };
        layer.choose(settings.layer.as_deref(), &mut notes)?;
        let required = [&COLOUR, &DEPTH, &VECTOR, &NORMAL, &DIFFUSE, &GLOSSY];
        let [Some(colour), Some(depth), Some(mut motion), Some(mut normal), Some(diffuse), Some(mut specular)] =
            required.map(|pass| layer.read(pass))
        else {
            let labels = ["Combined", "Z", "Vector", "Normal", "Diffuse Color", "Glossy Color"];
            let missing: Vec<_> =
                labels.into_iter().zip(required).filter(|(_, pass)| layer.find(pass).is_none()).collect();
            let missing = missing.iter().map(|(label, _)| *label).collect::<Vec<_>>().join(", ");
            refuse!(
                "lacks these passes: {missing}; turn them on, turn motion blur off, and save as OpenEXR MultiLayer"
            );
        };
        motion.iter_mut().for_each(|vector| vector[1] = -vector[1]);
        let roughness = layer.read(&ROUGHNESS);
        if roughness.is_none() {
            let usual = settings.roughness;
            notes.push(format!("there is no Roughness pass, so every surface counts as `roughness={usual}`"));
        }
        for (index, normal) in normal.iter_mut().enumerate() {
            normal[3] = roughness.as_ref().map_or(settings.roughness, |pixels| pixels[index][0]);
        }
        restore_fresnel(&diffuse, &mut specular);
        add(&mut specular, layer.read(&TRANSMISSION));
        let mut emission = vec![[0.0; 4]; colour.len()];
        EMISSION.iter().for_each(|pass| add(&mut emission, layer.read(pass)));
        let size = [width as u32, height as u32];
        Ok(Self { size, colour, depth, motion, normal, diffuse, specular, emission, notes })
    }
}

fn add(sum: &mut Pixels, more: Option<Pixels>) {
    sum.as_flattened_mut().iter_mut().zip(more.unwrap_or_default().as_flattened()).for_each(|(sum, more)| *sum += more);
}

/// Blender 3 gives its Principled shader a glossy colour of 1, however little it reflects. Taken as an albedo, that
/// would push the diffuse colour out, and every texture would be blurred as if it were light.
fn restore_fresnel(diffuse: &Pixels, glossy: &mut Pixels) {
    let most = |pixel: &[f32; 4]| pixel[0].max(pixel[1]).max(pixel[2]);
    let is_impossible = |(d, s): (&[f32; 4], &[f32; 4])| most(d) > 0.02 && s[..3].iter().all(|&s| s > 0.999);
    if diffuse.iter().zip(&*glossy).any(is_impossible) {
        for (diffuse, glossy) in diffuse.iter().zip(glossy) {
            // Metal has no diffuse colour, but lossy compression gives it a little.
            let dielectric = ((most(diffuse) - 0.02) / 0.04).clamp(0.0, 1.0);
            *glossy = glossy.map(|value| value * (1.0 - dielectric + DIELECTRIC * dielectric));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_dielectric_with_an_impossible_glossy_colour_is_darkened() {
        let restored = |glossy: f32| {
            let mut glossy = vec![[glossy; 4]; 3];
            restore_fresnel(&[0.5, 0.0, 0.01].map(|diffuse| [diffuse; 4]).to_vec(), &mut glossy);
            glossy.iter().map(|pixel| pixel[0]).collect::<Vec<_>>()
        };
        assert_eq!(restored(1.0), [DIELECTRIC, 1.0, 1.0]);
        assert_eq!(restored(0.3), [0.3; 3]);
    }
}
