//! The network after the filters, on any back end.

use super::layer::Pixels;
use super::passes::Passes;
use crate::observer::Observer;
use crate::settings::Settings;
use crate::{LazyRenderer, Result};
use velatura::tools::Upscale;
use velatura::{Alpha, Encoding, Format, Frame, Image, ImageMut, Model, Motion};

pub struct Neural<'a> {
    settings: &'a Settings,
    observer: &'a dyn Observer,
    model: Model,
    renderer: LazyRenderer,
}

impl<'a> Neural<'a> {
    pub fn open(settings: &'a Settings, observer: &'a dyn Observer) -> Result<Self> {
        Ok(Self { settings, observer, model: settings.open_model()?.into_model(), renderer: LazyRenderer::default() })
    }

    pub fn run(&mut self, clean: &Pixels, size: [u32; 2], passes: &Passes, index: u64, reset: bool) -> Result<Pixels> {
        let [width, height] = size;
        let is_first = self.renderer.built().is_none();
        let renderer = self.renderer.sized(&self.model, self.settings, (width, height), Upscale::NONE)?;
        if is_first {
            self.observer.chose(&self.model, renderer.selection());
        }
        let motion = Image::new(passes.motion.as_flattened(), passes.size[0], passes.size[1], Format::RgbaF32)?;
        let mut frame = Frame::new(Image::new(clean.as_flattened(), width, height, Format::RgbaF32)?);
        frame.encoding = Encoding::Hdr;
        frame.alpha = Alpha::Premultiplied;
        frame.motion = Some(Motion::pixels(motion));
        frame.index = Some(index);
        frame.reset = reset;
        let mut result = clean.clone();
        let mut output = ImageMut::new(result.as_flattened_mut(), width, height, Format::RgbaF32)?;
        renderer.render(&frame, &self.settings.controls, &mut output)?;
        Ok(result)
    }
}
