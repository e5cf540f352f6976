//! The command, run as a user runs it.

mod bench;
mod doctor;
mod help;
mod model;
mod parity;
mod render;
mod studio;
mod user;
#[cfg(unix)]
mod video;
