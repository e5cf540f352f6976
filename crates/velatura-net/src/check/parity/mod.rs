//! Checking an engine against a fixture, the golden digests or another engine.

pub(crate) mod compare;
pub(crate) mod picture;
pub mod vendor;

use crate::check::fixture::{Fixture, FixtureWriter, Output};
use crate::check::golden::{self, Golden};
use crate::{Boundary, Engine, EngineError, Field, HEAD_LANES, Network, Size, channels, f16};
use compare::{Level, difference, relative_l2, widened};
use sha2::{Digest, Sha256};
use std::collections::HashMap;

/// The relative L2 distance from the exact head that the fast precision keeps within, on the test models.
pub const FAST_BOUND: f64 = 0.15;

/// The outcome of one check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// What was checked.
    pub name: String,
    /// How it differs, if it does.
    pub problem: Option<String>,
}

impl Finding {
    fn new(name: impl ToString, problem: Option<String>) -> Self {
        Self { name: name.to_string(), problem }
    }
}

/// What a run is held to.
#[derive(Clone, Copy)]
pub enum Expected<'a> {
    /// The digests of a test model.
    Golden(Golden),
    /// A fixture's references.
    Fixture(&'a Fixture),
    /// Only itself, from run to run.
    Nothing,
}

/// One input of one network.
pub struct Case {
    /// The network's boundaries in order, with their depths.
    pub boundaries: Vec<(Boundary, usize)>,
    /// The image's size.
    pub image: Size,
    /// The lanes of its field.
    pub lanes: Vec<f16>,
}

type Checked<T> = Result<T, EngineError>;

impl Case {
    /// The lanes of an image of this size, for `network`.
    pub fn new(network: &Network, image: Size, lanes: Vec<f16>) -> Self {
        Self { boundaries: network.boundaries().collect(), image, lanes }
    }

    /// The field that engines must be built for.
    pub fn field(&self) -> Field {
        Field::of_image(self.image)
    }

    /// Runs the capturing schedule against `expected`, then the production one `runs` times against the capturing one.
    pub fn check(
        &self,
        engine: &mut dyn Engine,
        expected: Expected<'_>,
        runs: u32,
        mut dump: Option<FixtureWriter>,
    ) -> Checked<Vec<Finding>> {
        let mut findings = Vec::new();
        let head = self.capture(engine, |boundary, depth, codes| {
            findings.extend(match expected {
                Expected::Golden(golden) => {
                    Some(digest_finding(golden, boundary, format!("{:x}", Sha256::digest(&codes))))
                }
                Expected::Fixture(fixture) => {
                    fixture.codes(boundary)?.map(|expected| self.codes_finding(boundary, depth, codes, &expected))
                }
                Expected::Nothing => None,
            });
            Ok(dump.as_mut().map_or(Ok(()), |dump| dump.boundary(boundary, self.field().at(depth), codes))?)
        })?;
        dump.map(|dump| dump.finish(self, &head)).transpose()?;
        match expected {
            Expected::Golden(golden) => findings.push(digest_finding(golden, "head", golden::digest_as_f32(&head))),
            Expected::Fixture(fixture) => findings.extend(self.final_findings(fixture, &head)?),
            Expected::Nothing => {}
        }
        if runs > 0 {
            findings.push(self.repeat(engine, &head, runs, "the capturing schedule")?);
        }
        Ok(findings)
    }

    /// Holds `fast` to the head of `exact`, and to its own first run. Also returns the relative L2 distance.
    pub fn check_fast(
        &self,
        fast: &mut dyn Engine,
        exact: &mut dyn Engine,
        golden: Golden,
        runs: u32,
    ) -> Checked<(Vec<Finding>, f64)> {
        let (exact, head) = (self.run(exact)?, self.run(fast)?);
        let distance = relative_l2(&widened(&head), &widened(&exact));
        let too_far = format!("relative L2 {distance:.4} from exact, and the bound is {FAST_BOUND}");
        let findings = vec![
            digest_finding(golden, "head", golden::digest_as_f32(&exact)),
            Finding::new("fast head", (distance.is_nan() || distance > FAST_BOUND).then_some(too_far)),
            self.repeat(fast, &head, runs, "the first run")?,
        ];
        Ok((findings, distance))
    }

    /// Puts the reference's own codes in place at every boundary, so that only the blocks at fault differ.
    pub fn bisect(
        &self,
        engine: &mut dyn Engine,
        mut reference: impl FnMut(Boundary) -> Checked<Option<Vec<u8>>> + Send,
    ) -> Checked<Vec<Finding>> {
        let mut findings = Vec::new();
        self.capture(engine, |boundary, depth, codes| {
            if let Some(expected) = reference(boundary)? {
                findings.push(self.codes_finding(boundary, depth, codes, &expected));
                codes.copy_from_slice(&expected);
            }
            Ok(())
        })?;
        Ok(findings)
    }

    /// The codes of every boundary.
    pub fn record(&self, engine: &mut dyn Engine) -> Checked<HashMap<Boundary, Vec<u8>>> {
        let mut recorded = HashMap::new();
        self.capture(engine, |boundary, _, codes| {
            recorded.insert(boundary, codes.to_vec());
            Ok(())
        })?;
        Ok(recorded)
    }

    /// The head from the production schedule.
    pub fn run(&self, engine: &mut dyn Engine) -> Checked<Vec<f16>> {
        let mut head = self.blank_head();
        engine.run(&self.lanes, &mut head)?;
        Ok(head)
    }

    /// How an 8-bit RGBA picture is more than one code from the first frame that `head` gives, if it is.
    pub fn picture_difference(&self, head: &[f16], rgba: &[u8]) -> Option<String> {
        difference(&rgb(levels_of(rgba)), &levels(picture::kept(self, None, head)), self.image.width, 3)
    }

    fn blank_head(&self) -> Vec<f16> {
        vec![f16::NAN; self.field().size().area() * HEAD_LANES]
    }

    /// Captures, and makes sure that the engine shows every boundary, so that none passes by being left out.
    fn capture(
        &self,
        engine: &mut dyn Engine,
        mut visit: impl FnMut(Boundary, usize, &mut [u8]) -> Checked<()> + Send,
    ) -> Checked<Vec<f16>> {
        let (mut head, mut due, mut result) = (self.blank_head(), self.boundaries.iter(), Ok(()));
        engine.capture(&self.lanes, &mut head, &mut |boundary, codes| match due.next() {
            _ if result.is_err() => {}
            Some(&(name, depth))
                if name == boundary && codes.len() == self.field().at(depth).area() * channels(depth) =>
            {
                result = visit(boundary, depth, codes);
            }
            _ => result = Err(format!("the back end showed {boundary} out of turn, or at the wrong size").into()),
        })?;
        result?;
        due.next().map_or(Ok(head), |(boundary, _)| Err(format!("the back end never showed {boundary}").into()))
    }

    fn repeat(&self, engine: &mut dyn Engine, first: &[f16], runs: u32, first_name: &str) -> Checked<Finding> {
        for run in 1..=runs {
            let head = self.run(engine)?;
            if bytemuck::cast_slice::<_, u16>(&head) != bytemuck::cast_slice::<_, u16>(first) {
                let how = self.head_difference(&head, &widened(first)).unwrap_or_else(|| "a NaN's bits differ".into());
                return Ok(Finding::new(
                    "production",
                    Some(format!("run {run} of {runs} against {first_name}: {how}")),
                ));
            }
        }
        Ok(Finding::new("production", None))
    }

    fn codes_finding(&self, boundary: Boundary, depth: usize, found: &[u8], expected: &[u8]) -> Finding {
        Finding::new(boundary, difference(found, expected, self.field().at(depth).width, channels(depth)))
    }

    fn head_difference(&self, head: &[f16], expected: &[f32]) -> Option<String> {
        difference(&widened(head), expected, self.field().size().width, HEAD_LANES)
    }

    fn final_findings(&self, fixture: &Fixture, head: &[f16]) -> Checked<Vec<Finding>> {
        let mut findings = Vec::new();
        if let Some(expected) = &fixture.head {
            findings.push(Finding::new("head", self.head_difference(head, &expected.floats()?)));
        }
        if let Some(output) = &fixture.output {
            let color = fixture.color().map(|color| color.floats()).transpose()?;
            let kept = picture::kept(self, color.as_deref(), head);
            let problem = match output {
                Output::Floats(expected) => difference(&kept, &rgb(expected.floats()?), self.image.width, 3),
                Output::Bytes(expected) => {
                    difference(&levels(kept), &rgb(levels_of(&expected.bytes()?)), self.image.width, 3)
                }
            };
            findings.push(Finding::new("output", problem));
        }
        Ok(findings)
    }
}

fn digest_finding(golden: Golden, name: impl ToString, found: String) -> Finding {
    let expected = golden.digest(&name.to_string()).unwrap_or("none");
    Finding::new(name, (found != expected).then(|| format!("digest {found:.16}, expected {expected:.16}")))
}

fn rgb<T: Copy>(rgba: Vec<T>) -> Vec<T> {
    rgba.as_chunks().0.iter().flat_map(|&[r, g, b, _]| [r, g, b]).collect()
}

fn levels(values: Vec<f32>) -> Vec<Level> {
    values.into_iter().map(picture::to_byte).map(Level).collect()
}

fn levels_of(bytes: &[u8]) -> Vec<Level> {
    bytes.iter().copied().map(Level).collect()
}
