//! What callers rely on besides the numbers.

use std::sync::Arc;
use velatura_cpu::{CpuEngine, CpuWeights, Route};
use velatura_net::check::golden::digest_as_f32;
use velatura_net::{Engine, Field, HEAD_LANES, Network, Precision, Size, Topology, f16, generate};

fn engine(precision: Precision, field: Field) -> CpuEngine {
    let network = Network::from_records(&generate::records(Topology::Small, generate::DEFAULT_SEED));
    CpuEngine::new(Arc::new(CpuWeights::new(&network, precision, Route::best())), field)
}

#[test]
fn the_head_depends_on_neither_the_threads_nor_earlier_frames() {
    let field = Field::for_tests(Size::new(104, 72));
    let lanes = generate::lanes(field, 1);
    let mut head = vec![f16::NAN; field.size().area() * HEAD_LANES];
    for precision in [Precision::Exact, Precision::Fast] {
        let mut engine = engine(precision, field);
        engine.capture(&lanes, &mut head, &mut |_, _| {}).unwrap();
        let expected = digest_as_f32(&head);
        for threads in [1, 3, 16] {
            engine.run(&vec![[f16::NAN, f16::INFINITY, f16::MAX][threads % 3]; lanes.len()], &mut head).unwrap();
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| engine.run(&lanes, &mut head)).unwrap();
            assert_eq!(digest_as_f32(&head), expected, "{precision} on {threads} threads");
        }
    }
}

#[test]
fn buffers_of_the_wrong_size_are_an_error() {
    let mut engine = engine(Precision::Fast, Field::for_tests(Size::new(8, 8)));
    let error = engine.run(&[f16::ZERO; 16], &mut [f16::ZERO; 256]).unwrap_err();
    assert!(error.to_string().contains("8x8 field"), "{error}");
}
