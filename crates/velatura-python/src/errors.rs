//! The library's errors as the package's exceptions.

use pyo3::{PyErr, import_exception};
use velatura_jobs::ErrorKind;

import_exception!(velatura, Error);
import_exception!(velatura, DeviceError);
import_exception!(velatura, FileError);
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

pub fn raise_job(error: velatura_jobs::Error) -> PyErr {
    let text = error.message;
    match error.kind {
        ErrorKind::Usage => InputError::new_err(text),
        ErrorKind::Model => ModelError::new_err(text),
        ErrorKind::TooLarge => TooLargeError::new_err((text, error.scale)),
        ErrorKind::Unavailable | ErrorKind::MissingProgram => UnavailableError::new_err(text),
        ErrorKind::Device => DeviceError::new_err(text),
        _ => FileError::new_err(text),
    }
}
