//! Keyword arguments as controls, and as what is known about a frame.

use crate::errors::InputError;
use pyo3::conversion::FromPyObjectOwned;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use velatura::{Alpha, Controls, Encoding, MaskBlend, Noise, OffScreen, Style, Transfer};

/// Everything about a call but its images.
#[derive(Default)]
pub struct Options {
    pub controls: Controls,
    pub encoding: Encoding,
    pub alpha: Alpha,
    pub motion_scale: Option<[f32; 2]>,
    pub reset: bool,
    pub index: Option<u64>,
}

/// The option whose name is the value, as Python would print it.
pub fn choose<T: Copy>(name: &str, value: &Bound<PyAny>, options: &[(&str, T)]) -> PyResult<T> {
    let given = value.str()?.to_string();
    options.iter().find(|option| option.0 == given).map(|option| option.1).ok_or_else(|| {
        let names: Vec<_> = options.iter().map(|option| option.0).collect();
        InputError::new_err(format!("{name} is {value:?}: use {}", names.join(", ")))
    })
}

pub fn extract<'py, T: FromPyObjectOwned<'py>>(name: &str, value: &Bound<'py, PyAny>) -> PyResult<T> {
    value.extract::<T>().map_err(|error| {
        let error: PyErr = error.into();
        InputError::new_err(format!("{name} cannot be {value:?}: {}", error.value(value.py())))
    })
}

impl Options {
    pub fn new(keywords: &Bound<PyDict>) -> PyResult<Self> {
        let mut options = Self::default();
        keywords.iter().try_for_each(|(name, value)| options.set(name.extract()?, &value))?;
        Ok(options)
    }

    fn set(&mut self, name: &str, value: &Bound<PyAny>) -> PyResult<()> {
        /// Sets the field that has the keyword's name, if there is one.
        macro_rules! fields {
            ($owner:expr; $($field:ident),+) => {
                $(if name == stringify!($field) {
                    return extract(name, value).map(|value| $owner.$field = value);
                })+
            };
        }
        fields!(self; motion_scale, reset, index);
        let c = &mut self.controls;
        fields!(c; enabled, tone, structure, auto_mask, skin, intensity, color_strength, seed, advance_seed);
        fields!(c; depth_tolerance, ui_correction, gain, paper_white, hdr_exposure, later_tone);
        fields!(c.grade; black, white, temperature, tint, exposure, contrast, zones, gamma, saturation, vibrance);
        macro_rules! choice {
            ($place:expr, $kind:ident: $($word:literal $variant:ident),+) => {
                $place = choose(name, value, &[$(($word, $kind::$variant)),+])?
            };
        }
        match name {
            "style" => choice!(c.style, Style: "0" Zero, "1" One, "2" Two),
            "mask_blend" => choice!(c.mask_blend, MaskBlend: "none" None, "mean" Mean, "min" Min, "max" Max),
            "noise" => choice!(c.noise, Noise: "portable" Portable, "hardware" Hardware),
            "off_screen" => choice!(c.off_screen, OffScreen: "reject" Reject, "clamp" Clamp),
            "transfer" => choice!(c.transfer, Transfer: "guided" Guided, "oklab" Oklab),
            "encoding" => choice!(self.encoding, Encoding: "srgb" Srgb, "linear" Linear, "hdr" Hdr),
            "alpha" => choice!(self.alpha, Alpha: "straight" Straight, "premultiplied" Premultiplied),
            _ => return Err(PyTypeError::new_err(format!("render() got an unexpected keyword argument '{name}'"))),
        }
        Ok(())
    }
}
