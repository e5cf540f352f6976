//! `velatura parity`: does a back end give the right bits?

mod fixture;
mod golden;
mod vendor;

pub use fixture::write as write_fixture;

use crate::options::{EngineOptions, Usage};
use crate::runner::{self, Built, Runner, failure};
use crate::say;
use anyhow::{Result, bail, ensure};
use std::path::PathBuf;
use velatura::{Controls, Error, Frame, Model, Noise, tools};
use velatura_net::check::fixture::FixtureWriter;
use velatura_net::check::parity::{Case, Expected, Finding};
use velatura_net::check::reference::Reference;
use velatura_net::{Size, f16};

/// Differences that are printed in full, unless `--verbose` asks for all.
const SHOWN: usize = 5;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("against").required(true))]
pub struct Args {
    /// Check against this fixture
    #[arg(long, value_name = "DIR", group = "against")]
    fixture: Option<PathBuf>,
    /// Check against the built-in digests of the test models
    #[arg(long, group = "against")]
    golden: bool,
    /// Check your copy of the vendor's large model against two published outputs of the vendor's runtime
    #[arg(long, group = "against", conflicts_with_all = ["size", "repeat", "dump", "bisect"])]
    vendor: bool,
    /// A size of the digests; may be repeated [default: all on a GPU, and up to 333x517 on the CPU]
    #[arg(long, value_name = "WxH", value_parser = runner::parse_size, conflicts_with = "fixture")]
    size: Vec<Size>,
    /// Runs of the production schedule, which must all give the head of the capturing one
    #[arg(long, value_name = "N", default_value_t = 2)]
    repeat: u32,
    /// Write what was computed as a new fixture
    #[arg(long, value_name = "DIR")]
    dump: Option<PathBuf>,
    /// Feed each block the reference's own input, and name the first block and element that differ
    #[arg(long)]
    bisect: bool,
    /// Print every check
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    engine: EngineOptions,
}

pub fn run(args: Args) -> Result<()> {
    let runners = Runner::chosen(&args.engine)?;
    if args.dump.is_some() && runners.len() > 1 {
        bail!(Usage("`--dump` writes one fixture; name one `--route`".into()));
    }
    let failed = match &args.fixture {
        Some(directory) => fixture::check(&args, directory, &runners)?,
        None if args.vendor => vendor::check(&args, &runners)?,
        None => golden::check(&args, &runners)?,
    };
    ensure!(failed == 0, "{failed} of the checks failed");
    Ok(())
}

/// A first frame's lanes with the vendor's noise, or with portable noise where no NVIDIA GPU can be used; and which.
fn vendor_lanes(frame: &Frame, mut controls: Controls) -> Result<(Vec<f16>, Noise)> {
    controls.noise = Noise::Hardware;
    let mut made = tools::lanes(frame, &controls);
    if let Err(Error::Unavailable(_)) = made {
        controls.noise = Noise::Portable;
        made = tools::lanes(frame, &controls);
    }
    let (_, lanes) = made?;
    Ok((lanes, controls.noise))
}

impl Args {
    /// Checks one engine, prints the outcome under `title`, and returns how many checks failed.
    fn check(
        &self,
        title: &str,
        built: &mut Built,
        model: &Model,
        case: &Case,
        expected: Expected<'_>,
    ) -> Result<usize> {
        let dump = self.dump.as_ref().map(|path| FixtureWriter::create(path, case.image, model.name())).transpose()?;
        let findings = case.check(&mut *built.engine, expected, self.repeat, dump).map_err(failure)?;
        self.dump.iter().for_each(|path| eprintln!("wrote a fixture to {}", path.display()));
        Ok(self.report(title, &findings)? + self.bisect(built, model, case, expected)?)
    }

    fn bisect(&self, built: &mut Built, model: &Model, case: &Case, expected: Expected<'_>) -> Result<usize> {
        let findings = match expected {
            _ if !self.bisect => return Ok(0),
            Expected::Fixture(fixture) if !fixture.boundaries.is_empty() => {
                case.bisect(&mut *built.engine, |boundary| Ok(fixture.codes(boundary)?))
            }
            _ => {
                eprintln!(
                    "note: there are no reference tensors to feed, so the plain reference makes them; it is slow"
                );
                let mut recorded = case.record(&mut Reference::new(model.network(), case.field())).map_err(failure)?;
                case.bisect(&mut *built.engine, |boundary| Ok(recorded.remove(&boundary)))
            }
        };
        let findings = findings.map_err(failure)?;
        let first = findings.iter().find(|finding| finding.problem.is_some());
        let verdict = first.map_or("no block differs".into(), |first| format!("the first to differ is {}", first.name));
        self.report(&format!("bisect, {verdict}"), &findings)
    }

    fn report(&self, title: &str, findings: &[Finding]) -> Result<usize> {
        let failed = findings.iter().filter(|finding| finding.problem.is_some()).count();
        match failed {
            0 => say!("ok      {title}: {} checks pass", findings.len())?,
            _ => say!("FAILED  {title}: {failed} of {} checks fail", findings.len())?,
        }
        let shown = findings.iter().filter(|finding| self.verbose || finding.problem.is_some());
        for finding in shown.take(if self.verbose { usize::MAX } else { SHOWN }) {
            say!("        {}: {}", finding.name, finding.problem.as_deref().unwrap_or("ok"))?;
        }
        if failed > SHOWN && !self.verbose {
            say!("        and {} more, which `--verbose` shows", failed - SHOWN)?;
        }
        Ok(failed)
    }

    fn title(&self, model: &Model, image: Size, built: &Built) -> String {
        let precision = built.precision;
        let runs = if self.repeat == 1 { "run" } else { "runs" };
        format!(
            "{} at {image}, {} ({}), {precision}, {} production {runs}",
            model.name(),
            built.backend,
            built.device,
            self.repeat
        )
    }
}
