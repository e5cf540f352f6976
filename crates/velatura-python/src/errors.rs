//! The library's errors as the package's exceptions.

use pyo3::{PyErr, import_exception};

import_exception!(velatura, Error);
import_exception!(velatura, DeviceError);
import_exception!(velatura, InputError);
import_exception!(velatura, ModelError);
import_exception!(velatura, TooLargeError);
import_exception!(velatura, UnavailableError);

pub fn raise(error: impl Into<velatura::Error>) -> PyErr {
    let error = error.into();
    let text = error.to_string();
    match error {
        velatura::Error::Model(_) => ModelError::new_err(text),
        velatura::Error::Input(_) => InputError::new_err(text),
        velatura::Error::TooLarge { scale, .. } => TooLargeError::new_err((text, scale)),
        velatura::Error::Unavailable(_) => UnavailableError::new_err(text),
        velatura::Error::Device(_) => DeviceError::new_err(text),
        _ => Error::new_err(text),
    }
}
