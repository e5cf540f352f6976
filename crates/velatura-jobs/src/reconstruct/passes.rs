//! Blender's passes, out of one OpenEXR file and into the filters' conventions.

use super::layer::{self, Layer, Pixels};
use super::mend;
use super::request::FilterSettings;
use crate::Result;
use crate::error::refuse;
use std::path::Path;
use velatura_media::image::Channels;
use velatura_rays::Camera;

pub struct Passes {
    pub size: [u32; 2],
    pub colour: Pixels,
    pub depth: Pixels,
    /// In pixels toward the previous frame, with y down.
    pub motion: Pixels,
    /// The same toward the next frame.
    pub onward: Option<Vec<[f32; 2]>>,
    /// They are there whenever the frame is to be denoised.
    pub surfaces: Option<Surfaces>,
    /// The whole file.
    pub channels: Channels,
    /// The names of the channels that a result takes the place of.
    pub picture_channels: Vec<String>,
    pub notes: Vec<String>,
}

/// The denoiser's guides.
pub struct Surfaces {
    /// With the roughness.
    pub normal: Pixels,
    pub diffuse: Pixels,
    pub specular: Pixels,
    pub emission: Pixels,
}

impl Passes {
    pub fn read(path: &Path, settings: &FilterSettings, camera: Option<Camera>) -> Result<Self> {
        let mut notes = Vec::new();
        let layer = Layer::open(path, settings.layer.as_deref(), &mut notes)?;
        check_passes(&layer, settings.denoise)?;
        let checked = |pass| layer.read(pass).expect("the file has been seen to hold it");
        let colour = checked(if settings.denoise { &layer::COLOUR } else { &layer::FINISHED_COLOUR });
        let mut depth = checked(&layer::DEPTH);
        let mut motion = checked(&layer::VECTOR);
        for vector in &mut motion {
            vector[1] = -vector[1];
        }
        let onward = layer.read(&layer::NEXT_VECTOR).map(|pixels| pixels.iter().map(|it| [-it[0], it[1]]).collect());

        let mut surfaces = Surfaces::read(&layer, &mut depth, camera);
        if settings.denoise
            && let Some(surfaces) = &mut surfaces
        {
            surfaces.set_roughness(&layer, settings.roughness, &mut notes);
        }
        let size = layer.channels.frame_size().map(|side| side as u32);
        let picture_channels = layer.find(&layer::FINISHED_COLOUR).into_iter().flatten().cloned().collect();
        Ok(Self { size, colour, depth, motion, onward, surfaces, channels: layer.channels, picture_channels, notes })
    }

    /// The index of the pixel that holds a place. The centre of the first is at 0.5.
    pub fn index_at(&self, [x, y]: [f32; 2]) -> Option<usize> {
        let [width, height] = self.size;
        let is_inside = (0.0..width as f32).contains(&x) && (0.0..height as f32).contains(&y);
        is_inside.then(|| y as usize * width as usize + x as usize)
    }

    /// The centre of a pixel.
    pub fn place_of(&self, index: usize) -> [f32; 2] {
        let width = self.size[0] as usize;
        [(index % width) as f32 + 0.5, (index / width) as f32 + 0.5]
    }

    /// A pixel's way to the previous frame. What is not finite is 0, as it is for the filters.
    pub fn motion_at(&self, index: usize) -> [f32; 2] {
        [0, 1].map(|axis| self.motion[index][axis]).map(|step| if step.is_finite() { step } else { 0.0 })
    }

    pub fn is_sky(&self, index: usize) -> bool {
        mend::is_sky(self.depth[index][0])
    }

    /// The distance between the pixels of [`Self::grid`].
    pub fn grid_step(&self) -> usize {
        const MOST_ALONG_A_SIDE: u32 = 64;
        self.size[0].max(self.size[1]).div_ceil(MOST_ALONG_A_SIDE) as usize
    }

    /// A few thousand pixels at most, spread evenly, each with all of its 8 neighbours.
    pub fn grid(&self) -> Vec<usize> {
        let [width, height] = self.size.map(|side| side as usize);
        let along = |side: usize| (1..side.saturating_sub(1)).step_by(self.grid_step());
        along(height).flat_map(|y| along(width).map(move |x| y * width + x)).collect()
    }

    /// The 3x3 pixels around one, by rows. At the frame's edge some are there twice.
    pub fn around(&self, index: usize) -> [usize; 9] {
        let [width, height] = self.size.map(|side| side as usize);
        let near = |at: usize, offset: usize, side: usize| (at + offset).saturating_sub(1).min(side - 1);
        std::array::from_fn(|tap| near(index / width, tap / 3, height) * width + near(index % width, tap % 3, width))
    }
}

fn check_passes(layer: &Layer, denoises: bool) -> Result<()> {
    let lacking = |passes: &[(&'static str, bool)]| -> Vec<_> {
        passes.iter().filter(|(_, is_there)| !is_there).map(|(label, _)| *label).collect()
    };
    let mut missing = lacking(&[
        ("Combined", layer.has(&layer::COLOUR)),
        ("Z", layer.has(&layer::DEPTH)),
        ("Vector", layer.has(&layer::VECTOR)),
    ]);
    let guides = lacking(&[
        ("Normal", layer.has(&layer::NORMAL) || layer.has(&layer::DENOISING_NORMAL)),
        ("Diffuse Color", layer.has(&layer::DIFFUSE) || layer.has(&layer::DENOISING_ALBEDO)),
        ("Glossy Color", layer.has(&layer::GLOSSY) || layer.has(&layer::DENOISING_ALBEDO)),
    ]);
    let mut other_ways = String::new();
    if denoises && !guides.is_empty() {
        other_ways = format!(". Denoising Data will do for {}, and `no_denoise` does without", guides.join(", "));
        missing.extend(guides);
    }
    if !missing.is_empty() {
        let cure = "turn them on, turn motion blur off, and save as OpenEXR MultiLayer";
        refuse!("lacks these passes: {}; {cure}{other_ways}", missing.join(", "));
    }
    Ok(())
}

fn has_lobes(layer: &Layer) -> bool {
    layer.has(&layer::DIFFUSE) && layer.has(&layer::GLOSSY)
}

impl Surfaces {
    /// From the passes that tell the lobes apart, or else from Denoising Data. It mends `depth`.
    fn read(layer: &Layer, depth: &mut Pixels, camera: Option<Camera>) -> Option<Self> {
        let mut normal = layer.read(&layer::NORMAL).or_else(|| layer.read(&layer::DENOISING_NORMAL))?;
        mend::fill_silhouettes(depth, &normal, layer.channels.frame_size()[0]);
        if !layer.has(&layer::NORMAL) {
            mend::to_world(&mut normal, depth, camera);
        }
        let mut emission = vec![[0.0; 4]; depth.len()];
        if !has_lobes(layer) {
            // This albedo counts what is emitted too, so that stays in the colour.
            let mut diffuse = layer.read(&layer::DENOISING_ALBEDO)?;
            mend::clear_sky(&mut diffuse, depth);
            return Some(Self { normal, diffuse, specular: vec![[0.0; 4]; depth.len()], emission });
        }
        let diffuse = layer.read(&layer::DIFFUSE)?;
        let mut specular = layer.read(&layer::GLOSSY)?;
        mend::restore_fresnel(&diffuse, &mut specular);
        add(&mut specular, layer.read(&layer::TRANSMISSION));
        layer::EMISSION.iter().for_each(|pass| add(&mut emission, layer.read(pass)));
        Some(Self { normal, diffuse, specular, emission })
    }

    fn set_roughness(&mut self, layer: &Layer, usual: f32, notes: &mut Vec<String>) {
        let roughness = layer.read(&layer::ROUGHNESS);
        if roughness.is_none() && has_lobes(layer) {
            notes.push(format!("there is no Roughness pass, so every surface counts as `roughness={usual}`"));
        }
        for (index, normal) in self.normal.iter_mut().enumerate() {
            normal[3] = roughness.as_ref().map_or(usual, |pixels| pixels[index][0]);
        }
    }

    /// All the light that a pixel's surface gives back.
    pub fn albedo(&self, index: usize) -> [f32; 3] {
        [0, 1, 2].map(|lane| self.diffuse[index][lane] + self.specular[index][lane])
    }
}

fn add(sum: &mut Pixels, more: Option<Pixels>) {
    sum.as_flattened_mut().iter_mut().zip(more.unwrap_or_default().as_flattened()).for_each(|(sum, more)| *sum += more);
}
