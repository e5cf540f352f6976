//! A frame between the denoiser's steps.

use super::{Denoiser, Filter, Images};
use crate::error::Result;
use crate::frame::check_texture;
use wgpu::{CommandEncoder, Texture};

/// Diffuse and specular light, each divided by its albedo.
#[derive(Clone, Debug)]
pub struct Lobes {
    /// Linear RGB.
    pub diffuse: Texture,
    /// Linear RGB.
    pub specular: Texture,
}

/// A frame whose preparation has been recorded. Its textures have the denoiser's size, and the next frame reuses them.
pub struct Prepared<'a> {
    pub(super) denoiser: &'a mut Denoiser,
    pub(super) size: [u32; 2],
}

impl Lobes {
    fn of(pair: &[Texture; 2]) -> Self {
        let [diffuse, specular] = pair.clone();
        Self { diffuse, specular }
    }
}

impl Prepared<'_> {
    /// `Rgba32Float`: the octahedral normal from 0 to 1, the roughness, and signed view z. Sky has a roughness of -1.
    pub fn surface(&self) -> &Texture {
        &self.denoiser.images.surface
    }

    /// `Rgba32Float`: previous minus current position in UV units with y down, then the same of view z.
    pub fn motion(&self) -> &Texture {
        &self.denoiser.images.motion
    }

    /// The noisy lobes, in `Rgba16Float`. Composing these gives the frame's colour back.
    pub fn lobes(&self) -> Lobes {
        Lobes::of(&self.denoiser.images.noisy)
    }

    /// Records the denoiser, once a frame, and gives its lobes. A frame that skips it drops history.
    pub fn denoise(&mut self, encoder: &mut CommandEncoder) -> Lobes {
        let Denoiser { context, filter, images, previous, .. } = &mut *self.denoiser;
        if let Some(this_frame) = previous.as_mut().filter(|frame| !frame.has_history) {
            this_frame.has_history = true;
            match filter {
                Filter::Classic(filter) => filter.record(context, encoder, images, self.size),
                Filter::Learned(filter) => filter.record(context, encoder, images, self.size),
            }
        }
        Lobes::of(&images.denoised)
    }

    /// Records the composition of any denoiser's lobes into [`Denoiser::output`].
    ///
    /// The learned denoiser also cleans silhouettes and what is out of focus. That shows only with its own lobes.
    pub fn compose(self, encoder: &mut CommandEncoder, lobes: &Lobes) -> Result<()> {
        let Denoiser { context, kernels, filter, images, .. } = self.denoiser;
        let Images { noisy, denoised, albedos, output, .. } = &*images;
        let residual = match filter {
            Filter::Learned(filter) if [&lobes.diffuse, &lobes.specular] == denoised.each_ref() => filter.residual(),
            _ => &images.residual,
        };
        check_texture("diffuse lobe's", &lobes.diffuse, 3, self.size, &[output])?;
        check_texture("specular lobe's", &lobes.specular, 3, self.size, &[output])?;
        let textures = [&lobes.diffuse, &lobes.specular, &noisy[0], &noisy[1], residual, albedos, output];
        context.run(encoder, &kernels.compose, self.size, &textures);
        Ok(())
    }
}
