//! The network against the digests, the directed cases and the fast precision's bounds.

use crate::{ADAPTER, SMALL, adapter, kernels, model, open, say_skipped};
use rayon::prelude::*;
use std::sync::{Arc, OnceLock};
use velatura_cpu::{CpuEngine, CpuWeights};
use velatura_net::check::bound::{Accumulator, Yardstick};
use velatura_net::check::golden::{self, Golden};
use velatura_net::check::stress;
use velatura_net::{Engine, Field, HEAD_LANES, Network, Precision, Size, f16, generate};
use velatura_wgpu::{Adapter, Error, Kernels, Route, Units, WgpuEngine, WgpuWeights, wgpu};

fn engine(kernels: &Kernels, network: &Network, field: Field) -> Result<WgpuEngine, Error> {
    WgpuEngine::new(Arc::new(WgpuWeights::new(kernels, network)?), field)
}

fn oracle(network: &Network, field: Field) -> CpuEngine {
    CpuEngine::new(Arc::new(CpuWeights::new(network, Precision::Exact, velatura_cpu::Route::best())), field)
}

fn head(engine: &mut dyn Engine, field: Field) -> Result<Vec<u16>, String> {
    let mut head = vec![f16::NAN; field.size().area() * HEAD_LANES];
    engine.run(&generate::lanes(field, generate::DEFAULT_SEED), &mut head).map_err(|error| error.to_string())?;
    Ok(head.into_iter().map(f16::to_bits).collect())
}

fn check(kernels: &Kernels, golden: Golden) {
    let missed = golden.mismatches(&mut engine(kernels, &model(golden.topology), golden.field()).unwrap()).unwrap();
    assert_eq!(missed, [""; 0], "{:?} at {}", golden.topology, golden.image);
}

#[test]
fn exact_matches_the_small_model_at_33x33() {
    let Some(kernels) = kernels(Precision::Exact) else { return };
    check(&kernels, golden::ALL[0]);
}

#[test]
#[ignore = "takes 25 minutes on two cores without a GPU"]
fn exact_matches_the_other_digests() {
    // The kernels compile on rayon's threads, so none of those may be waiting for them.
    let Some(kernels) = kernels(Precision::Exact) else { return };
    golden::ALL[1..].par_iter().for_each(|&golden| check(&kernels, golden));
}

#[test]
fn exact_matches_the_cpu_in_every_directed_case() {
    let Some(kernels) = kernels(Precision::Exact) else { return };
    let failure = |case: stress::Case| {
        let expected = case.trace(&mut oracle(&case.network, case.field)).unwrap();
        case.check(&mut engine(&kernels, &case.network, case.field).unwrap(), &expected).err()
    };
    let failures: Vec<_> = stress::cases().filter_map(failure).map(|error| error.to_string()).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn check_fast(kernels: &Kernels) {
    check_sums(kernels, Accumulator::Single);
}

fn check_sums(kernels: &Kernels, accumulator: Accumulator) {
    static YARDSTICK: OnceLock<Yardstick> = OnceLock::new();
    let field = Field::for_tests(Size::new(72, 56));
    let yardstick = YARDSTICK.get_or_init(|| {
        let lanes = generate::lanes(field, generate::DEFAULT_SEED);
        Yardstick::new(SMALL.clone(), field, lanes, &mut oracle(&SMALL, field)).unwrap()
    });
    yardstick.check(&mut engine(kernels, &SMALL, field).unwrap(), accumulator).unwrap();
}

#[test]
fn fast_keeps_its_bounds() {
    kernels(Precision::Fast).iter().for_each(check_fast);
}

/// Only what the adapter lacks is skipped. The work is cut into the thinnest bands.
fn check_route(route: Route, accumulator: Accumulator) {
    let Some(adapter) = adapter() else { return };
    if !adapter.routes(Precision::Fast).contains(&route) {
        return say_skipped(&format!("the adapter lacks the features of the route {route}"));
    }
    check_sums(&Kernels::on(&adapter.open().unwrap().with_grain(1), route).unwrap(), accumulator);
}

#[test]
fn fast_keeps_its_bounds_with_halves() {
    check_route(Route::Halves, Accumulator::Single);
}

#[test]
fn fast_keeps_its_bounds_with_subgroups() {
    check_route(Route::Subgroups, Accumulator::Single);
}

#[test]
fn fast_keeps_its_bounds_with_packed_halves() {
    check_route(Route::PackedHalves, Accumulator::Half);
}

#[test]
fn the_self_test_passes_in_both_precisions_and_finds_no_route_wrong() {
    let Some(adapter) = adapter() else { return };
    for precision in [Precision::Exact, Precision::Fast] {
        let choice = adapter.choose(&adapter.routes(precision)).unwrap();
        println!("{choice:?}");
        assert_eq!(choice.route.precision(), precision);
        assert!(choice.passed_over.iter().all(|why| why.contains("times as long as")), "{choice:?}");
    }
}

#[test]
fn a_route_that_the_device_lacks_is_refused() {
    let Some(gpu) = open(wgpu::Limits::default()) else { return };
    assert_eq!(gpu.routes(Precision::Fast), [Route::Floats]);
    let error = Kernels::on(&gpu, Route::Halves).unwrap_err();
    assert_eq!(error.to_string(), "the device lacks the features of the route halves");
}

#[test]
fn fast_keeps_its_bounds_on_the_matrix_units() {
    let even_emulated = std::env::var_os("VELATURA_REQUIRE_MATRIX_UNITS").is_some();
    let suits =
        |adapter: &&Adapter| adapter.has_matrix_units() || even_emulated && !Units::offered(adapter.inner()).is_empty();
    let Some(adapter) = ADAPTER.as_ref().filter(suits) else {
        assert!(!even_emulated, "no adapter has matrix units");
        return say_skipped("no adapter has matrix units");
    };
    let gpu = adapter.open().unwrap();
    for (index, units) in Units::offered(adapter.inner()).into_iter().enumerate() {
        println!("{units:?}");
        let kernels =
            Kernels::new(&gpu.clone().with_nth_matrix_units(adapter.inner(), index), Precision::Fast).unwrap();
        // Nothing else would tell if the probe began to refuse the driver that its kernels are for.
        let is_nvidia = adapter.inner().get_info().driver == "NVIDIA";
        assert!(!is_nvidia || kernels.know_their_tiles() == (index == 0));
        check_fast(&kernels);
    }
    if adapter.has_matrix_units() {
        // Bands of shifted windows part the strips of the deeper level.
        check_fast(&Kernels::new(&gpu.clone().with_grain(1), Precision::Fast).unwrap());
        check_fast(&Kernels::new(&gpu.with_uncertain_subgroups(), Precision::Fast).unwrap());
    }
}

#[test]
fn small_bindings_split_the_work_and_a_lost_device_is_an_error() {
    // The second case stops at depth 2, whose weights are smaller than a field's tensors.
    let network = stress::cases().nth(1).unwrap().network;
    let limits = wgpu::Limits { max_storage_buffer_binding_size: 512 << 10, ..Default::default() };
    let Some(gpu) = open(limits) else { return };
    let kernels = Kernels::new(&gpu, Precision::Exact).unwrap();
    let field = Field::for_tests(Size::new(1000, 24));
    let mut split = engine(&kernels, &network, field).unwrap();
    assert!(head(&mut split, field).unwrap() == head(&mut oracle(&network, field), field).unwrap());

    let too_wide = engine(&kernels, &network, Field::for_tests(Size::new(4000, 8))).err().unwrap();
    assert!(matches!(too_wide, Error::TooLarge(_)), "{too_wide}");

    gpu.device().destroy();
    assert!(head(&mut split, field).unwrap_err().starts_with("the GPU was lost or failed"));
    assert!(matches!(engine(&kernels, &network, field), Err(Error::Device(_))));
}

#[test]
fn a_device_with_low_limits_is_refused_with_the_reason() {
    let limits = wgpu::Limits { max_compute_invocations_per_workgroup: 64, ..Default::default() };
    let Some(_) = open(wgpu::Limits::default()) else { return };
    let error = ADAPTER.as_ref().unwrap().open_with(limits).unwrap_err().to_string();
    assert!(
        error.starts_with("the device's max_compute_invocations_per_workgroup is 64, and 128 is needed"),
        "{error}"
    );
}

#[test]
fn activations_fit_their_budget_and_4k_fits_the_default_limits() {
    let Some(kernels) = kernels(Precision::Fast) else { return };
    let [full_hd, ultra_hd] =
        [(1920, 1080), (3840, 2160)].map(|(width, height)| Field::of_image(Size::new(width, height)));
    assert!(engine(&kernels, &SMALL, full_hd).unwrap().activation_bytes() <= 300 << 20);
    assert!(engine(&kernels, &SMALL, ultra_hd).unwrap().activation_bytes() <= 1200 << 20);
}
