//! Finding the colour layers among a file's parts and dotted channel names.

use exr::prelude::FlatSamples;

use super::File;
use crate::error::{Fault, refuse};

/// The last part of the names that renderers give their finished picture, best first.
const MAIN_LAYERS: &[&str] = &["", "rgba", "rgb", "combined", "finalimage", "beauty", "c"];

/// A channel, named in full: `ViewLayer.Combined` and `R`.
pub(super) struct Named {
    pub layer: String,
    pub leaf: String,
    pub part: usize,
    pub index: usize,
}

impl Named {
    pub fn full_name(&self) -> String {
        if self.layer.is_empty() { self.leaf.clone() } else { format!("{}.{}", self.layer, self.leaf) }
    }
}

/// Every channel of floats. A part's name is the layer of those of its channels that name none.
pub(super) fn named(file: &File) -> Vec<Named> {
    let mut all = Vec::new();
    for (part, data) in file.layer_data.iter().enumerate() {
        let part_name = data.attributes.layer_name.as_ref().map(ToString::to_string).unwrap_or_default();
        let channels = data.channel_data.list.iter().enumerate();
        for (index, channel) in channels.filter(|(_, channel)| !matches!(channel.sample_data, FlatSamples::U32(_))) {
            let name = channel.name.to_string();
            let (layer, leaf) = name.rsplit_once('.').unwrap_or((&part_name, &name));
            all.push(Named { layer: layer.to_owned(), leaf: leaf.to_owned(), part, index });
        }
    }
    all
}

/// Whether `name` is `wanted`, or ends with it after a dot, in either case.
pub(super) fn answers_to(name: &str, wanted: &str) -> bool {
    let (name, wanted) = (name.to_lowercase(), wanted.to_lowercase());
    name == wanted || name.ends_with(&format!(".{wanted}"))
}

/// Channels of one part that make a picture.
#[derive(Clone, Debug)]
pub(super) struct ColourLayer {
    name: String,
    pub part: usize,
    /// Red, green and blue, or luminance three times.
    pub colour: [usize; 3],
    pub alpha: Option<usize>,
}

impl ColourLayer {
    pub fn is_grey(&self) -> bool {
        self.colour[0] == self.colour[1]
    }

    fn label(&self) -> &str {
        if self.name.is_empty() { "rgba" } else { &self.name }
    }
}

fn colour_layers(channels: &[Named]) -> Vec<ColourLayer> {
    let layer_of = |first: &Named| {
        let find = |leaves: &[&str]| {
            let mut siblings = channels.iter().filter(|other| other.part == first.part && other.layer == first.layer);
            siblings.find(|other| leaves.iter().any(|leaf| other.leaf.eq_ignore_ascii_case(leaf))).map(|c| c.index)
        };
        let colour = match first.leaf.to_lowercase().as_str() {
            "r" | "red" => [first.index, find(&["g", "green"])?, find(&["b", "blue"])?],
            // Beside X it is a coordinate, and beside RY it is not the whole picture.
            "y" if find(&["x", "r", "ry"]).is_none() => [first.index; 3],
            _ => return None,
        };
        Some(ColourLayer { name: first.layer.clone(), part: first.part, colour, alpha: find(&["a", "alpha"]) })
    };
    channels.iter().filter_map(layer_of).collect()
}

/// The layer that was asked for, or else the likeliest, with a note if there were others.
pub(super) fn choose(file: &File, wanted: Option<&str>) -> Result<(ColourLayer, Option<String>), Fault> {
    let channels = named(file);
    let layers = colour_layers(&channels);
    let names = layers.iter().map(ColourLayer::label).collect::<Vec<_>>().join(", ");
    let Some(first) = layers.first() else {
        let found = channels.iter().map(Named::full_name).collect::<Vec<_>>().join(", ");
        refuse!("this OpenEXR layout cannot be read: no layer has R, G and B, or Y alone (its channels: {found})");
    };
    if let Some(wanted) = wanted {
        let exact = layers.iter().find(|layer| layer.label() == wanted);
        match exact.or_else(|| layers.iter().find(|layer| answers_to(layer.label(), wanted))) {
            Some(layer) => return Ok((layer.clone(), None)),
            None => refuse!("has no colour layer named {wanted}; it has {names}"),
        }
    }
    let main = MAIN_LAYERS.iter().find_map(|main| layers.iter().find(|layer| answers_to(&layer.name, main)));
    let layer = main.unwrap_or(first);
    let note = (layers.len() > 1)
        .then(|| format!("using the layer {}; the layers to choose among are {names}", layer.label()));
    Ok((layer.clone(), note))
}
