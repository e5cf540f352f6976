//! The back end on the best adapter that there is; in CI, that is lavapipe.

mod network;
mod shaders;
mod translations;

use std::sync::{Arc, LazyLock};
use velatura_net::check::skip::say_skipped;
use velatura_net::{Network, Precision, Topology, generate};
use velatura_wgpu::{Adapter, Gpu, Kernels, wgpu};

static ADAPTER: LazyLock<Option<Adapter>> = LazyLock::new(|| Adapter::list().into_iter().next());
static SMALL: LazyLock<Arc<Network>> = LazyLock::new(|| model(Topology::Small));

fn model(topology: Topology) -> Arc<Network> {
    Arc::new(Network::from_records(&generate::records(topology, generate::DEFAULT_SEED)))
}

/// Without an adapter, the test says that it was skipped; in CI, it fails.
fn adapter() -> Option<&'static Adapter> {
    if ADAPTER.is_none() {
        velatura_net::check::skip::no_adapter();
    }
    ADAPTER.as_ref()
}

/// A device with these limits.
fn open(limits: wgpu::Limits) -> Option<Gpu> {
    Some(adapter()?.open_with(limits).unwrap())
}

/// The kernels on a device with WebGPU's default limits, which tests share.
fn kernels(precision: Precision) -> Option<Kernels> {
    static GPU: LazyLock<Option<Gpu>> = LazyLock::new(|| open(wgpu::Limits::default()));
    static EXACT: LazyLock<Kernels> = LazyLock::new(|| Kernels::new(GPU.as_ref().unwrap(), Precision::Exact).unwrap());
    static FAST: LazyLock<Kernels> = LazyLock::new(|| Kernels::new(GPU.as_ref().unwrap(), Precision::Fast).unwrap());
    adapter()?;
    Some(if precision == Precision::Exact { EXACT.clone() } else { FAST.clone() })
}
