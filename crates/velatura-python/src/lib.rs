//! `velatura._native`, which the package in python/ wraps. Nothing here is a public interface.

mod controls;
mod errors;
mod files;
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
struct Model {
    loaded: DroppedAside<velatura::Model>,
    /// Where it came from. A job reads it from there again, to know it by its digest.
    source: Option<PathBuf>,
    variant: Option<Variant>,
}

#[pymethods]
impl Model {
    #[new]
    #[pyo3(signature = (source=None, *, variant=None))]
    fn new(py: Python, source: Option<PathBuf>, variant: Option<&Bound<PyAny>>) -> PyResult<Self> {
        let variants = [("large", Variant::Large), ("small", Variant::Small)];
        let variant = variant.map(|name| controls::choose("variant", name, &variants)).transpose()?;
        let open = || match &source {
            Some(path) => ModelSource::open(path, variant),
            None => ModelSource::default_source(variant),
        };
        let loaded = threads::run(py, || open().map(ModelSource::into_model))?.map_err(raise)?;
        Ok(Self { loaded: DroppedAside::new(loaded), source, variant })
    }

    /// What to call it in messages.
    #[getter]
    fn name(&self) -> &str {
        self.loaded.name()
    }

    /// What a user should be told about it, one sentence each.
    #[getter]
    fn notes(&self) -> Vec<String> {
        self.loaded.notes().to_vec()
    }

    fn __repr__(&self) -> String {
        format!("<velatura.Model {}>", self.loaded.name())
    }
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(files::render_file, module)?)?;
    module.add_class::<Model>()?;
    module.add_class::<renderer::Renderer>()
}
