//! Keyword arguments as controls, and as what is known about a frame.

use crate::errors::InputError;
use pyo3::conversion::FromPyObjectOwned;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use velatura::control::{Control, Kind, Value};
use velatura::tools::Named;
use velatura::{Alpha, Controls, Encoding};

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

fn choose_variant<T: Named>(name: &str, value: &Bound<PyAny>) -> PyResult<T> {
    let options: Vec<_> = T::ALL.iter().map(|&variant| (variant.word(), variant)).collect();
    choose(name, value, &options)
}

/// Sets a control from a Python object.
pub fn set_control(controls: &mut Controls, control: &Control, object: &Bound<PyAny>) -> PyResult<()> {
    let name = control.name;
    let refused = |error: velatura::InputError| InputError::new_err(error.to_string());
    let value = match control.kind {
        Kind::Switch => Value::Switch(extract(name, object)?),
        Kind::Whole { .. } if !object.is_instance_of::<PyString>() => Value::Whole(extract(name, object)?),
        Kind::Number => Value::Number(extract(name, object)?),
        // Anything that has items will do, such as an array.
        Kind::Numbers { .. } => {
            let items = object.try_iter().and_then(Iterator::collect::<PyResult<Vec<_>>>);
            let items =
                items.map_err(|_| InputError::new_err(format!("{name} cannot be {object:?}: give a sequence")))?;
            Value::Numbers(items.iter().map(|item| extract(name, item)).collect::<PyResult<_>>()?)
        }
        _ => control.parse(&object.str()?.to_string()).map_err(refused)?,
    };
    control.set(controls, &value).map_err(refused)
}

impl Options {
    pub fn new(keywords: &Bound<PyDict>) -> PyResult<Self> {
        let mut options = Self::default();
        keywords.iter().try_for_each(|(name, value)| options.set(name.extract()?, &value))?;
        Ok(options)
    }

    fn set(&mut self, name: &str, value: &Bound<PyAny>) -> PyResult<()> {
        match name {
            "encoding" => self.encoding = choose_variant(name, value)?,
            "alpha" => self.alpha = choose_variant(name, value)?,
            "motion_scale" => self.motion_scale = extract(name, value)?,
            "reset" => self.reset = extract(name, value)?,
            "index" => self.index = extract(name, value)?,
            _ => {
                let unknown = |_| PyTypeError::new_err(format!("render() got an unexpected keyword argument '{name}'"));
                set_control(&mut self.controls, Control::named(name).map_err(unknown)?, value)?;
            }
        }
        Ok(())
    }
}
