//! `velatura model`.

use anyhow::Result;
use std::path::PathBuf;
use velatura::Model;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Check a model and describe it
    Info { model: PathBuf },
}

pub fn run(args: Args) -> Result<()> {
    let Action::Info { model } = args.action;
    let model = Model::open(model)?;
    println!("{}: {} blocks", model.name(), model.network().topology.block_count());
    Ok(())
}
