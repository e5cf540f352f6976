//! The `velatura` command. Results go to standard output; progress, notes and errors to standard error.

/// Takes the place of the standard macro in this crate, since that panics when standard error is closed or full.
macro_rules! eprintln {
    ($($argument:tt)*) => {{
        let _ = std::io::Write::write_all(&mut std::io::stderr(), (format!($($argument)*) + "\n").as_bytes());
    }};
}

mod bench;
mod console;
mod doctor;
mod flags;
mod help;
mod interrupt;
mod layer;
mod model;
mod options;
mod parity;
mod reconstruct;
mod render;
mod runner;
mod studio;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use std::ffi::OsString;
use std::process::ExitCode;
use velatura_jobs::ErrorKind;

/// Neural rendering of images and video, on NVIDIA tensor cores or any CPU.
#[derive(Parser)]
#[command(name = "velatura", version, after_long_help = "Exit status: 0 done, 1 failed, 2 wrong usage.")]
#[command(before_help = "Example:\n  velatura render photo.jpg -o out.png")]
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
    /// Run a Vulkan game with the network on its frames (Linux)
    Run(layer::RunArgs),
    /// Install and control the Vulkan layer for games (Linux)
    Layer(layer::Args),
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

fn parse() -> Cli {
    // Windows has no shell that would expand `*.png`. Elsewhere these are the arguments as they came.
    let arguments: Vec<OsString> = wild::args_os().collect();
    let mut command = help::with_examples_first(Cli::command());
    if arguments.iter().any(|argument| argument == "-h") {
        for (name, usage, common) in [
            ("render", "<INPUT>... -o <OUTPUT> [OPTIONS]", render::COMMON_FLAGS),
            ("studio", "[FILE] [OPTIONS]", studio::COMMON_FLAGS),
            ("reconstruct", "<INPUT>... -o <OUTPUT> [OPTIONS]", reconstruct::COMMON_FLAGS),
        ] {
            command = command.mut_subcommand(name, |subcommand| help::with_short_help(subcommand, usage, common));
        }
    }
    Cli::from_arg_matches(&command.get_matches_from(arguments)).unwrap_or_else(|error| error.exit())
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
    let result = match parse().command {
        Command::Render(args) => render::run(&args),
        Command::Studio(args) => studio::run(&args),
        Command::Reconstruct(args) => reconstruct::run(&args),
        Command::Run(args) => layer::run(&args),
        Command::Layer(args) => layer::manage(&args),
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
    // The libraries name no flags, so they are put in here.
    let error = match error.downcast::<velatura::Error>() {
        Ok(error) => velatura_jobs::Error::from(error).into(),
        Err(error) => error,
    };
    eprintln!("error: {}", flags::with_flags(&format!("{error:#}")));
    let job_kind = error.downcast_ref().map(|error: &velatura_jobs::Error| error.kind);
    ExitCode::from(if error.is::<options::Usage>() || job_kind == Some(ErrorKind::Usage) { 2 } else { 1 })
}
