//! Planes as the library's images: as they lie where it can take that, and otherwise converted.

use crate::host::{Plane, PlaneMut, VideoFormat};
use half::f16;
use velatura::planar::{Channels, PlanarFormat, Samples};
use velatura::{Format, Image, ImageMut, InputError};

pub fn kind(format: &VideoFormat) -> Samples {
    let is_float = format.sampleType == vapoursynth_sys::VSSampleType_stFloat as i32;
    match format.bitsPerSample {
        16 if is_float => Samples::F16,
        _ if is_float => Samples::F32,
        bits => Samples::Integer(bits as u32),
    }
}

fn image_format(samples: Samples) -> Format {
    PlanarFormat::rgb(samples).plane_format()
}

pub fn image<'a>(plane: &Plane<'a>) -> Result<Image<'a>, InputError> {
    Image::with_stride(plane.bytes, plane.width, plane.height, image_format(plane.samples), plane.stride)
}

pub fn image_mut<'a>(plane: &'a mut PlaneMut) -> Result<ImageMut<'a>, InputError> {
    ImageMut::with_stride(plane.bytes, plane.width, plane.height, image_format(plane.samples), plane.stride)
}

/// A plane's samples, row after row. The highest integer becomes 1.
fn read(plane: &Plane) -> Vec<f32> {
    let width = plane.width as usize;
    let mut values = Vec::with_capacity(width * plane.height as usize);
    for row in plane.bytes.chunks(plane.stride) {
        let pairs = || row.as_chunks().0[..width].iter().map(|&bytes| u16::from_ne_bytes(bytes));
        match plane.samples {
            Samples::Integer(8) => values.extend(row[..width].iter().map(|&code| f32::from(code) / 255.0)),
            Samples::Integer(bits) => values.extend(pairs().map(|code| f32::from(code) / ((1 << bits) - 1) as f32)),
            Samples::F16 => values.extend(pairs().map(|bits| f16::from_bits(bits).to_f32())),
            _ => values.extend(row.as_chunks().0[..width].iter().map(|&bytes| f32::from_ne_bytes(bytes))),
        }
    }
    values
}

/// Fills a plane of halves or floats.
fn write(plane: &mut PlaneMut, values: &[f32]) {
    for (row, values) in plane.bytes.chunks_mut(plane.stride).zip(values.chunks(plane.width as usize)) {
        if plane.samples == Samples::F16 {
            row.as_chunks_mut()
                .0
                .iter_mut()
                .zip(values)
                .for_each(|(to, &from)| *to = f16::from_f32(from).to_ne_bytes());
        } else {
            row.as_chunks_mut().0.iter_mut().zip(values).for_each(|(to, from)| *to = from.to_ne_bytes());
        }
    }
}

/// A mask or vectors: one to three planes of the same size, as the channels of one image.
pub struct Guide {
    values: Vec<f32>,
    size: (u32, u32),
    format: Format,
}

impl Guide {
    pub fn new(planes: &[Plane]) -> Self {
        let size = (planes[0].width, planes[0].height);
        let mut values = vec![0.0; size.0 as usize * size.1 as usize * planes.len()];
        for (channel, plane) in planes.iter().enumerate() {
            values[channel..].iter_mut().step_by(planes.len()).zip(read(plane)).for_each(|(to, from)| *to = from);
        }
        Self { values, size, format: [Format::RF32, Format::RgF32, Format::RgbF32][planes.len() - 1] }
    }

    pub fn image(&self) -> Result<Image<'_>, InputError> {
        Image::new(&self.values, self.size.0, self.size.1, self.format)
    }
}

/// A plane of halves or floats as 16-bit codes in limited range, with room for the codes of its result.
pub struct Coded {
    values: Vec<f32>,
    /// The code of the value 0, and the codes from there to 1.
    zero: f32,
    span: f32,
    source: Vec<u16>,
    result: Vec<u16>,
    size: (u32, u32),
    output_size: (u32, u32),
}

impl Coded {
    /// For the plane of this index in `format`.
    pub fn new(plane: &Plane, output: &PlaneMut, index: usize, format: &PlanarFormat) -> Self {
        let (zero, span) = match (format.channels, index) {
            (Channels::Gray, 1) | (_, 3) => (0.0, 65535.0),
            (Channels::YCbCr, 1 | 2) => (128.0 * 256.0, 224.0 * 256.0),
            _ => (16.0 * 256.0, 219.0 * 256.0),
        };
        let values = read(plane);
        Self {
            source: values.iter().map(|value| (zero + value * span + 0.5) as u16).collect(),
            result: vec![0; output.width as usize * output.height as usize],
            size: (plane.width, plane.height),
            output_size: (output.width, output.height),
            values,
            zero,
            span,
        }
    }

    pub fn images(&mut self) -> Result<(Image<'_>, ImageMut<'_>), InputError> {
        Ok((
            Image::new(&self.source, self.size.0, self.size.1, Format::R16)?,
            ImageMut::new(&mut self.result, self.output_size.0, self.output_size.1, Format::R16)?,
        ))
    }

    /// At the source's size only the edit is added, so its values lose neither precision nor range.
    pub fn finish(mut self, output: &mut PlaneMut, is_enlarged: bool) {
        if is_enlarged {
            self.values = self.result.iter().map(|&code| (f32::from(code) - self.zero) / self.span).collect();
        } else {
            for ((value, &before), &after) in self.values.iter_mut().zip(&self.source).zip(&self.result) {
                *value += (f32::from(after) - f32::from(before)) / self.span;
            }
        }
        write(output, &self.values);
    }
}
