//! Where the network runs, and how it sums.

use crate::{Error, InputError};
use std::fmt;
use std::str::FromStr;

/// Where the network runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// CUDA if a device can be used, then a GPU through wgpu, then the CPU.
    #[default]
    Auto,
    /// An NVIDIA GPU. It needs the driver, and no toolkit.
    Cuda,
    /// Any GPU, through Vulkan, Metal or DirectX 12. It needs the cargo feature `wgpu`.
    Wgpu,
    /// Any processor.
    Cpu,
}

/// How the network's products are summed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Precision {
    /// Exact where tensor cores do it, fast elsewhere.
    #[default]
    Auto,
    /// The same bytes on every back end.
    Exact,
    /// Any order of summation: close to exact, and the same from run to run.
    Fast,
}

macro_rules! named {
    ($kind:ident, $what:literal, $($variant:ident $name:literal),+) => {
        impl $kind {
            /// The names that `parse` takes and `to_string` gives.
            pub const NAMES: &[&str] = &[$($name),+];
        }

        impl fmt::Display for $kind {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self { $(Self::$variant => $name),+ })
            }
        }

        impl FromStr for $kind {
            type Err = Error;

            fn from_str(name: &str) -> Result<Self, Error> {
                match name {
                    $($name => Ok(Self::$variant),)+
                    _ => Err(InputError::new(format!("{name:?} is no {}: use {}", $what, Self::NAMES.join(", "))).into()),
                }
            }
        }
    };
}

named!(Backend, "back end", Auto "auto", Cuda "cuda", Wgpu "wgpu", Cpu "cpu");
named!(Precision, "precision", Auto "auto", Exact "exact", Fast "fast");

/// What `Auto` came to.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Selection {
    /// The back end in use; never `Auto`.
    pub backend: Backend,
    /// The precision in use; never `Auto`.
    pub precision: Precision,
    /// The device, in words.
    pub device: String,
    /// One sentence for each device or precision that was passed over, with the reason.
    pub passed_over: Vec<String>,
}
