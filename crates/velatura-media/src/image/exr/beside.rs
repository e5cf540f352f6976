//! A new picture of the whole frame, written beside the passes that it was made from.

use std::path::Path;

use exr::prelude::{AnyChannel, AnyChannels, FlatSamples, Layer, Text, Vec2};
use half::f16;

use super::layers::named;
use super::{Channels, File, Window, make_lossless, plane, to_bytes};
use crate::error::{Error, Failure};
use crate::{Depth, Result, Samples, Staged};

const LEAVES: [&str; 4] = ["R", "G", "B", "A"];

impl Channels {
    /// Writes all these channels, and `picture`, which fills the frame, as plain R, G, B and A.
    ///
    /// The channels that `replaced` names in full, in that order, get the picture too. They keep their types.
    pub fn save_with(&self, picture: &Samples, replaced: &[String], path: &Path, overwrite: bool) -> Result<()> {
        let frame = self.frame_window();
        assert_eq!(picture.count(), frame.width * frame.height, "the pixels do not fill the frame");
        let mut file = File::clone(&self.0);
        for channel in named(&self.0) {
            if let Some(lane) = replaced.iter().position(|name| *name == channel.full_name()) {
                replace(&mut file.layer_data[channel.part], channel.index, picture, lane, frame);
            }
        }
        add_picture(&mut file, picture, frame, &part_name(replaced));
        make_lossless(&mut file);
        let bytes = to_bytes(&file)
            .map_err(|fault| Error::new(path, format!("cannot be written: {}", Failure::from(fault).cause)))?;
        Staged::new(path, overwrite)?.write(&bytes)
    }
}

type Part = Layer<AnyChannels<FlatSamples>>;

/// Pixels outside the frame stay as they are.
fn replace(part: &mut Part, channel: usize, picture: &Samples, lane: usize, frame: Window) {
    let window = Window::of_part(part);
    let values = (0..part.size.area()).filter_map(|at| Some((at, picture.get(frame.index_of(window, at)?)[lane])));
    match &mut part.channel_data.list[channel].sample_data {
        FlatSamples::F16(stored) => values.for_each(|(at, value)| stored[at] = f16::from_f32(value)),
        FlatSamples::F32(stored) => values.for_each(|(at, value)| stored[at] = value),
        FlatSamples::U32(_) => {}
    }
}

/// The name of the picture's part, where parts have names. Blender then shows it as one more pass of the view layer.
fn part_name(replaced: &[String]) -> String {
    match replaced.first().and_then(|name| name.rsplitn(3, '.').nth(2)) {
        Some(view_layer) => format!("{view_layer}.rgba"),
        None => "rgba".to_owned(),
    }
}

/// The picture goes into the first part, which is all that some programs read. One that was there gives way.
fn add_picture(file: &mut File, picture: &Samples, frame: Window, part_name: &str) {
    let is_half = picture.depth() == Depth::F16;
    let channels =
        |picture: &Samples| [0, 1, 2, 3].map(|lane| AnyChannel::new(LEAVES[lane], plane(picture, lane, is_half)));
    let is_picture = |channel: &AnyChannel<FlatSamples>| LEAVES.iter().any(|leaf| channel.name.eq(leaf));
    let first = &mut file.layer_data[0];
    first.attributes.preview = None;
    if first.attributes.layer_name.as_ref().is_none_or(|name| name.eq(part_name)) {
        let window = Window::of_part(first);
        let mut list = std::mem::take(&mut first.channel_data.list);
        list.retain(|channel| !is_picture(channel));
        list.extend(channels(&picture.gather(first.size.area(), |at| frame.index_of(window, at))));
        first.channel_data = AnyChannels::sort(list);
        return;
    }
    // The first part's attributes speak for the file, as Cryptomatte's do.
    let mut attributes = first.attributes.clone();
    attributes.layer_name = Text::new_or_none(part_name).or(Some("rgba".into()));
    attributes.layer_position = Vec2(frame.origin[0], frame.origin[1]);
    let channels = AnyChannels::sort(channels(picture).into_iter().collect());
    let part = Layer::new((frame.width, frame.height), attributes, first.encoding, channels);
    let is_namesake = |other: &&mut Part| other.attributes.layer_name == part.attributes.layer_name;
    for other in file.layer_data.iter_mut().filter(is_namesake) {
        other.attributes.layer_name = Some("source".into());
    }
    file.layer_data.insert(0, part);
}
