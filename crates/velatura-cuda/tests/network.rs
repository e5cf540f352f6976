//! The network's kernels on a GPU, against the digests, the reference and the fast precision's bounds.

use std::sync::Arc;
use velatura_cuda::{CudaEngine, CudaWeights, Error, Gpu, Kernels, Route, skip};
use velatura_net::check::bound::{Accumulator, Yardstick};
use velatura_net::check::reference::Reference;
use velatura_net::check::{golden, stress};
use velatura_net::{Engine, Field, HEAD_LANES, Network, Precision, Size, Topology, f16, generate};

/// The kernels, unless the test was skipped for want of a device.
fn kernels(precision: Precision) -> Option<Kernels> {
    let info = if precision == Precision::Exact { skip::exact_device() } else { skip::device() }?;
    Some(Kernels::load(&Gpu::open(info.index).unwrap(), precision).unwrap())
}

fn test_model(topology: Topology) -> Arc<Network> {
    Arc::new(Network::from_records(&generate::records(topology, generate::DEFAULT_SEED)))
}

fn engine(kernels: &Kernels, network: &Network, field: Field) -> CudaEngine {
    CudaEngine::new(Arc::new(CudaWeights::new(kernels, network).unwrap()), field).unwrap()
}

#[test]
fn millions_of_steps_match_the_reference() {
    let Some(kernels) = kernels(Precision::Exact) else { return };
    let verdict = kernels.self_test(1024).unwrap();
    assert!(verdict.is_exact(), "{verdict}");
}

#[test]
fn every_digest_matches() {
    let Some(kernels) = kernels(Precision::Exact) else { return };
    for golden in golden::ALL {
        let mut engine = engine(&kernels, &test_model(golden.topology), golden.field());
        assert_eq!(golden.mismatches(&mut engine).unwrap(), [""; 0], "{:?} at {}", golden.topology, golden.image);
    }
}

#[test]
fn two_hundred_production_runs_give_the_golden_head() {
    let Some(kernels) = kernels(Precision::Exact) else { return };
    for golden in golden::ALL.iter().filter(|golden| golden.topology == Topology::Large && golden.image.width < 3840) {
        let mut engine = engine(&kernels, &test_model(golden.topology), golden.field());
        let lanes = generate::lanes(golden.field(), generate::DEFAULT_SEED);
        let mut heads = [(); 2].map(|()| vec![f16::NAN; golden.field().size().area() * HEAD_LANES]);
        engine.run(&lanes, &mut heads[0]).unwrap();
        assert_eq!(Some(golden::digest_as_f32(&heads[0]).as_str()), golden.digest("head"), "{}", golden.image);
        for run in 1..200 {
            engine.run(&lanes, &mut heads[1]).unwrap();
            let [first, again] = heads.each_ref().map(|head| bytemuck::cast_slice::<_, u8>(head));
            assert!(first == again, "run {run} at {} gave another head", golden.image);
        }
    }
}

#[test]
fn every_directed_case_matches_the_reference() {
    let Some(kernels) = kernels(Precision::Exact) else { return };
    let both = [("small", kernels.clone()), ("large", kernels.without_small_kernels())];
    let mut failures = Vec::new();
    for case in stress::cases() {
        let reference = case.reference().unwrap();
        for (levels, kernels) in &both {
            if let Err(error) = case.check(&mut engine(kernels, &case.network, case.field), &reference) {
                failures.push(format!("with the kernels for {levels} levels: {error}"));
            }
        }
    }
    assert_eq!(failures, [""; 0]);
}

#[test]
fn fast_precision_keeps_its_bounds() {
    let Some(kernels) = kernels(Precision::Fast) else { return };
    let (network, field) = (test_model(Topology::Small), Field::for_tests(Size::new(136, 120)));
    let (lanes, mut exact) = (generate::lanes(field, generate::DEFAULT_SEED), Reference::new(network.clone(), field));
    let yardstick = Yardstick::new(network.clone(), field, lanes, &mut exact).unwrap();
    let is_ampere = Route::choose(kernels.gpu().info(), Precision::Fast).unwrap() == Route::F16Mma;
    let accumulator = if is_ampere { Accumulator::HalfByEights } else { Accumulator::Half };
    for kernels in [kernels.clone(), kernels.without_small_kernels()] {
        yardstick.check(&mut engine(&kernels, &network, field), accumulator).unwrap();
    }
}

#[test]
fn a_field_beyond_the_memory_is_refused_with_its_need() {
    let Some(kernels) = kernels(Precision::Fast) else { return };
    let weights = Arc::new(CudaWeights::new(&kernels, &test_model(Topology::Small)).unwrap());
    let refused = CudaEngine::new(weights, Field::of_image(Size::new(200_000, 200_000)));
    assert!(matches!(refused, Err(Error::OutOfMemory { needed, free }) if needed > free));
}
