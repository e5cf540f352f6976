//! `velatura model`: describe, import, generate and export models.

use crate::options::{self, VariantChoice};
use crate::say;
use anyhow::{Context, Result};
use serde_json::json;
use std::path::{Path, PathBuf};
use velatura::ModelSource;
use velatura_net::check::golden;
use velatura_net::files::vendor::Identity;
use velatura_net::files::{self, Format};
use velatura_net::{Records, generate};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Check a model and describe it
    Info {
        #[command(flatten)]
        choice: Choice,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Keep a copy of a model in your data directory, as the default
    Import {
        /// A model directory, a container, packed safetensors, or your own nvngx_dlssnr.dll
        file: PathBuf,
        /// Which model of a DLL that holds both [default: large]
        #[arg(long, value_enum)]
        variant: Option<VariantChoice>,
    },
    /// Delete the imported copy
    Remove,
    /// Write a test model, whose weights are meaningless, as a model directory
    Generate {
        #[arg(value_enum)]
        variant: VariantChoice,
        /// A new or empty directory
        #[arg(short, long, value_name = "DIR")]
        output: PathBuf,
        /// The golden digests are those of the default seed
        #[arg(long, default_value_t = generate::DEFAULT_SEED)]
        seed: u64,
    },
    /// Write any model as a model directory
    Export {
        #[command(flatten)]
        choice: Choice,
        /// A new or empty directory
        #[arg(short, long, value_name = "DIR")]
        output: PathBuf,
    },
}

#[derive(clap::Args)]
struct Choice {
    #[arg(help = options::MODEL_HELP)]
    model: Option<PathBuf>,
    /// Which model of a DLL that holds both [default: large]
    #[arg(long, value_enum)]
    variant: Option<VariantChoice>,
}

impl Choice {
    fn open(&self) -> Result<ModelSource> {
        options::open_model(self.model.as_deref(), self.variant)
    }
}

pub fn run(args: Args) -> Result<()> {
    match args.action {
        Action::Info { choice, json } => info(choice.open()?, json),
        Action::Import { file, variant } => import(&file, variant),
        Action::Remove => remove(),
        Action::Generate { variant, output, seed } => export(&generate::records(variant.topology(), seed), &output),
        Action::Export { choice, output } => export(&choice.open()?.records, &output),
    }
}

fn info(source: ModelSource, as_json: bool) -> Result<()> {
    let (topology, digest) = (source.records.topology(), source.records.digest());
    let format = source.format.as_ref().map_or("built in".into(), Format::to_string);
    let records = source.records.iter().count();
    let bytes: usize = source.records.iter().map(|(_, bytes)| bytes.len()).sum();
    let is_test = golden::is_test_model(&digest);
    let identity = Identity::of(&source.records);
    let model = source.into_model();
    let deepest = model.network().steps.iter().map(|step| step.depth).max().unwrap_or(0);
    if as_json {
        let info = json!({
            "name": model.name(), "format": format, "variant": topology.name(), "blocks": topology.block_count(),
            "records": records, "bytes": bytes, "sha256": digest, "test_model": is_test,
            "vendor_model": identity == Identity::Vendor(topology), "weights": identity.to_string(),
            "deepest_live_depth": deepest, "blend_scale": model.blend_scale(), "notes": model.notes(),
        });
        return say!("{info:#}");
    }
    say!("model        {}", model.name())?;
    say!("format       {format}")?;
    say!("variant      {}, {} blocks", topology.name(), topology.block_count())?;
    say!("records      {records}, {bytes} bytes")?;
    say!("sha256       {digest}{}", if is_test { " (a test model)" } else { "" })?;
    say!("weights      {identity}")?;
    say!("live depths  0 to {deepest}")?;
    say!("blend scale  {:.4}", model.blend_scale())?;
    model.notes().iter().try_for_each(|note| say!("note         {note}"))
}

fn imported_path() -> Result<PathBuf> {
    ModelSource::imported_path().context("there is no data directory to keep a model in; set XDG_DATA_HOME")
}

fn import(file: &Path, variant: Option<VariantChoice>) -> Result<()> {
    let (source, path) = (options::open_model(Some(file), variant)?, imported_path()?);
    let origin = file.file_name().unwrap_or(file.as_os_str()).to_string_lossy();
    // Ctrl-C lets the copy finish, so that no part of one is left.
    crate::interrupt::watch();
    remove_leftovers(&path);
    files::imported::write(&source.records, &origin, &path)?;
    eprintln!("imported {} to {}", source.name, path.display());
    eprintln!("the weights are {}", Identity::of(&source.records));
    source.notes.iter().for_each(|note| eprintln!("note: {note}"));
    if variant.is_none() && matches!(&source.format, Some(Format::Dll(held)) if held.len() > 1) {
        eprintln!("note: the DLL holds a small model too, which `--variant small` imports");
    }
    if std::env::var_os("VELATURA_MODEL").is_some_and(|named| !named.is_empty()) {
        eprintln!("note: VELATURA_MODEL is set, and comes before the imported model");
    }
    Ok(())
}

/// Removes the temporary files of imports that were killed.
fn remove_leftovers(imported: &Path) {
    let Some(Ok(entries)) = imported.parent().map(Path::read_dir) else { return };
    for entry in entries.flatten().filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b".tmp")) {
        // One that cannot be removed is no reason to fail.
        let _ = std::fs::remove_file(entry.path());
    }
}

fn remove() -> Result<()> {
    let path = imported_path()?;
    remove_leftovers(&path);
    match std::fs::remove_file(&path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => eprintln!("no model is imported"),
        result => {
            result.with_context(|| path.display().to_string())?;
            eprintln!("removed {}", path.display());
        }
    }
    Ok(())
}

fn export(records: &Records, directory: &Path) -> Result<()> {
    files::directory::write(records, directory)?;
    eprintln!("wrote a {} model to {}", records.topology().name(), directory.display());
    Ok(())
}
