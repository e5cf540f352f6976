//! The checks themselves, on a cheap engine whose faults are known.

use crate::support::*;
use serde_json::json;
use std::fs;
use std::path::Path;
use tempfile::TempDir;
use velatura_net::check::fixture::{Fixture, FixtureWriter};
use velatura_net::check::golden;
use velatura_net::check::parity::{Case, Expected, Finding};
use velatura_net::{Boundary, Engine, EngineError, Field, LANES, Probe, Size, channels, f16};

pub const IMAGE: Size = Size::new(5, 3);
pub const BOUNDARIES: [(Boundary, usize); 4] =
    [(Boundary::Block(0), 4), (Boundary::Transition(0), 5), (Boundary::Block(1), 5), (Boundary::Block(2), 6)];

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    None,
    /// These bits of one code of the transition are flipped.
    Flip(u8),
    /// The production schedule goes wrong after this many runs.
    ProductionAfter(u32),
    SkipsTheLastBoundary,
}

/// Each boundary depends on the one before, and the head on the last.
struct Chain(Fault);

impl Engine for Chain {
    fn run(&mut self, lanes: &[f16], head: &mut [f16]) -> Result<(), EngineError> {
        self.capture(lanes, head, &mut |_, _| {})?;
        match &mut self.0 {
            Fault::ProductionAfter(0) => head[6] = f16::MAX,
            Fault::ProductionAfter(runs) => *runs -= 1,
            _ => {}
        }
        Ok(())
    }

    fn capture(&mut self, _: &[f16], head: &mut [f16], probe: Probe<'_>) -> Result<(), EngineError> {
        let mut carried = 0;
        for (boundary, depth) in BOUNDARIES.into_iter().take(4 - usize::from(self.0 == Fault::SkipsTheLastBoundary)) {
            let mut codes = vec![0; Field::of_image(IMAGE).at(depth).area() * channels(depth)];
            codes[0] = 0x38 + carried;
            if let (Fault::Flip(bits), Boundary::Transition(_)) = (self.0, boundary) {
                codes[(2 * 12 + 3) * 512 + 7] ^= bits;
            }
            probe(boundary, &mut codes);
            carried = codes.iter().fold(0, |sum, code| (sum + (code & 7)) % 8);
        }
        head.as_chunks_mut().0.fill([0.5, -0.25, 8.0, f32::from(carried)].map(f16::from_f32));
        Ok(())
    }
}

/// Mid grey.
fn case() -> Case {
    let lanes = vec![f16::ZERO; Field::of_image(IMAGE).size().area() * LANES];
    Case { boundaries: BOUNDARIES.into(), image: IMAGE, lanes }
}

/// A fixture of the faultless engine.
pub fn written() -> TempDir {
    let folder = TempDir::new().unwrap();
    let writer = FixtureWriter::create(folder.path(), IMAGE, "chain").unwrap();
    case().check(&mut Chain(Fault::None), Expected::Nothing, 0, Some(writer)).unwrap();
    folder
}

fn check(directory: &Path, fault: Fault) -> Vec<Finding> {
    let fixture = Fixture::open(directory, &BOUNDARIES).unwrap();
    case().check(&mut Chain(fault), Expected::Fixture(&fixture), 3, None).unwrap()
}

fn failures(findings: Vec<Finding>) -> (Vec<String>, String) {
    findings.into_iter().filter_map(|finding| Some((finding.name, finding.problem?))).unzip()
}

#[test]
fn an_engine_passes_its_own_fixture() {
    let folder = written();
    let findings = check(folder.path(), Fault::None);
    let passed: Vec<_> = findings.iter().filter(|found| found.problem.is_none()).map(|found| &found.name).collect();
    assert_eq!(passed, ["block-0", "transition-0-1", "block-1", "block-2", "head", "output", "production"]);
    assert_eq!(fs::read(folder.path().join("output.rgba8")).unwrap(), [159, 112, 255, 255].repeat(15));
}

#[test]
fn a_fault_spreads_and_bisecting_isolates_it() {
    let folder = written();
    assert_eq!(failures(check(folder.path(), Fault::Flip(1))).0, ["transition-0-1", "block-1", "block-2", "head"]);
    let fixture = Fixture::open(folder.path(), &BOUNDARIES).unwrap();
    let (names, problem) = failures(case().bisect(&mut Chain(Fault::Flip(1)), |at| Ok(fixture.codes(at)?)).unwrap());
    assert_eq!(names, ["transition-0-1"]);
    mentions(&problem, &["1 of 73728 differ", "x 3, y 2, channel 7: 0.001953125 (0x01), expected 0 (0x00)"]);
}

#[test]
fn the_sign_of_a_zero_fails_and_is_named() {
    let folder = written();
    let (names, problem) = failures(check(folder.path(), Fault::Flip(0x80)));
    assert_eq!(names, ["transition-0-1"]);
    mentions(&problem, &["only in the sign of zero"]);
    put(&folder.path().join("head.f32"), 12, &(-0.0f32).to_le_bytes());
    let (names, problem) = failures(check(folder.path(), Fault::None));
    assert_eq!(names, ["head"]);
    mentions(&problem, &["only in the sign of zero", "x 0, y 0, channel 3"]);
}

#[test]
fn every_production_run_must_give_the_captured_head() {
    let (names, problem) = failures(check(written().path(), Fault::ProductionAfter(2)));
    assert_eq!(names, ["production"]);
    mentions(&problem, &["run 3 of 3", "x 1, y 0, channel 2"]);
}

#[test]
fn a_boundary_cannot_pass_by_being_left_out_and_a_failed_dump_leaves_nothing() {
    let folder = TempDir::new().unwrap();
    let writer = FixtureWriter::create(&folder.path().join("dump"), IMAGE, "chain").unwrap();
    let error = case().check(&mut Chain(Fault::SkipsTheLastBoundary), Expected::Nothing, 0, Some(writer)).unwrap_err();
    mentions(&error.to_string(), &["never showed block-2"]);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn a_wrong_engine_misses_the_golden_digests() {
    let findings = case().check(&mut Chain(Fault::None), Expected::Golden(golden::ALL[0]), 1, None).unwrap();
    assert_eq!(failures(findings).0, ["block-0", "transition-0-1", "block-1", "block-2", "head"]);
}

#[test]
fn an_8_bit_output_may_be_one_code_off() {
    let folder = written();
    put(&folder.path().join("output.rgba8"), 24, &[160, 111, 254, 0]);
    assert_eq!(failures(check(folder.path(), Fault::None)).0, [""; 0]);
    put(&folder.path().join("output.rgba8"), 25, &[110]);
    mentions(&failures(check(folder.path(), Fault::None)).1, &["x 1, y 1, channel 1: 112, expected 110"]);
}

#[test]
fn a_float_output_is_cut_toward_zero_and_must_match_in_every_bit() {
    let folder = written();
    let write =
        |name, pixel: [f32; 4]| fs::write(folder.path().join(name), pixel.map(f32::to_le_bytes).concat().repeat(15));
    let mut manifest = load(folder.path());
    manifest["proxy"] = json!({ "file": "proxy", "width": 5, "height": 3 });
    manifest["nativeOutput"] = json!({ "file": "kept", "width": 5, "height": 3, "dtype": "f32" });
    save(folder.path(), &manifest);
    write("proxy", [0.5004, 0.01, 0.5, 1.0]).unwrap();
    write("kept", [0.625, 0.0, 1.0, 0.3]).unwrap();
    assert_eq!(failures(check(folder.path(), Fault::None)).0, [""; 0]);
    write("kept", [0.625f32.next_up(), 0.0, 1.0, 1.0]).unwrap();
    assert_eq!(failures(check(folder.path(), Fault::None)).0, ["output"]);
}
