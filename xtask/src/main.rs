//! Development tasks: `cargo xtask TASK`.

mod chart;
mod kernels;
mod peer;
mod shaders;
mod sources;
mod web;

use clap::Parser;

/// Velatura's development tasks.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Compile the CUDA kernels that velatura-cuda embeds
    Kernels(kernels::Args),
    /// Compile the kernels for matrix units that velatura-wgpu embeds
    Shaders,
    /// Time velatura and opendlss in one run, and print the ratios
    Peer(peer::Args),
    /// Build the studio and the parity page for a browser
    Web(web::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Kernels(args) => kernels::run(&args),
        Task::Shaders => shaders::run(),
        Task::Peer(args) => peer::run(&args),
        Task::Web(args) => web::run(&args),
    }
}
