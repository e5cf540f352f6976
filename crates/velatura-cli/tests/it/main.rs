//! The command, run as a user runs it.

mod bench;
mod doctor;
mod help;
mod model;
mod parity;
mod reconstruct;
mod render;
mod studio;
mod user;
mod video;
