//! The network after the filters, on any back end.

use super::Args;
use super::passes::{Passes, Pixels};
use crate::options::{BackendChoice, PrecisionChoice, Usage, announce};
use anyhow::{Result, ensure};
use velatura::{Alpha, Controls, Encoding, Format, Frame, Image, ImageMut, Model, Motion, Renderer};

pub struct Neural<'a> {
    args: &'a Args,
    controls: Controls,
    model: Model,
    renderer: Option<Renderer>,
}

impl<'a> Neural<'a> {
    /// Loads the model, if the network was asked for.
    pub fn open(args: &'a Args) -> Result<Option<Self>> {
        let (Args { engine, controls: flags, .. }, controls) = (args, args.controls.controls()?);
        let is_set = flags.encoding.is_some() || flags.alpha.is_some();
        ensure!(!is_set, Usage("--encoding and --alpha do not apply: frames are HDR and premultiplied".into()));
        if !args.neural {
            let chosen = engine.model.is_some() || engine.variant.is_some() || engine.device.is_some();
            let tuned = engine.backend != BackendChoice::Auto || engine.precision != PrecisionChoice::Auto;
            let is_idle = chosen || tuned || controls != Controls::default() || flags.scale != 1.0 || flags.passes != 1;
            ensure!(!is_idle, Usage("the model, its device and its controls have no effect without --neural".into()));
            return Ok(None);
        }
        engine.backend()?;
        Ok(Some(Self { args, controls, model: engine.load_model()?, renderer: None }))
    }

    pub fn run(
        &mut self,
        clean: &Pixels,
        [width, height]: [u32; 2],
        passes: &Passes,
        index: u64,
        reset: bool,
    ) -> Result<Pixels> {
        let renderer = match self.renderer.take() {
            Some(mut renderer) => renderer.resize(width, height).map(|()| renderer)?,
            None => self.build(width, height)?,
        };
        let mut frame = Frame::new(Image::new(clean.as_flattened(), width, height, Format::RgbaF32)?);
        let motion = Image::new(passes.motion.as_flattened(), passes.size[0], passes.size[1], Format::RgbaF32)?;
        (frame.encoding, frame.alpha, frame.motion) =
            (Encoding::Hdr, Alpha::Premultiplied, Some(Motion::pixels(motion)));
        (frame.index, frame.reset) = (Some(index), reset);
        let mut result = clean.clone();
        let mut output = ImageMut::new(result.as_flattened_mut(), width, height, Format::RgbaF32)?;
        self.renderer.insert(renderer).render(&frame, &self.controls, &mut output)?;
        Ok(result)
    }

    fn build(&self, width: u32, height: u32) -> Result<Renderer> {
        let Args { engine, controls, .. } = self.args;
        let renderer =
            engine.builder(&self.model, width, height)?.scale(controls.scale).passes(controls.passes).build()?;
        let selection = renderer.selection();
        announce(&self.model, format!("{} ({})", selection.backend, selection.device), selection.precision);
        selection.passed_over.iter().for_each(|reason| eprintln!("note: {reason}"));
        Ok(renderer)
    }
}
