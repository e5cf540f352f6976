//! Models.

use crate::boundary::{Result, c_text, choose, create, free, text};
use crate::constants::VelaturaStatus;
use std::ffi::{CString, c_char};
use velatura::{Model, ModelSource, Variant};

/// A network's weights. Renderers share them, and keep them alive.
pub struct VelaturaModel {
    pub(crate) model: Model,
    name: CString,
}

pub unsafe fn open(name: *const c_char, variant: Option<Variant>) -> Result<Model> {
    if name.is_null() {
        return Ok(ModelSource::default_source(variant)?.into_model());
    }
    // SAFETY: the header's rule for pointers.
    Ok(ModelSource::open(unsafe { text(name, "the model's name") }?.as_ref(), variant)?.into_model())
}

/// Loads a model directory, a container, a DLL (as data), "built-in", "built-in-1", "test-large" or "test-small".
/// A null `name` is the model that VELATURA_MODEL names, or else the imported one, or else the built-in one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_model_open(
    name: *const c_char,
    variant: u32,
    model: *mut *mut VelaturaModel,
) -> VelaturaStatus {
    // SAFETY: the header's rule for pointers.
    unsafe {
        create(model, || {
            let model = open(name, choose("variant", variant, &[None, Some(Variant::Large), Some(Variant::Small)])?)?;
            Ok(VelaturaModel { name: c_text(model.name()), model })
        })
    }
}

/// What to call it in messages. The text lasts as long as the model, and is empty for null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_model_name(model: *const VelaturaModel) -> *const c_char {
    // SAFETY: the header's rule for pointers.
    unsafe { model.as_ref() }.map_or(c"", |model| &model.name).as_ptr()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_model_free(model: *mut VelaturaModel) {
    // SAFETY: the header's rule for handles.
    unsafe { free(model) };
}
