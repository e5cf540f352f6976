//! A test model against its golden digests, boundary by boundary, and then whole frames.

mod frames;

use anyhow::{Context, Result};
use std::sync::Arc;
use velatura_net::check::golden::{self, Golden};
use velatura_net::{HEAD_LANES, Network, Precision, f16, generate};
use velatura_wgpu::{Adapter, Gpu, Kernels, WgpuEngine, WgpuWeights};

/// The outcome of one check.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// One of [`checks`].
    pub name: String,
    /// Whether `found` is as expected.
    pub passed: bool,
    /// A digest, or a measure.
    pub found: String,
    /// What it should be.
    pub expected: String,
}

impl Verdict {
    fn of_digest(name: &str, found: String, expected: &str) -> Self {
        Self { name: name.into(), passed: found == expected, found, expected: expected.into() }
    }
}

/// What a set of digests is called.
pub fn name(golden: &Golden) -> String {
    format!("{}-{}", golden.topology.name(), golden.image)
}

/// The set of digests of this name.
pub fn find(case: &str) -> Result<Golden> {
    let known = || golden::ALL.each_ref().map(name).join(", ");
    golden::ALL
        .into_iter()
        .find(|it| name(it) == case)
        .with_context(|| format!("there is no such case: use {}", known()))
}

/// The names of the verdicts that [`run`] gives.
pub fn checks(golden: &Golden) -> impl Iterator<Item = &'static str> {
    golden.names().chain([frames::EXACT, frames::FAST])
}

/// Opens the adapter, and tells each verdict as it comes.
pub async fn run(adapter: &Adapter, golden: Golden, mut tell: impl FnMut(Verdict) + Send) -> Result<()> {
    let gpu = adapter.open_async().await?;
    network(&gpu, golden, &mut tell).await?;
    frames::check(adapter, &gpu, tell).await?;
    // A page may run many cases, and its collector knows nothing of the device's memory.
    gpu.device().destroy();
    Ok(())
}

async fn network(gpu: &Gpu, golden: Golden, mut tell: impl FnMut(Verdict) + Send) -> Result<()> {
    let mut judge = |name: &str, found| tell(Verdict::of_digest(name, found, golden.digest(name).unwrap_or_default()));
    let kernels = Kernels::new(gpu, Precision::Exact)?;
    gpu.answered().await?;
    let weights = {
        let records = generate::records(golden.topology, generate::DEFAULT_SEED);
        judge("records", records.digest());
        WgpuWeights::new(&kernels, &Network::from_records(&records))?
    };
    let mut engine = WgpuEngine::new(Arc::new(weights), golden.field())?;
    gpu.answered().await?;
    let lanes = generate::lanes(golden.field(), generate::DEFAULT_SEED);
    judge("lanes", golden::digest_as_f32(&lanes));
    let mut head = vec![f16::NAN; golden.field().size().area() * HEAD_LANES];
    let mut probe = |boundary: velatura_net::Boundary, codes: &mut [u8]| {
        judge(&boundary.to_string(), golden::digest_codes(codes));
    };
    engine.capture_async(&lanes, &mut head, &mut probe).await?;
    judge("head", golden::digest_as_f32(&head));
    Ok(())
}
