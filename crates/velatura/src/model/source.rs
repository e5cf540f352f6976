//! From a name or a path to records, and the order in which the default model is sought.

use super::built_in::BuiltIn;
use super::{Model, ModelError, Variant};
use std::path::Path;
use std::sync::Arc;
use velatura_net::files::vendor::usual_blend_scale;
use velatura_net::files::{self, FileError, Format};
use velatura_net::{Network, Records, Topology, generate};

/// A model as it is stored, for the commands that describe, copy and check one.
pub struct ModelSource {
    /// What to call it in messages.
    pub name: String,
    /// The kind of file that it came from, if it came from one.
    pub format: Option<Format>,
    /// What a user should be told about it.
    pub notes: Vec<String>,
    /// Its bytes.
    pub records: Records,
}

impl ModelSource {
    /// The model of this name, or else the one at this path.
    pub fn open(path_or_name: &Path, variant: Option<Variant>) -> Result<Self, ModelError> {
        let source = match path_or_name.to_str() {
            Some("built-in") => BuiltIn::of_variant(variant).source(),
            Some("built-in-1") => BuiltIn::FIRST.source(),
            Some("test-large") => Self::test(Topology::Large),
            Some("test-small") => Self::test(Topology::Small),
            _ => return Self::read(path_or_name, variant),
        };
        source.matching(variant)
    }

    /// The model that `VELATURA_MODEL` names, or else the imported one, or else the built-in one.
    pub fn default_source(variant: Option<Variant>) -> Result<Self, ModelError> {
        if let Some(named) = std::env::var_os("VELATURA_MODEL").filter(|named| !named.is_empty()) {
            return Self::open(Path::new(&named), variant).map_err(|error| error.with_hint("VELATURA_MODEL names it"));
        }
        match Self::imported_path().filter(|path| path.exists()) {
            Some(path) => Self::read(&path, variant).map_err(|error| {
                error
                    .with_hint("This is the imported model: `velatura model import` replaces it, and `remove` drops it")
            }),
            None => Ok(BuiltIn::of_variant(variant).source()),
        }
    }

    /// The test model that the golden digests are of.
    pub fn test(topology: Topology) -> Self {
        Self {
            name: format!("test-{}", topology.name()),
            format: None,
            notes: vec!["a test model's weights are meaningless; `velatura model import` stores a real one".into()],
            records: generate::records(topology, generate::DEFAULT_SEED),
        }
    }

    fn read(path: &Path, variant: Option<Variant>) -> Result<Self, ModelError> {
        if path.try_exists().is_ok_and(|exists| !exists) {
            let problem = "no such model; give the path of a model directory, container, DLL or safetensors file, \
                or built-in, built-in-1, test-large or test-small";
            return Err(ModelError(FileError::new(path, problem)));
        }
        let (records, format) = files::read(path, variant.map(topology_of)).map_err(ModelError)?;
        Ok(Self::stored(records, format, path))
    }

    /// The model in these files, each of which has a name.
    pub(super) fn picked<'a>(files: impl Iterator<Item = (&'a str, &'a [u8])>) -> Result<Self, ModelError> {
        let (records, format, first) = files::read_picked(files).map_err(ModelError)?;
        let folder = first.parent().filter(|folder| format == Format::Directory && folder.file_name().is_some());
        Ok(Self::stored(records, format, folder.unwrap_or(&first)))
    }

    fn stored(records: Records, format: Format, path: &Path) -> Self {
        let topology = records.topology();
        let name = match &format {
            Format::Imported(origin) => format!("{origin} (imported, {})", topology.name()),
            _ => format!("{} ({})", path.display(), topology.name()),
        };
        let mut notes = Vec::new();
        if !records.iter().any(|(layout, _)| layout.parameter == "blend_scale") {
            let (value, shape) = (usual_blend_scale(topology), topology.name());
            notes.push(format!(
                "the model has no blend_scale record, so {value:.4} is used, as in the vendor's {shape} one"
            ));
        }
        Self { name, format: Some(format), notes, records }
    }

    fn matching(self, variant: Option<Variant>) -> Result<Self, ModelError> {
        match (variant.map(topology_of), self.records.topology()) {
            (Some(wanted), found) if wanted != found => {
                let problem = format!("is a {} model, and has no {} variant", found.name(), wanted.name());
                Err(ModelError(FileError::new(Path::new(&self.name), problem)))
            }
            _ => Ok(self),
        }
    }

    /// The model for rendering, which skips the depths that cannot affect its output.
    pub fn into_model(self) -> Model {
        self.unpack(Network::live_from_records)
    }

    /// The model with every boundary, for checking.
    pub fn into_whole_model(self) -> Model {
        self.unpack(Network::from_records)
    }

    fn unpack(self, load: fn(&Records) -> Network) -> Model {
        let network = Arc::new(load(&self.records));
        Model {
            name: self.name.into(),
            notes: self.notes.into(),
            network,
            #[cfg(not(target_family = "wasm"))]
            prepared: Arc::default(),
        }
    }
}

fn topology_of(variant: Variant) -> Topology {
    match variant {
        Variant::Large => Topology::Large,
        Variant::Small => Topology::Small,
    }
}
