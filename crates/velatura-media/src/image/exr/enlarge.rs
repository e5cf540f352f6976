//! A whole file enlarged: both windows, the pixel aspect, and every channel of every part.

use std::sync::Arc;

use exr::prelude::{FlatSamples, IntegerBounds, Vec2};

use super::{File, Source, Window, plane};
use crate::Samples;
use crate::growth::Growth;
use crate::image::{MAX_BYTES, MAX_PIXELS};

/// OpenEXR keeps every corner of a window within this of the origin.
const MAX_COORDINATE: f64 = (i32::MAX / 2 - 1) as f64;

impl Source {
    fn growth(&self, frame: [usize; 2]) -> Growth {
        let display = self.display_window();
        Growth { from: [display.width, display.height], to: frame }
    }

    /// A window of the file, once the display window has the size `frame`. It keeps its place within that.
    pub fn enlarged_window(&self, window: Window, frame: [usize; 2]) -> Result<Window, String> {
        let (growth, display) = (self.growth(frame), self.display_window());
        let along = |axis: usize, side: usize| {
            let grown = |pixels: f64| (pixels * growth.factor(axis)).round();
            let corner = f64::from(display.origin[axis]);
            let start = grown(corner) + grown(f64::from(window.origin[axis]) - corner);
            let side = grown(side as f64);
            if start.abs() + side > MAX_COORDINATE {
                return Err("its windows lie too far from the origin to be enlarged; move them nearer".to_owned());
            }
            Ok((start as i32, side as usize))
        };
        let ((left, width), (top, height)) = (along(0, window.width)?, along(1, window.height)?);
        Ok(Window { origin: [left, top], width, height })
    }

    /// The file with a display window of the size `frame`, and with the alpha of `picture`, which is enlarged already.
    ///
    /// Other channels repeat their pixels, since a mean of depths or of identifiers means nothing.
    pub fn enlarged(&self, frame: [usize; 2], picture: &Samples) -> Result<Self, String> {
        let windows = self.file.layer_data.iter().map(|part| self.enlarged_window(Window::of_part(part), frame));
        let windows: Vec<Window> = windows.collect::<Result<_, _>>()?;
        check_room(&self.file, &windows)?;

        let mut file = File::clone(&self.file);
        let display = self.enlarged_window(self.display_window(), frame)?;
        let [left, top] = display.origin;
        file.attributes.display_window = IntegerBounds::new((left, top), (display.width, display.height));
        if let Some([above, below]) = self.growth(frame).pixel_stretch() {
            file.attributes.pixel_aspect *= (above as f64 / below as f64) as f32;
        }
        for (part, window) in file.layer_data.iter_mut().zip(windows) {
            let growth = Growth { from: [part.size.0, part.size.1], to: [window.width, window.height] };
            part.size = Vec2(window.width, window.height);
            part.attributes.layer_position = Vec2(window.origin[0], window.origin[1]);
            for channel in &mut part.channel_data.list {
                channel.sample_data = match &channel.sample_data {
                    FlatSamples::F16(values) => FlatSamples::F16(repeated(values, growth)),
                    FlatSamples::F32(values) => FlatSamples::F32(repeated(values, growth)),
                    FlatSamples::U32(values) => FlatSamples::U32(repeated(values, growth)),
                };
            }
        }
        if let Some(index) = self.layer.alpha {
            let alpha = &mut file.layer_data[self.layer.part].channel_data.list[index].sample_data;
            *alpha = plane(picture, 3, matches!(alpha, FlatSamples::F16(_)));
        }
        Ok(Self { file: Arc::new(file), layer: self.layer.clone() })
    }
}

/// Refuses a file that could not be read again with its parts in these windows.
fn check_room(file: &File, windows: &[Window]) -> Result<(), String> {
    let mut bytes = 0;
    for (part, Window { width, height, .. }) in file.layer_data.iter().zip(windows) {
        let pixels = *width as u64 * *height as u64;
        let sample_bytes = |samples: &FlatSamples| if matches!(samples, FlatSamples::F16(_)) { 2 } else { 4 };
        bytes += part.channel_data.list.iter().map(|channel| pixels * sample_bytes(&channel.sample_data)).sum::<u64>();
        if pixels > MAX_PIXELS as u64 || bytes > MAX_BYTES {
            let limit = format!("{MAX_PIXELS} pixels a part and {} GiB in all", MAX_BYTES >> 30);
            return Err(format!(
                "enlarged, its channels pass the limit of {limit}; save fewer layers, or upscale less"
            ));
        }
    }
    Ok(())
}

/// For each pixel of the enlargement, the value under its centre.
fn repeated<T: Copy>(values: &[T], Growth { from, to }: Growth) -> Vec<T> {
    let nearest = |at: usize, axis: usize| ((2 * at as u64 + 1) * from[axis] as u64 / (2 * to[axis] as u64)) as usize;
    let columns: Vec<usize> = (0..to[0]).map(|x| nearest(x, 0)).collect();
    let rows = (0..to[1]).map(|y| &values[nearest(y, 1) * from[0]..]);
    rows.flat_map(|row| columns.iter().map(|&x| row[x])).collect()
}
