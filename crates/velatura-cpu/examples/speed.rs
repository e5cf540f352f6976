//! Times the network on each route: `speed [large|small] [WIDTHxHEIGHT] [exact|fast|ROUTE]...`.
//!
//! Each figure is the best of three runs. Rates come from CPU time over the number of threads, which other programs
//! disturb less than wall time. `RAYON_NUM_THREADS` sets the threads.

use cpu_time::ProcessTime;
use std::sync::Arc;
use std::time::Instant;

use velatura_cpu::{CpuEngine, CpuWeights, Route};
use velatura_net::check::golden::{Golden, digest_as_f32};
use velatura_net::{Engine, EngineError, Field, HEAD_LANES, Network, Precision, Size, Topology, f16, generate};

const RUNS: usize = 3;

fn main() -> Result<(), EngineError> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let said = |word: &str| words.iter().any(|said| said == word);
    let size =
        |word: &String| word.split_once('x').and_then(|(w, h)| Some(Size::new(w.parse().ok()?, h.parse().ok()?)));
    let image = words.iter().find_map(size).unwrap_or(Size::new(333, 517));
    let topology = if said("small") { Topology::Small } else { Topology::Large };
    let network = Network::from_records(&generate::records(topology, generate::DEFAULT_SEED));
    let field = Field::of_image(image);
    let lanes = generate::lanes(field, generate::DEFAULT_SEED);
    let mut head = vec![f16::ZERO; field.size().area() * HEAD_LANES];
    for route in chosen(Route::available(), said) {
        for precision in chosen(vec![Precision::Exact, Precision::Fast], said) {
            let mut engine = CpuEngine::new(Arc::new(CpuWeights::new(&network, precision, route)), field);
            let (mut best, mut wall, mut peak) = (f64::INFINITY, f64::INFINITY, 0f64);
            for _ in 0..RUNS {
                peak = peak.max(route.peak_flops());
                let (start, used) = (Instant::now(), ProcessTime::now());
                engine.run(&lanes, &mut head)?;
                best = best.min(used.elapsed().as_secs_f64() / rayon::current_num_threads() as f64);
                wall = wall.min(start.elapsed().as_secs_f64());
            }
            let golden = Golden::find(topology, image).filter(|_| precision == Precision::Exact);
            if golden.is_some_and(|golden| golden.digest("head") != Some(&digest_as_f32(&head))) {
                return Err(format!("{route} does not give the golden head").into());
            }
            let rate = network.flops(field) / best;
            let (gflops, share, peak) = (rate / 1e9, 100.0 * rate / peak, peak / 1e9);
            println!(
                "{route:11} {precision}: {best:.3} s ({wall:.3} s wall), {gflops:.0} GFLOP/s, {share:.0}% of a peak of {peak:.0}"
            );
        }
    }
    Ok(())
}

/// Those of `all` that were named, or all of them if none was.
fn chosen<T: Copy + ToString>(all: Vec<T>, said: impl Fn(&str) -> bool) -> Vec<T> {
    let named: Vec<T> = all.iter().copied().filter(|item| said(&item.to_string())).collect();
    if named.is_empty() { all } else { named }
}
