//! The command, run as a user runs it.

mod bench;
mod doctor;
mod model;
mod parity;
mod render;
mod user;
#[cfg(unix)]
mod video;
