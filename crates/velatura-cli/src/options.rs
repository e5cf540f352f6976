//! The options and messages that several subcommands share.
#![allow(dead_code, reason = "the subcommands that use these are being added")]

use anyhow::Result;
use clap::ValueEnum;
use std::fmt::{self, Display};
use std::path::PathBuf;
use velatura::Model;

/// Wrong usage that the parser cannot see. Returned as an error, it ends the command with status 2.
#[derive(Debug)]
pub struct Usage(pub String);

impl Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

/// What runs the network, and how.
#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Model and device")]
pub struct EngineOptions {
    /// A model directory, container or DLL, or test-large or test-small [default: VELATURA_MODEL, then the imported model]
    #[arg(long, value_name = "MODEL")]
    pub model: Option<PathBuf>,
    /// What runs the network
    #[arg(long, value_enum, default_value_t)]
    pub backend: BackendChoice,
    /// How products are summed; exact gives the same bytes on every back end
    #[arg(long, value_enum, default_value_t)]
    pub precision: PrecisionChoice,
    /// Which GPU, as `velatura doctor` numbers them
    #[arg(long, value_name = "N")]
    pub device: Option<usize>,
}

#[derive(ValueEnum, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BackendChoice {
    #[default]
    Auto,
    Cuda,
    Cpu,
}

#[derive(ValueEnum, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PrecisionChoice {
    #[default]
    Auto,
    Exact,
    Fast,
}

impl EngineOptions {
    /// Loads the chosen model.
    pub fn load_model(&self) -> Result<Model> {
        Ok(self.model.as_ref().map_or_else(Model::default_model, Model::open)?)
    }
}

/// Says on standard error what is in use, with the model's notes.
pub fn announce(model: &Model, backend: impl Display, precision: impl Display) {
    eprintln!("model {}, back end {backend}, precision {precision}", model.name());
    model.notes().iter().for_each(|note| eprintln!("note: {note}"));
}
