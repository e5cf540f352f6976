//! Pixels that a Python object lends: as a NumPy array on the host, or through DLPack on a CUDA device.

use crate::errors::InputError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use velatura::Format::{self, *};
use velatura::tools::RawImage;

/// DLPack's `DLTensor`, with which its `DLManagedTensor` starts.
#[repr(C)]
struct Tensor {
    data: usize,
    device: [i32; 2],
    dimensions: i32,
    kind: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    /// In samples. Null means that there are no gaps.
    strides: *const i64,
    byte_offset: u64,
}

const CUDA: i32 = 2;
const UNSIGNED: u8 = 1;
const FLOAT: u8 = 2;

/// An array of height, width and channels.
struct Layout {
    address: usize,
    shape: [i64; 3],
    /// In bytes.
    strides: [i64; 3],
    /// DLPack's kind of number, and its bytes.
    sample: (u8, i64),
    on_cuda: bool,
}

/// An image, and what keeps its memory alive. NumPy resizes no array that has another reference. A capsule
/// that is never renamed frees its tensor when it is dropped.
pub struct Pixels<'py> {
    pub raw: RawImage,
    _lender: Bound<'py, PyAny>,
}

impl<'py> Pixels<'py> {
    pub fn new(name: &str, object: Bound<'py, PyAny>) -> PyResult<Self> {
        let layout = match object.cast::<PyCapsule>() {
            Ok(capsule) => of_tensor(capsule)?,
            Err(_) => of_array(&object, name == "out")?,
        };
        let raw = layout.and_then(Layout::raw).map_err(|cause| InputError::new_err(format!("{name} {cause}")))?;
        Ok(Self { raw, _lender: object })
    }
}

/// Height, width and channels from two or three numbers.
fn three(numbers: impl Iterator<Item = i64>, last: i64) -> Result<[i64; 3], &'static str> {
    match *numbers.collect::<Vec<_>>() {
        [down, across] => Ok([down, across, last]),
        [down, across, channels] => Ok([down, across, channels]),
        _ => Err("must have the shape (height, width, channels) or (height, width)"),
    }
}

/// The buffer protocol would serve too, but is not in the stable ABI of Python 3.10.
fn of_array(array: &Bound<PyAny>, written: bool) -> PyResult<Result<Layout, &'static str>> {
    let (address, is_read_only): (usize, bool) = array.getattr("__array_interface__")?.get_item("data")?.extract()?;
    let shape: Vec<i64> = array.getattr("shape")?.extract()?;
    let strides: Vec<i64> = array.getattr("strides")?.extract()?;
    let sample = array.getattr("dtype")?;
    let kind = match (sample.getattr("kind")?.extract()?, sample.getattr("isnative")?.extract()?) {
        ('u', true) => UNSIGNED,
        ('f', true) => FLOAT,
        _ => 0,
    };
    let sample = (kind, sample.getattr("itemsize")?.extract()?);
    let layout = || {
        if written && is_read_only {
            return Err("is read-only");
        }
        let (shape, strides) = (three(shape.into_iter(), 1)?, three(strides.into_iter(), 0)?);
        Ok(Layout { address, shape, strides, sample, on_cuda: false })
    };
    Ok(layout())
}

fn of_tensor(capsule: &Bound<PyCapsule>) -> PyResult<Result<Layout, &'static str>> {
    // SAFETY: a capsule of this name holds a `DLManagedTensor` for as long as it lives.
    let tensor = unsafe { capsule.pointer_checked(Some(c"dltensor"))?.cast::<Tensor>().as_ref() };
    // SAFETY: its shape, and its strides unless they are null, have a number for each dimension.
    let numbers =
        |first: *const i64| (0..tensor.dimensions as usize).map(move |axis| unsafe { first.add(axis).read() });
    let layout = || {
        let (shape, bytes) = (three(numbers(tensor.shape), 1)?, i64::from(tensor.bits / 8));
        let strides = if tensor.strides.is_null() {
            [shape[1] * shape[2], shape[2], 1]
        } else {
            three(numbers(tensor.strides), 0)?
        };
        if tensor.device[0] != CUDA || tensor.lanes != 1 {
            return Err("is not an ordinary CUDA array");
        }
        let (address, strides) = (tensor.data + tensor.byte_offset as usize, strides.map(|stride| stride * bytes));
        Ok(Layout { address, shape, strides, sample: (tensor.kind, bytes), on_cuda: true })
    };
    Ok(layout())
}

impl Layout {
    fn format(&self) -> Result<Format, &'static str> {
        let by_channels = match self.sample {
            (UNSIGNED, 1) => [Some(R8), None, Some(Rgb8), Some(Rgba8)],
            (UNSIGNED, 2) => [Some(R16), None, Some(Rgb16), Some(Rgba16)],
            (FLOAT, 2) => [RF16, RgF16, RgbF16, RgbaF16].map(Some),
            (FLOAT, 4) => [RF32, RgF32, RgbF32, RgbaF32].map(Some),
            _ => return Err("must hold uint8, uint16, float16 or float32"),
        };
        let format = by_channels.get((self.shape[2] as usize).wrapping_sub(1)).copied().flatten();
        format.ok_or("must end in 1, 3 or 4 channels, or 2 of floats: put channels last, as permute(1, 2, 0) does")
    }

    fn raw(self) -> Result<RawImage, &'static str> {
        let (format, [height, width, channels], bytes) = (self.format()?, self.shape, self.sample.1);
        let side = |length| u32::try_from(length).ok().filter(|&side| side > 0).ok_or("is empty, or far too large");
        let size = (side(width)?, side(height)?);
        // The stride of an axis of one means nothing.
        let stride = if height == 1 { width * channels * bytes } else { self.strides[0] };
        let packed = (width == 1 || self.strides[1] == channels * bytes) && (channels == 1 || self.strides[2] == bytes);
        if !packed || stride < width * channels * bytes {
            return Err("must have each row's samples side by side, and its rows in order: make it contiguous");
        }
        Ok(RawImage { address: self.address, size, format, stride: stride as usize, on_cuda: self.on_cuda })
    }
}
