//! A small convolutional network, as training's file describes it. Each layer is one dispatch.

use crate::kernel::{Context, Kernel, wgsl};
use crate::texture::Slot::{Planes, StorePlanes};
use half::f16;
use safetensors::SafeTensors;
use wgpu::{CommandEncoder, Device, Texture};

/// The channels of a plane, which is one layer of a texture.
const PLANE: usize = 4;
/// The most planes that an invocation computes.
const MOST_AT_ONCE: usize = 4;

pub(crate) struct Network {
    layers: Vec<Layer>,
    /// That of the features, and then of each layer's result.
    shapes: Vec<Shape>,
}

#[derive(Clone, Copy, PartialEq)]
struct Shape {
    /// How many times the size has been halved.
    level: u32,
    planes: usize,
}

struct Layer {
    kernel: Kernel,
    /// The images that it reads. With one source, that stands twice.
    sources: [usize; 2],
}

/// The features, and then each layer's result. Images that are not needed at the same time share a texture.
pub(crate) struct Images(Vec<Texture>);

/// A layer in the file.
struct Convolution {
    sources: Vec<usize>,
    /// The result's channels, the sources' channels, and the taps down and across.
    dimensions: [usize; 4],
    weights: Vec<f32>,
    biases: Vec<f32>,
}

impl Network {
    /// Compiles one of the crate's own files of weights.
    pub fn new(device: &Device, name: &str, file: &[u8]) -> Self {
        let file = SafeTensors::deserialize(file).expect("the crate's weights are a safetensors file");
        let convolutions: Vec<_> = (0..).map_while(|number| Convolution::read(&file, number)).collect();
        let mut shapes = vec![Shape { level: 0, planes: convolutions[0].dimensions[1] / PLANE }];
        let mut layers = Vec::new();
        for (number, convolution) in convolutions.iter().enumerate() {
            let [channels, _, side, _] = convolution.dimensions;
            let first = shapes[convolution.sources[0]];
            let second = convolution.sources.get(1).map_or(Shape { planes: 0, ..first }, |&source| shapes[source]);
            let result = Shape { level: first.level + u32::from(side == 2), planes: channels / PLANE };
            let groups = result.planes.div_ceil(MOST_AT_ONCE);
            let at_once = result.planes.div_ceil(groups);
            let constants = [
                format!("const SIDE = {side};"),
                format!("const SOURCE_LEVEL = {}u;", first.level),
                format!("const FIRST_PLANES = {};", first.planes),
                format!("const SECOND_COARSER = {}u;", second.level - first.level),
                format!("const SECOND_PLANES = {};", second.planes),
                format!("const RESULT_LEVEL = {}u;", result.level),
                format!("const RESULT_PLANES = {};", result.planes),
                format!("const PLANES_AT_ONCE = {at_once};"),
                format!("const RECTIFIES = {};\n", number + 1 < convolutions.len()),
            ];
            let pieces = [wgsl!("common"), wgsl!("learned/steering"), &constants.join("\n"), wgsl!("learned/convolve")];
            let weights = convolution.in_order_of_use(groups, at_once);
            let label = format!("{name} {number}");
            let kernel = Kernel::weighted(device, &label, &pieces, &[Planes, Planes, StorePlanes], &weights, groups);
            let sources = [convolution.sources[0], convolution.sources[convolution.sources.len() - 1]];
            layers.push(Layer { kernel, sources });
            shapes.push(result);
        }
        Self { layers, shapes }
    }

    pub fn images(&self, context: &Context, size: [u32; 2]) -> Images {
        let mut textures: Vec<Texture> = Vec::new();
        for (image, shape) in self.shapes.iter().enumerate() {
            let still_read = self.layers[image.saturating_sub(1)..].iter().flat_map(|layer| layer.sources);
            let needed: Vec<_> = still_read.filter_map(|source| textures.get(source)).collect();
            let free = (0..image).find(|&old| self.shapes[old] == *shape && !needed.contains(&&textures[old]));
            textures.push(match free {
                Some(old) => textures[old].clone(),
                None => context.planes("network", shape.planes as u32, shape.size(size)),
            });
        }
        Images(textures)
    }

    /// Records every layer, for features that cover `size`.
    pub fn record(&self, context: &mut Context, encoder: &mut CommandEncoder, images: &Images, size: [u32; 2]) {
        for ((layer, shape), result) in self.layers.iter().zip(&self.shapes[1..]).zip(&images.0[1..]) {
            let [first, second] = layer.sources.map(|source| &images.0[source]);
            let invocations = shape.size(size).map(|side| side.div_ceil(2));
            context.run(encoder, &layer.kernel, invocations, &[first, second, result]);
        }
    }
}

impl Images {
    pub fn features(&self) -> &Texture {
        &self.0[0]
    }

    /// The last layer's result.
    pub fn steering(&self) -> &Texture {
        &self.0[self.0.len() - 1]
    }
}

impl Shape {
    fn size(self, full: [u32; 2]) -> [u32; 2] {
        full.map(|side| side.div_ceil(1 << self.level))
    }
}

impl Convolution {
    fn read(file: &SafeTensors, number: usize) -> Option<Self> {
        let tensor = |part| file.tensor(&format!("{number}.{part}")).ok();
        let floats = |bytes: &[u8]| bytes.chunks(2).map(|it| f16::from_le_bytes([it[0], it[1]]).to_f32()).collect();
        let weights = tensor("weight")?;
        Some(Self {
            sources: tensor("sources")?.data().iter().map(|&source| source.into()).collect(),
            dimensions: weights.shape().try_into().ok()?,
            weights: floats(weights.data()),
            biases: floats(tensor("bias")?.data()),
        })
    }

    /// For each group of planes: the biases, and then for each source plane and tap, a matrix for each of the group's
    /// planes. Channels past the last are 0.
    fn in_order_of_use(&self, groups: usize, at_once: usize) -> Vec<f32> {
        let [channels, source_channels, down, across] = self.dimensions;
        let taps = down * across;
        let mut values = Vec::new();
        for group in 0..groups {
            let mut add_matrices = |entry: &dyn Fn(usize, usize) -> f32| {
                for plane in group * at_once..(group + 1) * at_once {
                    for column in 0..PLANE {
                        let rows = PLANE * plane..PLANE * (plane + 1);
                        values.extend(rows.map(|row| if row < channels { entry(row, column) } else { 0.0 }));
                    }
                }
            };
            add_matrices(&|row, column| if column == 0 { self.biases[row] } else { 0.0 });
            for first in (0..source_channels).step_by(PLANE) {
                for tap in 0..taps {
                    add_matrices(&|row, column| self.weights[(row * source_channels + first + column) * taps + tap]);
                }
            }
        }
        values
    }
}
