//! Values by name, as hosts of the vendor's runtime set them.

use crate::boundary::{Result, create, free, get, guard, lock, put, refusal, text};
use crate::constants::{VelaturaResult, keyed};
use crate::frame::VelaturaImage;
use std::collections::HashMap;
use std::ffi::c_char;
use std::sync::Mutex;
use velatura::tools::RawImage;

const PREFIX: &str = "DLSSNR.";
const IMAGES: &str = "Color Output MVec ControlMask UI UIAlpha Backbuffer Depth BidirectionalDistortionField";
const SUBRECT: [&str; 4] = ["SubrectBaseX", "SubrectBaseY", "SubrectWidth", "SubrectHeight"];
const NUMBERS: &str = "Width Height Hint.Render.Preset MVecScaleX MVecScaleY Enabled Reset Intensity LocalToneStrength \
    LocalStructureStrength SkinStructureStrength UseAutoMask MaskBlendMode Style UICorrection DepthInverted ScalingRatio";

#[derive(Default)]
pub struct Values {
    numbers: HashMap<String, f64>,
    images: HashMap<String, RawImage>,
}

/// Values by the vendor's keys, such as "DLSSNR.Intensity". They stay until they are set again.
#[derive(Default)]
pub struct VelaturaParameters(pub(crate) Mutex<Values>);

impl Values {
    pub fn number(&self, name: &str) -> Option<f64> {
        self.numbers.get(&format!("{PREFIX}{name}")).copied()
    }

    /// A negative number wraps, as it does in C.
    pub fn unsigned(&self, name: &str) -> Option<u32> {
        self.number(name).map(|number| number as i64 as u32)
    }

    /// The image's sub-rectangle. A width or height of 0 takes all the rest.
    ///
    /// # Safety
    /// The image must be there.
    pub unsafe fn image(&self, name: &str) -> Result<Option<RawImage>> {
        let key = format!("{PREFIX}{name}");
        let Some(&image) = self.images.get(&key) else { return Ok(None) };
        let [x, y, width, height] = SUBRECT.map(|part| self.unsigned(&format!("{name}{part}")).unwrap_or(0));
        let rest = |length: u32, start: u32, all: u32| if length == 0 { all.saturating_sub(start) } else { length };
        // SAFETY: the caller vouches for it.
        let part = unsafe { image.crop([x, y, rest(width, x, image.size.0), rest(height, y, image.size.1)]) };
        part.map(Some).map_err(|error| refusal(format!("{key}: {error}")))
    }
}

pub fn required<T>(name: &str, value: Option<T>) -> Result<T> {
    value.ok_or_else(|| refusal(format!("{PREFIX}{name} is not set")))
}

/// Refuses a key with our prefix that is misspelt, or is for the other kind of value.
fn check(key: &str, is_image: bool) -> Result {
    let Some(name) = key.strip_prefix(PREFIX) else { return Ok(()) };
    let among = |all: &str, name: &str| all.split(' ').any(|known| known == name);
    let in_subrect = SUBRECT.iter().filter_map(|part| name.strip_suffix(part)).any(|image| among(IMAGES, image));
    match (among(IMAGES, name), among(NUMBERS, name) || in_subrect) {
        (true, _) if !is_image => Err(refusal(format!("{key} takes an image, not a number"))),
        (_, true) if is_image => Err(refusal(format!("{key} takes a number, not an image"))),
        (false, false) => Err(refusal(format!("{key} is not a known key: check its spelling"))),
        _ => Ok(()),
    }
}

unsafe fn set(parameters: *mut VelaturaParameters, key: *const c_char, value: f64) -> VelaturaResult {
    keyed(guard(|| {
        // SAFETY: the header's rule for pointers.
        let (parameters, key) = unsafe { (get(parameters, "the parameters")?, text(key, "the key")?) };
        check(key, false)?;
        lock(&parameters.0)?.numbers.insert(key.to_owned(), value);
        Ok(())
    }))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_parameters_allocate(parameters: *mut *mut VelaturaParameters) -> VelaturaResult {
    // SAFETY: the header's rule for pointers.
    keyed(unsafe { create(parameters, || Ok(VelaturaParameters::default())) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_parameters_destroy(parameters: *mut VelaturaParameters) -> VelaturaResult {
    // SAFETY: the header's rule for handles.
    keyed(unsafe { free(parameters) })
}

/// Any of the three types serves for any number. Keys that do not start with "DLSSNR." are kept, and do nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_parameters_set_uint(
    parameters: *mut VelaturaParameters,
    key: *const c_char,
    value: u32,
) -> VelaturaResult {
    // SAFETY: the header's rule for pointers.
    unsafe { set(parameters, key, value.into()) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_parameters_set_int(
    parameters: *mut VelaturaParameters,
    key: *const c_char,
    value: i32,
) -> VelaturaResult {
    // SAFETY: the header's rule for pointers.
    unsafe { set(parameters, key, value.into()) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_parameters_set_float(
    parameters: *mut VelaturaParameters,
    key: *const c_char,
    value: f32,
) -> VelaturaResult {
    // SAFETY: the header's rule for pointers.
    unsafe { set(parameters, key, value.into()) }
}

/// Keeps a copy of `image`, whose pixels must be there whenever a feature is evaluated. Null, or null data, unsets it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_parameters_set_image(
    parameters: *mut VelaturaParameters,
    key: *const c_char,
    image: *const VelaturaImage,
) -> VelaturaResult {
    keyed(guard(|| {
        // SAFETY: the header's rule for pointers.
        let (parameters, key, image) =
            unsafe { (get(parameters, "the parameters")?, text(key, "the key")?, image.as_ref()) };
        check(key, true)?;
        let images = &mut lock(&parameters.0)?.images;
        // A host that ignores a failure must not be left with an older image, which may be gone.
        images.remove(key);
        let image = image.filter(|image| !image.data.is_null()).map(VelaturaImage::raw).transpose()?;
        images.extend(image.map(|image| (key.to_owned(), image)));
        Ok(())
    }))
}

/// Reads back a number that was set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_parameters_get(
    parameters: *const VelaturaParameters,
    key: *const c_char,
    value: *mut f64,
) -> VelaturaResult {
    // SAFETY: the header's rule for pointers.
    keyed(unsafe {
        put(value, || {
            let (values, key) = (lock(&get(parameters, "the parameters")?.0)?, text(key, "the key")?);
            values.numbers.get(key).copied().ok_or_else(|| refusal(format!("{key} is not set to a number")))
        })
    })
}
