//! A loaded model.

mod built_in;
mod imported;
mod source;

pub use source::ModelSource;

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use velatura_net::Network;
use velatura_net::files::FileError;
use velatura_net::files::vendor::usual_blend_scale;

/// Why a model could not be loaded. The message names the file, the cause and, where there is one, the cure.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct ModelError(FileError);

impl ModelError {
    /// The file or directory at fault.
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    fn with_hint(self, hint: &str) -> Self {
        Self(FileError::new(self.path(), format!("{}. {hint}", self.0.problem)))
    }
}

/// The two shapes that a model can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Variant {
    /// 71 blocks.
    Large,
    /// 31 blocks.
    Small,
}

/// A network's weights, ready for any back end. Clones share them.
#[derive(Clone)]
pub struct Model {
    name: Arc<str>,
    notes: Arc<[String]>,
    network: Arc<Network>,
    #[cfg(not(target_family = "wasm"))]
    pub(crate) prepared: Arc<crate::target::Prepared>,
}

impl Model {
    /// Loads a model directory, a container, a DLL, packed safetensors, `built-in` or `built-in-1`, or generates
    /// `test-large` or `test-small`.
    ///
    /// A DLL is read as data, and never loaded as code. Where it holds both variants, this is the large one.
    pub fn open(path_or_name: impl AsRef<Path>) -> Result<Self, ModelError> {
        ModelSource::open(path_or_name.as_ref(), None).map(ModelSource::into_model)
    }

    /// Like [`Self::open`], and chooses among the models of a DLL. It fails where there is no such variant.
    ///
    /// The small variant of `built-in` is `built-in-1`.
    pub fn open_variant(path_or_name: impl AsRef<Path>, variant: Variant) -> Result<Self, ModelError> {
        ModelSource::open(path_or_name.as_ref(), Some(variant)).map(ModelSource::into_model)
    }

    /// Loads a model from files in memory, each with its name: one file of any kind, or all of a model directory.
    ///
    /// A directory's files are named by their paths, or by their last parts alone. Nothing is read from a disk, so
    /// this also works in a browser. Where a DLL holds both variants, this is the large one.
    pub fn from_files<N: AsRef<str>, B: AsRef<[u8]>>(files: &[(N, B)]) -> Result<Self, ModelError> {
        let files = files.iter().map(|(name, bytes)| (name.as_ref(), bytes.as_ref()));
        ModelSource::picked(files).map(ModelSource::into_model)
    }

    /// Loads the model that `VELATURA_MODEL` names, or else the imported one, or else the built-in one.
    pub fn default_model() -> Result<Self, ModelError> {
        ModelSource::default_source(None).map(ModelSource::into_model)
    }

    /// What to call the model in messages.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What a user should be told about this model, one sentence each.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The largest weight that history can get.
    pub fn blend_scale(&self) -> f32 {
        self.network.blend_scale.unwrap_or(usual_blend_scale(self.network.topology)).into()
    }

    #[doc(hidden)]
    pub fn network(&self) -> Arc<Network> {
        Arc::clone(&self.network)
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model").field("name", &self.name).finish_non_exhaustive()
    }
}
