//! An image, a video or a scene, ready to draw.

use crate::gpu::{Gpu, size_of};
use crate::options::{File, Origin, Role};
use crate::picture::Picture;
use crate::platform;
use crate::task::LocalFuture;
use crate::video::Video;
use anyhow::{Context, Result, bail};
use std::sync::Arc;
use velatura::{Encoding, Format};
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
    pub confidence: Option<Texture>,
    pub depth: Option<Texture>,
    /// Whether history must be dropped ahead of it.
    pub is_cut: bool,
}

impl Inputs {
    pub fn new(color: Texture, encoding: Encoding) -> Self {
        Self { color, encoding, motion: None, confidence: None, depth: None, is_cut: false }
    }
}

enum Content {
    Image(Box<Inputs>),
    Video(Arc<Video>),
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
                Origin::File(file) => return Self::of_file(&gpu, file),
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

    fn of_file(gpu: &Gpu, file: &File) -> Result<Self> {
        let (name, origin) = (file.name(), Origin::File(file.clone()));
        match file.role() {
            Role::Model => {
                bail!("{name}: this is no picture. If it is a model, choose it in the Model menu, or with --model")
            }
            Role::Preset => {
                bail!("{name}: this is no picture. If it is a preset, load it under Presets, or with --preset")
            }
            Role::Shader => bail!("{name}: this is no picture. Drop a shader on a scene, or name it with --shader"),
            _ => {}
        }
        let Some((facts, footage)) = platform::open_video(file)? else {
            return Self::of_still(gpu, platform::open_image(file)?, origin);
        };
        // The estimated motion is the largest of a shallow video's textures.
        let widest = if facts.traits.deep { Format::RgbaF32 } else { Format::RgF32 };
        gpu.check_room(facts.size, widest).context(name)?;
        let traits = facts.traits.clone();
        Ok(Self { origin, traits, notes: Vec::new(), content: Content::Video(Arc::new(Video::new(facts, footage))) })
    }

    fn of_still(gpu: &Gpu, Still { picture, encoding, traits, notes }: Still, origin: Origin) -> Result<Self> {
        let color = gpu.upload(&picture, None).with_context(|| origin.name())?;
        let content = Content::Image(Box::new(Inputs::new(color, encoding)));
        Ok(Self { origin, traits, notes, content })
    }

    pub fn scene(&mut self) -> Option<&mut dyn Scene> {
        match &mut self.content {
            Content::Scene(scene) => Some(scene.as_mut()),
            _ => None,
        }
    }

    pub fn video(&self) -> Option<Arc<Video>> {
        match &self.content {
            Content::Video(video) => Some(video.clone()),
            _ => None,
        }
    }

    /// The size of an image or a video. A scene takes any.
    pub fn own_size(&self) -> Option<[u32; 2]> {
        match &self.content {
            Content::Image(inputs) => Some(size_of(&inputs.color)),
            Content::Video(video) => Some(video.facts.size),
            Content::Scene(_) => None,
        }
    }

    /// A scene is drawn at once. The future does not borrow the source, which may change while a video is read.
    pub fn draw(&mut self, gpu: &Gpu, shot: &Shot, wants_motion: bool) -> LocalFuture<Result<Inputs>> {
        let inputs = match &mut self.content {
            Content::Image(inputs) => Ok(Inputs::clone(inputs)),
            Content::Video(video) => return Box::pin(video.clone().draw(gpu.clone(), shot.now.time, wants_motion)),
            Content::Scene(scene) => match gpu.submit(|encoder| scene.draw(encoder, shot)) {
                Ok(drawn) => {
                    Ok(Inputs { motion: drawn.motion, depth: drawn.depth, ..Inputs::new(drawn.color, drawn.encoding) })
                }
                Err(error) => Err(error.into()),
            },
        };
        Box::pin(std::future::ready(inputs))
    }
}
