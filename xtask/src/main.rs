//! Development tasks: `cargo xtask TASK`.

mod peer;

use clap::Parser;

/// Velatura's development tasks.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Time velatura and opendlss in one run, and print the ratios
    Peer(peer::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Peer(args) => peer::run(&args),
    }
}
