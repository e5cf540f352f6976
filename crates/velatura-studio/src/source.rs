//! An image or a scene, ready to draw.

use crate::gpu::{Gpu, size_of};
use crate::options::{Origin, Role};
use crate::picture::Picture;
use crate::platform;
use anyhow::{Context, Result, bail};
use velatura::Encoding;
use velatura_scenes::{Scene, Shot};
use wgpu::Texture;

/// The README's shop front: ray-traced by the project, and saved at half its size as a JPEG of quality 50.
const SAMPLE: &[u8] = include_bytes!("../assets/sample.jpg");
pub const SAMPLE_UPSCALE: f32 = 2.0;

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
                Origin::File(file) if file.role() == Role::Model => {
                    bail!(
                        "{}: this is no picture. If it is a model, choose it in the Model menu, or with --model",
                        file.name()
                    )
                }
                Origin::File(file) => return Self::of_still(&gpu, platform::open_image(file)?, origin),
                Origin::Sample => {
                    return Self::of_still(&gpu, platform::decode_image("sample.jpg".as_ref(), SAMPLE)?, origin);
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

    fn of_still(gpu: &Gpu, Still { picture, encoding, traits, notes }: Still, origin: Origin) -> Result<Self> {
        let color = gpu.upload(&picture, None).with_context(|| origin.name())?;
        let content = Content::Image(Box::new(Inputs { color, encoding, motion: None, depth: None }));
        Ok(Self { origin, traits, notes, content })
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
