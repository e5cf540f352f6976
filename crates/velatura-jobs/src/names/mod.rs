//! The names of files: which are frames of one sequence, what a folder holds, and which are the same file.

pub mod guard;
pub mod listing;
pub mod numbered;
