//! The short help, `velatura completions` and `velatura manual`, all made from the command's own definition.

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

/// The flags that `-h` shows of a subcommand that has many, each with a few words.
pub type CommonFlags = &'static [(&'static str, &'static str)];

/// Moves the examples of a command and its subcommands from the end of their help, where man pages want them, to its start.
pub fn with_examples_first(command: Command) -> Command {
    let command = command.mut_subcommands(with_examples_first);
    match command.get_after_help().filter(|text| text.to_string().starts_with("Example")).cloned() {
        Some(examples) => command.before_help(examples).after_help(None),
        None => command,
    }
}

/// Gives a subcommand a help of one screen: its examples, its usage and its common flags.
pub fn with_short_help(command: Command, usage: &str, common: CommonFlags) -> Command {
    let name = command.get_name();
    let examples = command.get_before_help().cloned().unwrap_or_default().to_string();
    let examples = examples.split("\n\n").next().unwrap_or_default();
    let mut text = format!("{examples}\n\nUsage: velatura {name} {usage}\n\nCommon options:\n");
    for (id, words) in common {
        let flag = command.get_arguments().find(|flag| flag.get_id() == id).expect("a common flag is a flag");
        let short = flag.get_short().map_or(String::new(), |short| format!("-{short}, "));
        let value = match flag.get_value_names() {
            Some([value]) if flag.get_action().takes_values() => format!(" <{value}>"),
            _ => String::new(),
        };
        let spelt = format!("{short}--{}{value}", flag.get_long().unwrap_or_default());
        text += &format!("  {spelt:24}{words}\n");
    }
    text += &format!("\n`velatura {name} --help` has all options.");
    command.override_help(text)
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
