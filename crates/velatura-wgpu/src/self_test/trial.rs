//! Runs a route on a network that has every kind of step, and compares it with the CPU.

use super::noise::{self, OnNoise};
use crate::adapter::Adapter;
use crate::frame::{BufferKernels, WgpuPipeline};
use crate::gpu::Gpu;
use crate::network::{Kernels, WgpuEngine, WgpuWeights};
use crate::route::Route;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::time::Duration;
use velatura_cpu::{CpuEngine, CpuWeights};
use velatura_frame::{Controls, CpuPipeline, Format, Frame, Image, ImageMut, Memory, Motion};
use velatura_frame::{Pipeline, Sequence, Shape, Style};
use velatura_net::check::Trace;
use velatura_net::number::{mul, pow2, round};
use velatura_net::{Engine, EngineError, Field, HEAD_LANES, LANES, Network, Precision, Size, f16, generate};

/// The field on which results are compared.
const CHECKED: Size = Size::new(24, 16);
/// The size of the frames that the exact route renders.
const FRAME: Size = Size::new(22, 15);
/// How far a fast block may be from the exact one, in relative L2. Rounding alone gives 0.02 to 0.06.
const MOST_DISTANCE: f64 = 0.1;
/// The fields on which a fast route is timed. The second fills a large GPU, and would take a small one too long.
const TIMED: [Size; 2] = [Size::new(256, 256), Size::new(1024, 768)];
/// A route that takes longer than this on the first field is not timed on the second.
const QUICK: Duration = Duration::from_millis(20);
/// Runs on each field, and how many times as long as the quickest all but one of them may take.
const RUNS: usize = 5;
const STEADY: f64 = 1.15;

/// What a trial showed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// With its time on each field that it was timed on, where that was steady.
    Right {
        seconds: Vec<Option<f64>>,
    },
    Wrong {
        how: String,
    },
}

pub struct Trial {
    network: Network,
    oracle: Arc<CpuWeights>,
}

impl Trial {
    pub fn new() -> Self {
        let network = generate::small_network_without(12..=18);
        let oracle = Arc::new(CpuWeights::new(&network, Precision::Exact, velatura_cpu::Route::best()));
        Self { network, oracle }
    }

    pub fn run(&self, adapter: &Adapter, gpu: &Gpu, route: Route) -> Result<Verdict, EngineError> {
        let weights = Arc::new(WgpuWeights::new(&Kernels::on(gpu, route)?, &self.network)?);
        let mut engine = WgpuEngine::new(weights.clone(), Field::for_tests(CHECKED))?;
        if let Some(how) = self.fault(&mut engine, route.precision())? {
            return Ok(Verdict::Wrong { how });
        }
        if route == Route::Exact {
            let kernels = BufferKernels::new(weights.gpu())?;
            if let Some(how) = self.frame_fault(&mut WgpuPipeline::new(&kernels, weights.clone(), shape()?)?)? {
                return Ok(Verdict::Wrong { how });
            }
        }
        // The exact route has no rival, and software takes long to tell what nobody needs to know.
        let is_timed = route.precision() == Precision::Fast && !adapter.is_software();
        Ok(Verdict::Right { seconds: if is_timed { times(&weights)? } else { Vec::new() } })
    }

    /// The first way in which `engine` is not as its precision promises.
    fn fault(&self, engine: &mut dyn Engine, precision: Precision) -> Result<Option<String>, EngineError> {
        let field = Field::for_tests(CHECKED);
        let mut lanes = generate::lanes(field, generate::DEFAULT_SEED);
        let mut magnitude = noise::USUAL;
        if precision == Precision::Exact {
            spread_over_every_size(&mut lanes);
            magnitude = noise::EVERY_SIZE;
        }
        let trace = |engine: &mut dyn Engine| Trace::of(&mut OnNoise(engine, magnitude), &self.network, field, &lanes);
        let expected = trace(&mut CpuEngine::new(self.oracle.clone(), field))?;
        let found = trace(engine)?;
        Ok(match precision {
            Precision::Exact => found.differences(&expected).into_iter().next(),
            Precision::Fast => {
                let mut distances = found.distances(&expected).into_iter();
                let far = distances.find(|&(_, distance)| distance.is_nan() || distance > MOST_DISTANCE);
                far.map(|(name, distance)| format!("{name} is {distance:.2} from the CPU's in relative L2"))
            }
        })
    }

    /// Exact precision reaches from pixels to pixels, and the frame's divisions and fused products are as much at a
    /// compiler's mercy as the network's sums. So this compares a graded frame, and then one with history.
    fn frame_fault(&self, pipeline: &mut dyn Pipeline) -> Result<Option<String>, EngineError> {
        const BLEND_SCALE: f32 = 0.75;
        let shape = shape()?;
        let engine = CpuEngine::new(self.oracle.clone(), shape.field);
        let mut twin = CpuPipeline::new(shape, Box::new(engine), Memory::default());
        let mut sequence = Sequence::new(shape, BLEND_SCALE);
        let mut controls = Controls::default();
        controls.style = Style::One;
        let (width, height) = (FRAME.width as u32, FRAME.height as u32);
        for (name, stride) in [("first", 7919), ("second", 7927)] {
            let samples: Vec<_> = (0..3 * FRAME.area()).map(|index| (index * stride) as u16).collect();
            let mut frame = Frame::new(Image::new(&samples, width, height, Format::Rgb16)?);
            frame.motion = Some(Motion::still());
            let (job, next) = sequence.next(&frame, &controls, Format::Rgb16)?;
            sequence = next;
            let render = |pipeline: &mut dyn Pipeline| -> Result<Vec<u16>, EngineError> {
                let mut result = vec![0; samples.len()];
                pipeline.render(&job, &mut [ImageMut::new(&mut result, width, height, Format::Rgb16)?])?;
                Ok(result)
            };
            let (found, expected) = (render(pipeline)?, render(&mut twin)?);
            let wrong = found.iter().zip(&expected).filter(|(found, expected)| found != expected).count();
            if wrong > 0 {
                return Ok(Some(format!(
                    "{wrong} of {} samples of the {name} frame differ from the CPU's",
                    found.len()
                )));
            }
        }
        Ok(None)
    }
}

fn shape() -> Result<Shape, EngineError> {
    Ok(Shape::new(FRAME, 1.0, 1)?.with_field(Field::for_tests(FRAME)))
}

/// Scales each pixel by one of 2^-20 to 2^11, to reach subnormals, the norm's floor and saturation. That is where a
/// compiler's liberties show.
fn spread_over_every_size(lanes: &mut [f16]) {
    for (index, pixel) in lanes.chunks_mut(LANES).enumerate() {
        let factor = round(pow2(index as i32 % 32 - 20));
        for lane in pixel {
            *lane = mul(*lane, factor);
        }
    }
}

/// The steady time on each field, after a run that wakes the device.
fn times(weights: &Arc<WgpuWeights>) -> Result<Vec<Option<f64>>, EngineError> {
    let mut seconds = Vec::new();
    for size in TIMED {
        let field = Field::for_tests(size);
        let mut engine = WgpuEngine::new(weights.clone(), field)?;
        let mut head = vec![f16::ZERO; size.area() * HEAD_LANES];
        engine.run(&generate::lanes(field, generate::DEFAULT_SEED), &mut head)?;
        let mut runs = [Duration::ZERO; RUNS];
        for run in &mut runs {
            *run = engine.time()?;
        }
        seconds.push(steady_seconds(runs));
        if runs.iter().all(|&run| run > QUICK) {
            break;
        }
    }
    Ok(seconds)
}

/// The least time, if the runs agree. Beside a game they do not, and tell more of the game than of the route.
fn steady_seconds(mut runs: [Duration; RUNS]) -> Option<f64> {
    runs.sort();
    let [least, .., all_but_one, _] = runs.map(|run| run.as_secs_f64());
    (all_but_one <= STEADY * least).then_some(least)
}

#[cfg(test)]
mod tests {
    use super::*;
    use velatura_net::Op;

    #[test]
    fn a_time_counts_despite_one_slow_run_but_not_two() {
        assert_eq!(steady_seconds([1100, 9000, 1000, 1050, 1020].map(Duration::from_millis)), Some(1.0));
        assert_eq!(steady_seconds([1100, 9000, 1000, 1200, 1020].map(Duration::from_millis)), None);
    }

    #[test]
    fn other_sums_are_not_exact_and_a_block_without_its_skip_is_not_even_fast() {
        let trial = Trial::new();
        let fault = |network: &Network, runs_as, judged_as| {
            let weights = CpuWeights::new(network, runs_as, velatura_cpu::Route::best());
            trial.fault(&mut CpuEngine::new(Arc::new(weights), Field::for_tests(CHECKED)), judged_as).unwrap()
        };
        assert_eq!(fault(&trial.network, Precision::Exact, Precision::Exact), None);
        assert_eq!(fault(&trial.network, Precision::Fast, Precision::Fast), None);
        assert!(fault(&trial.network, Precision::Fast, Precision::Exact).unwrap().starts_with("block-0: "));

        let frame_fault = |precision| {
            let weights = Arc::new(CpuWeights::new(&trial.network, precision, velatura_cpu::Route::best()));
            let engine = CpuEngine::new(weights, Field::for_tests(FRAME));
            trial.frame_fault(&mut CpuPipeline::new(shape().unwrap(), Box::new(engine), Memory::default())).unwrap()
        };
        assert_eq!(frame_fault(Precision::Exact), None);
        assert!(frame_fault(Precision::Fast).unwrap().contains("of the first frame differ"));

        let mut broken = trial.network.clone();
        let Op::Block(block) = &mut broken.steps[3].op else { panic!("block 1 follows the first way down") };
        block.ffn_skip.fill(f16::ZERO);
        assert!(fault(&broken, Precision::Fast, Precision::Fast).unwrap().starts_with("block-1 is "));
    }
}
