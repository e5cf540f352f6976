//! What a user can turn. Any of it may change between frames.
//!
//! `table.rs` is the one list of controls. It gives both the struct [`Controls`] and a [`Control`] for each of its
//! fields, by which every front reads and writes them.

mod choices;
mod control;
mod declare;
mod serialise;
mod table;
mod value;

pub use choices::{MaskBlend, Noise, OffScreen, Style, Transfer};
pub use control::{Control, Group};
pub use table::{Controls, Grade};
pub use value::{Kind, Value};
