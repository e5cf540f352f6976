//! A loaded model, and the names that stand for one.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use velatura_net::{Network, Topology, generate};

/// Why a model could not be loaded.
#[derive(Debug, thiserror::Error)]
#[error("{}: no such model; use test-large or test-small", .0.display())]
pub struct ModelError(PathBuf);

/// A network's weights, ready for any back end. Clones share them.
#[derive(Clone)]
pub struct Model {
    name: Arc<str>,
    notes: Arc<[String]>,
    network: Arc<Network>,
}

impl Model {
    /// Loads `test-large` or `test-small`.
    pub fn open(path_or_name: impl AsRef<Path>) -> Result<Self, ModelError> {
        let path = path_or_name.as_ref();
        let named = |topology: &Topology| path == Path::new(&format!("test-{}", topology.name()));
        let topology = Topology::ALL.into_iter().find(named).ok_or_else(|| ModelError(path.into()))?;
        let network = Network::from_records(&generate::records(topology, generate::DEFAULT_SEED));
        Ok(Self {
            name: path.to_string_lossy().into(),
            notes: ["the weights of a test model are meaningless".to_owned()].into(),
            network: Arc::new(network.without_dead_depths()),
        })
    }

    /// Loads the model to use when none is named.
    pub fn default_model() -> Result<Self, ModelError> {
        Self::open("test-small")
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
        self.network.blend_scale.map_or(0.75, f32::from)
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
