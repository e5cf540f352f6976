//! The `velatura` command. Results go to standard output; progress, notes and errors to standard error.

mod bench;
mod doctor;
mod help;
mod model;
mod options;
mod parity;
mod reconstruct;
mod render;
mod runner;
mod studio;

use clap::{CommandFactory, Parser, Subcommand};
use std::process::ExitCode;

/// Neural rendering of images and video, on NVIDIA tensor cores or any CPU.
#[derive(Parser)]
#[command(name = "velatura", version, after_help = "Exit status: 0 done, 1 failed, 2 wrong usage.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Render images, folders, sequences and video
    Render(Box<render::Args>),
    /// See the network at work in a window, with live controls
    Studio(Box<studio::Args>),
    /// Denoise and enlarge ray-traced frames
    Reconstruct(Box<reconstruct::Args>),
    /// Inspect, import, generate and export models
    Model(model::Args),
    /// Check that a back end gives the right bits
    Parity(parity::Args),
    /// Measure speed and memory
    Bench(bench::Args),
    /// Show which devices can be used, and what to do about the others
    Doctor(doctor::Args),
    /// Print a script that completes this command in a shell
    Completions(help::Completions),
    /// Print or install the man pages
    Manual(help::Manual),
}

/// Without `XDG_RUNTIME_DIR`, Mesa's search for a Wayland display prints `error:` when wgpu lists the GPUs, although
/// nothing is wrong. This gives the variable its usual value. The directory need not exist.
#[cfg(all(target_os = "linux", feature = "wgpu"))]
fn name_the_runtime_directory() {
    use std::os::unix::fs::MetadataExt;

    let is_named = std::env::var_os("XDG_RUNTIME_DIR").is_some_and(|path| std::path::Path::new(&path).is_absolute());
    if !is_named && let Ok(process) = std::fs::metadata("/proc/self") {
        // SAFETY: `main` calls this first, while there is no other thread to read the environment.
        unsafe { std::env::set_var("XDG_RUNTIME_DIR", format!("/run/user/{}", process.uid())) };
    }
}

fn main() -> ExitCode {
    #[cfg(all(target_os = "linux", feature = "wgpu"))]
    name_the_runtime_directory();
    let result = match Cli::parse().command {
        Command::Render(args) => render::run(&args),
        Command::Studio(args) => studio::run(&args),
        Command::Reconstruct(args) => reconstruct::run(&args),
        Command::Model(args) => model::run(args),
        Command::Parity(args) => parity::run(args),
        Command::Bench(args) => bench::run(args),
        Command::Doctor(args) => doctor::run(args),
        Command::Completions(args) => help::completions(&args, Cli::command()),
        Command::Manual(args) => help::manual(&args, Cli::command()),
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    // A reader such as `head` has seen enough, and needs no message.
    if error.downcast_ref().is_some_and(|error: &std::io::Error| error.kind() == std::io::ErrorKind::BrokenPipe)
        && error.chain().len() == 1
    {
        return ExitCode::FAILURE;
    }
    eprintln!("error: {error:#}");
    ExitCode::from(if error.is::<options::Usage>() { 2 } else { 1 })
}
