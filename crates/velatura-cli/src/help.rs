//! `velatura completions` and `velatura manual`, both made from the command's own definition.

use anyhow::{Context, Result};
use clap::Command;
use clap_complete::Shell;
use clap_mangen::Man;
use std::io::Write;
use std::path::{Path, PathBuf};
use velatura_media::Staged;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  velatura completions bash > ~/.local/share/bash-completion/completions/velatura
  velatura completions zsh > ~/.zfunc/_velatura
  velatura completions fish > ~/.config/fish/completions/velatura.fish
  velatura completions powershell >> $PROFILE")]
pub struct Completions {
    /// The shell that will read the script
    shell: Shell,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  velatura manual -o ~/.local/share/man/man1")]
pub struct Manual {
    /// Write a page for each subcommand too, into this folder [default: print the main page]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

pub fn completions(args: &Completions, mut command: Command) -> Result<()> {
    // The generator would panic at a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "velatura", &mut script);
    Ok(std::io::stdout().write_all(&script)?)
}

pub fn manual(args: &Manual, command: Command) -> Result<()> {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    match &args.output {
        Some(folder) => write_pages(&command, folder),
        None => Ok(std::io::stdout().write_all(&page(&command)?.1)?),
    }
}

/// A page's file name and its text.
fn page(command: &Command) -> Result<(String, Vec<u8>)> {
    let page = Man::new(command.clone()).source(concat!("velatura ", env!("CARGO_PKG_VERSION")));
    let mut text = Vec::new();
    page.render(&mut text).context("the page cannot be made")?;
    Ok((page.get_filename(), text))
}

fn write_pages(command: &Command, folder: &Path) -> Result<()> {
    let (name, text) = page(command)?;
    Staged::new(&folder.join(name), true)?.write(&text)?;
    command.get_subcommands().filter(|inner| !inner.is_hide_set()).try_for_each(|inner| write_pages(inner, folder))
}
