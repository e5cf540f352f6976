//! How the tests of every crate tell a GPU that is absent, which skips them, from one that is broken, which fails them.

use crate::driver::{Gpu, GpuInfo};
use crate::error::Error;
use crate::network::{Exactness, Route};
use velatura_net::Precision;
use velatura_net::check::skip::{no_cuda, say_skipped};

/// The first device, if there is one that the kernels are meant for. Otherwise the test says that it was skipped, or
/// fails if `VELATURA_REQUIRE_CUDA` is set.
///
/// # Panics
/// Also if the driver fails.
pub fn device() -> Option<GpuInfo> {
    let first = Gpu::list().and_then(|all| {
        let info = all.into_iter().next().ok_or(Error::NoDevice { index: 0, count: 0 })?;
        Route::choose(&info, Precision::Fast)?;
        Ok(info)
    });
    match first {
        Ok(info) => Some(info),
        Err(absent @ (Error::NoDriver | Error::OldDriver(_) | Error::NoDevice { .. } | Error::OldDevice(..))) => {
            no_cuda(&absent.to_string());
            None
        }
        Err(broken) => panic!("{broken}"),
    }
}

/// The same, if it is of a generation that must be exact.
pub fn exact_device() -> Option<GpuInfo> {
    let info = device()?;
    if Exactness::of(&info) == Exactness::Expected {
        return Some(info);
    }
    say_skipped(&format!("the tensor cores of the {} are not exact", info.name));
    None
}
