//! `parity --fixture` and `render --fixture`.

use super::Args;
use crate::options::{self, EngineOptions};
use crate::runner::{Runner, failure};
use anyhow::Result;
use std::path::Path;
use velatura::{Controls, Format, Frame, Image, Model, Noise, Style, tools};
use velatura_net::check::fixture::{Conditioning, Data, Fixture, FixtureWriter, Input};
use velatura_net::check::parity::{Case, Expected};
use velatura_net::{Size, f16};

/// Returns how many checks failed.
pub fn check(args: &Args, directory: &Path, runners: &[Runner]) -> Result<usize> {
    let model = whole_model(&args.engine)?;
    let fixture = Fixture::open(directory, &model.network().boundaries().collect::<Vec<_>>())?;
    let lanes = match &fixture.input {
        Input::Lanes(lanes, _) => lanes.lanes()?,
        Input::Proxy(color, conditioning) => proxy_lanes(color, fixture.image, conditioning)?,
    };
    let (case, precision) = (Case::new(&model.network(), fixture.image, lanes), args.engine.precision());
    fixture.omitted.iter().for_each(|(boundary, reason)| eprintln!("note: {boundary} is not checked: {reason}"));
    let mut failed = 0;
    for runner in runners {
        let built = &mut runner.build(&model, precision, case.field())?;
        options::announce(&model, &built.backend, built.precision);
        failed +=
            args.check(&args.title(&model, case.image, built), built, &model, &case, Expected::Fixture(&fixture))?;
    }
    if let Some(maker) = fixture.model.filter(|maker| failed > 0 && !maker.contains(model.name())) {
        eprintln!("note: the fixture says that it was made with the model {maker}");
    }
    Ok(failed)
}

/// Writes the first frame of a picture as a fixture. It is exact unless the options ask for fast.
pub fn write(directory: &Path, options: &EngineOptions, frame: &Frame, controls: &Controls) -> Result<()> {
    let (model, image) =
        (whole_model(options)?, Size::new(frame.color.width() as usize, frame.color.height() as usize));
    let writer = FixtureWriter::create(directory, image, model.name())?;
    let case = Case::new(&model.network(), image, tools::lanes(frame, controls)?.1);
    let mut built = Runner::chosen(options)?[0].build(&model, options.precision(), case.field())?;
    case.check(&mut *built.engine, Expected::Nothing, 0, Some(writer)).map_err(failure)?;
    eprintln!("wrote a fixture to {}, precision {}", directory.display(), built.precision);
    Ok(())
}

fn whole_model(options: &EngineOptions) -> Result<Model> {
    Ok(options::open_model(options.model.as_deref(), options.variant)?.into_whole_model())
}

fn proxy_lanes(color: &Data, image: Size, conditioning: &Conditioning) -> Result<Vec<f16>> {
    let color = color.floats()?;
    let frame = Frame::new(Image::new(&color, image.width as u32, image.height as u32, Format::RgbaF32)?);
    let mut controls = Controls::default();
    (controls.seed, controls.style) = (conditioning.seed, Style::from_index(conditioning.style));
    (controls.tone, controls.structure) = (conditioning.tone, conditioning.structure);
    (controls.auto_mask, controls.skin) = (conditioning.auto_mask, conditioning.skin);
    let (lanes, noise) = super::vendor_lanes(&frame, controls)?;
    if noise == Noise::Portable {
        eprintln!(
            "note: this fixture starts from colour, and its noise came from an NVIDIA GPU's approximate \
             instructions. Portable noise stands in for them here, so expect differences from block-0 on"
        );
    }
    Ok(lanes)
}
