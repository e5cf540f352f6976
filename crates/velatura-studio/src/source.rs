//! An image or a scene, ready to draw.

use crate::gpu::{Gpu, size_of};
use crate::options::Origin;
use crate::picture::Picture;
use crate::platform;
use anyhow::{Context, Result};
use velatura::Encoding;
use velatura_scenes::{Scene, Shot};
use wgpu::Texture;

/// A decoded image file: RGBA with straight alpha, in 8 bits, halves or floats.
pub struct Still {
    pub picture: Picture,
    pub encoding: Encoding,
    pub traits: Traits,
    pub notes: Vec<String>,
}

/// What a saved picture takes over from its source.
#[derive(Clone, Debug, Default)]
pub struct Traits {
    /// Whether it has more than 8 bits a sample.
    pub deep: bool,
    pub icc: Option<Vec<u8>>,
}

/// One frame of a source. Motion is in pixels.
#[derive(Clone)]
pub struct Inputs {
    pub color: Texture,
    pub encoding: Encoding,
    pub motion: Option<Texture>,
    pub depth: Option<Texture>,
}

enum Content {
    Image(Box<Inputs>),
    Scene(Box<dyn Scene>),
}

pub struct Source {
    pub origin: Origin,
    pub traits: Traits,
    pub notes: Vec<String>,
    content: Content,
}

impl Source {
    pub async fn open(gpu: Gpu, origin: Origin) -> Result<Self> {
        platform::offload(move || {
            let scene = match &origin {
                Origin::Scene(name) => velatura_scenes::built_in(name, &gpu.device, &gpu.queue)?,
                Origin::File(file) if file.has_extension(&["gltf", "glb"]) => platform::open_gltf(file, &gpu)?,
                Origin::File(file) => {
                    let Still { picture, encoding, traits, notes } = platform::open_image(file)?;
                    let color = gpu.upload(&picture, None).with_context(|| file.name())?;
                    let content = Content::Image(Box::new(Inputs { color, encoding, motion: None, depth: None }));
                    return Ok(Self { origin, traits, notes, content });
                }
            };
            Ok(Self {
                origin,
                traits: Traits::default(),
                notes: scene.notes().to_vec(),
                content: Content::Scene(scene),
            })
        })
        .await
    }

    pub fn name(&self) -> String {
        match &self.origin {
            Origin::Scene(name) => name.clone(),
            Origin::File(file) => file.name(),
        }
    }

    pub fn scene(&mut self) -> Option<&mut dyn Scene> {
        match &mut self.content {
            Content::Scene(scene) => Some(scene.as_mut()),
            Content::Image(_) => None,
        }
    }

    /// The size of an image. A scene takes any.
    pub fn own_size(&self) -> Option<[u32; 2]> {
        match &self.content {
            Content::Image(inputs) => Some(size_of(&inputs.color)),
            Content::Scene(_) => None,
        }
    }

    pub fn draw(&mut self, gpu: &Gpu, shot: &Shot) -> Result<Inputs> {
        match &mut self.content {
            Content::Image(inputs) => Ok(Inputs::clone(inputs)),
            Content::Scene(scene) => {
                let drawn = gpu.submit(|encoder| scene.draw(encoder, shot))?;
                Ok(Inputs { color: drawn.color, encoding: drawn.encoding, motion: drawn.motion, depth: drawn.depth })
            }
        }
    }
}
