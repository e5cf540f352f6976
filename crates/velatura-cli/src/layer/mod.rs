//! `velatura layer` and `velatura run`: the Vulkan layer, for games on Linux.

use anyhow::Result;
use clap::Subcommand;
use std::ffi::OsString;
use std::path::PathBuf;

#[cfg(target_os = "linux")]
mod linux;

#[derive(clap::Args)]
#[command(after_help = "After `velatura layer install`, give a game in Steam the launch options: VELATURA=1 %command%")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Install the layer for this user. It stays off in every program that is not started with VELATURA=1
    Install(Library),
    /// Remove the installed layer. Its settings stay
    Remove,
    /// Say whether the layer is installed, and what it is doing in each running program
    Status {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Render the frames of the running programs
    On,
    /// Show their own frames
    Off,
    /// Switch between on and off
    Toggle,
    /// Begin or end showing their own frames in the left half
    Split,
    /// Save their next frames, before and after
    Screenshot,
}

#[derive(clap::Args)]
struct Library {
    /// The file libvelatura_layer.so [default: beside this program, or in ../lib]
    #[arg(long, value_name = "FILE")]
    library: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct RunArgs {
    #[command(flatten)]
    library: Library,
    /// Settings and profiles [default: ~/.config/velatura/layer.toml]
    #[arg(long, value_name = "FILE")]
    preset: Option<PathBuf>,
    /// The program, and its own arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

#[cfg(target_os = "linux")]
pub fn manage(args: &Args) -> Result<()> {
    linux::manage(&args.action)
}

#[cfg(target_os = "linux")]
pub fn run(args: &RunArgs) -> Result<()> {
    linux::run(args)
}

#[cfg(not(target_os = "linux"))]
pub use {refuse as manage, refuse as run};

#[cfg(not(target_os = "linux"))]
pub fn refuse<T>(_: &T) -> Result<()> {
    anyhow::bail!("the Vulkan layer is for Linux alone")
}
