//! `parity --golden`.

use super::Args;
use crate::options::{self, Usage};
use crate::runner::{self, Runner};
use anyhow::{Result, bail};
use velatura::{Model, ModelSource, Precision};
use velatura_net::check::golden::{self, Golden};
use velatura_net::check::parity::Expected;
use velatura_net::{Size, Topology};

/// The largest digests that are checked on the CPU without being asked for.
const CPU_DEFAULT: Size = Size::new(333, 517);

/// Returns how many checks failed.
pub fn check(args: &Args, runners: &[Runner]) -> Result<usize> {
    let mut named = args.engine.model.as_deref().map(|path| test_model(args, path)).transpose()?;
    let only = named.as_ref().map(|source| source.records.topology());
    let sets = sets(args, only.or(args.engine.variant.map(|variant| variant.topology())))?;
    let mut failed = 0;
    for topology in Topology::ALL.into_iter().rev().filter(|&topology| sets.iter().any(|set| set.topology == topology))
    {
        let model = named.take().unwrap_or_else(|| ModelSource::test(topology)).into_whole_model();
        for &runner in runners {
            for &golden in sets.iter().filter(|set| set.topology == topology) {
                let mut built = runner.build(&model, args.engine.precision(), golden.field())?;
                failed += check_one(args, runner, &mut built, &model, golden)?;
                if args.size.is_empty() && !built.is_gpu && golden.image == CPU_DEFAULT {
                    break;
                }
            }
        }
    }
    Ok(failed)
}

fn check_one(args: &Args, runner: Runner, built: &mut runner::Built, model: &Model, golden: Golden) -> Result<usize> {
    let (title, case) = (args.title(model, golden.image, built), || runner::test_case(model, golden.image));
    if built.precision != Precision::Fast {
        return args.check(&title, built, model, &case(), Expected::Golden(golden));
    }
    let (findings, distance) = runner.check_fast(&mut *built.engine, model, golden, args.repeat)?;
    let failed = args.report(&format!("{title}, relative L2 {distance:.4}"), &findings)?;
    // Blocks are expected to differ here: bisecting only shows by how much.
    args.bisect(built, model, &case(), Expected::Nothing)?;
    Ok(failed)
}

fn test_model(args: &Args, path: &std::path::Path) -> Result<ModelSource> {
    let source = options::open_model(Some(path), args.engine.variant)?;
    if !golden::is_test_model(&source.records.digest()) {
        bail!(Usage(format!("the digests are of the test models, and {} is neither; use `--fixture`", source.name)));
    }
    Ok(source)
}

/// The digests that were asked for, smallest image first.
fn sets(args: &Args, only: Option<Topology>) -> Result<Vec<Golden>> {
    let known: Vec<_> = golden::ALL.into_iter().filter(|set| only.is_none_or(|only| only == set.topology)).collect();
    if let Some(size) = args.size.iter().find(|&&size| !known.iter().any(|set| set.image == size)) {
        let mut sizes: Vec<_> = known.iter().map(|set| set.image.to_string()).collect();
        sizes.dedup();
        bail!(Usage(format!("there are no digests at {size}; use {}", sizes.join(", "))));
    }
    let sets: Vec<_> = known.into_iter().filter(|set| args.size.is_empty() || args.size.contains(&set.image)).collect();
    if args.dump.is_some() && (sets.len() > 1 || args.engine.precision() == Precision::Fast) {
        bail!(Usage("`--dump` writes one exact fixture; name one `--model` and one `--size`".into()));
    }
    Ok(sets)
}
