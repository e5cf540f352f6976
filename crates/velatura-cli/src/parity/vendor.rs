//! `parity --vendor`.

use super::Args;
use crate::options::{self, Usage};
use crate::runner::{Runner, failure};
use crate::say;
use anyhow::{Result, bail};
use velatura::{Controls, Format, Frame, Image, Noise, Precision};
use velatura_net::check::parity::Case;
use velatura_net::check::parity::vendor::{IMAGE, SAMPLES};
use velatura_net::files::vendor::Identity;
use velatura_net::{Field, Topology};

/// Returns how many checks failed.
pub fn check(args: &Args, runners: &[Runner]) -> Result<usize> {
    if args.engine.precision() == Precision::Fast {
        bail!(Usage("only exact precision can give the vendor's bits; drop `--precision fast`".into()));
    }
    let source = options::open_model(args.engine.model.as_deref(), args.engine.variant)?;
    let identity = Identity::of(&source.records);
    let model = source.into_model();

    let mut cases = Vec::new();
    let mut noise = Noise::Hardware;
    for sample in SAMPLES {
        let color = sample.color();
        let pixels: &[u8] = bytemuck::cast_slice(&color);
        let frame = Frame::new(Image::new(pixels, IMAGE.width as u32, IMAGE.height as u32, Format::RgbaF16)?);
        let lanes;
        (lanes, noise) = super::vendor_lanes(&frame, Controls::default())?;
        cases.push(Case::new(&model.network(), IMAGE, lanes));
    }

    let mut failed = 0;
    for runner in runners {
        let mut built = runner.build(&model, Precision::Exact, Field::of_image(IMAGE))?;
        let mut findings = Vec::new();
        for (sample, case) in SAMPLES.iter().zip(&cases) {
            findings.push(sample.check(case, &case.run(&mut *built.engine).map_err(failure)?));
        }
        let title = format!("{} at {IMAGE}, {} ({}), exact", model.name(), built.backend, built.device);
        let differing = args.report(&title, &findings)?;
        for sentence in meaning(differing, identity, noise) {
            say!("{sentence}")?;
        }
        failed += differing;
    }
    Ok(failed)
}

/// What it shows that this many of the outputs differ from the vendor's.
fn meaning(differing: usize, identity: Identity, noise: Noise) -> Vec<&'static str> {
    if differing == 0 {
        return vec![
            "Both outputs are the vendor's, bit for bit.",
            "That proves the weights, the network, the noise and a first frame's composition on this machine.",
            "It says nothing of history, or of other controls than the defaults.",
        ];
    }
    if differing < SAMPLES.len() {
        return vec![
            "One output is the vendor's, bit for bit, so the weights are right and the digests are read rightly.",
            "The other differs, which points to a real difference. Please report it, with `velatura doctor --report`.",
        ];
    }
    let mut causes = Vec::new();
    if identity != Identity::Vendor(Topology::Large) {
        causes.push("The digests are of the vendor's large model, and this is another: name yours with `--model`.");
    }
    if noise != Noise::Hardware {
        causes.push("The vendor's noise needs an NVIDIA GPU, and none could be used, so portable noise stood in.");
    }
    if causes.is_empty() {
        return vec![
            "The weights are the vendor's, and the outputs differ. That proves little:",
            "how the published output lies in memory is not confirmed, and its noise came from an RTX 40 card,",
            "whose approximate instructions other cards may not share.",
            "`velatura parity --golden` tells whether this machine computes rightly.",
            "Please report this result, with `velatura doctor --report`.",
        ];
    }
    causes.insert(0, "This mismatch is expected, and shows no fault.");
    causes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_outcome_has_its_own_words() {
        let (large, small) = (Identity::Vendor(Topology::Large), Identity::Vendor(Topology::Small));
        for (differing, identity, noise, said, unsaid) in [
            (0, Identity::Other, Noise::Portable, "Both outputs are the vendor's", "mismatch"),
            (1, large, Noise::Hardware, "a real difference", "expected"),
            (2, large, Noise::Hardware, "proves little", "expected"),
            (2, large, Noise::Portable, "needs an NVIDIA GPU", "--model"),
            (2, small, Noise::Hardware, "this is another", "noise"),
        ] {
            let words = meaning(differing, identity, noise).join(" ");
            assert!(words.contains(said) && !words.contains(unsaid), "{words}");
        }
    }
}
