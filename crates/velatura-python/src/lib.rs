//! `velatura._native`, which the package in python/ wraps. Nothing here is a public interface.

mod controls;
mod errors;
mod pixels;
mod renderer;
mod threads;

use errors::raise;
use pyo3::prelude::*;
use std::path::PathBuf;
use threads::DroppedAside;
use velatura::{ModelSource, Variant};

/// A network's weights. Renderers share them.
///
/// `source` is a model directory, a container, a DLL (read as data), "built-in", "built-in-1", "test-large" or
/// "test-small". By default it is the model that VELATURA_MODEL names, or else the imported one, or else "built-in".
/// `variant` is "large" or "small", for a DLL that holds both.
#[pyclass(frozen, module = "velatura")]
struct Model(DroppedAside<velatura::Model>);

#[pymethods]
impl Model {
    #[new]
    #[pyo3(signature = (source=None, *, variant=None))]
    fn new(py: Python, source: Option<PathBuf>, variant: Option<&Bound<PyAny>>) -> PyResult<Self> {
        let variants = [("large", Variant::Large), ("small", Variant::Small)];
        let variant = variant.map(|name| controls::choose("variant", name, &variants)).transpose()?;
        let open =
            || source.map_or_else(|| ModelSource::default_source(variant), |path| ModelSource::open(&path, variant));
        threads::run(py, || open().map(ModelSource::into_model))?.map(DroppedAside::new).map(Self).map_err(raise)
    }

    /// What to call it in messages.
    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    /// What a user should be told about it, one sentence each.
    #[getter]
    fn notes(&self) -> Vec<String> {
        self.0.notes().to_vec()
    }

    fn __repr__(&self) -> String {
        format!("<velatura.Model {}>", self.0.name())
    }
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<Model>()?;
    module.add_class::<renderer::Renderer>()
}
