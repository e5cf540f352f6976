//! Seeded pictures, frames and controls.

use std::sync::LazyLock;
use velatura::control::{Control, Group, Kind, Value};
use velatura::{Alpha, Builder, Controls, Encoding, Format, Frame, Image, ImageMut, Model, Motion, Renderer, tools};
use velatura_net::f16;

pub static MODEL: LazyLock<Model> = LazyLock::new(|| Model::open("test-small").unwrap());

pub const COLOR_FORMATS: [Format; 11] = {
    use Format::*;
    [Rgb8, Rgba8, Bgra8, Rgb16, Rgba16, RgbF16, RgbaF16, RgbF32, RgbaF32, Rgb10A2, Bgr10A2]
};
pub const ENCODINGS: [Encoding; 3] = [Encoding::Srgb, Encoding::Linear, Encoding::Hdr];

pub fn stand_in((width, height): (u32, u32)) -> Builder {
    tools::with_stand_in(Renderer::builder(&MODEL, width, height))
}

pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.below(1 << 24) as f32 / (1 << 24) as f32
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// A value of a control. A number is at its default half of the time, and otherwise in its range or a little
    /// above it. A network input may be a little below it too, where being negative has a meaning.
    fn value(&mut self, control: &Control) -> Value {
        let mut number = |usual: f32| {
            let (low, high) = control.range.clone().expect("a number has a range").into_inner();
            let past = 0.1 * (high - low);
            let below = if NETWORK_INPUTS.contains(&control.name) { past } else { 0.0 };
            if self.below(2) == 0 { usual } else { self.between(low - below, high + past) }
        };
        match (control.kind, control.default_value()) {
            (_, Value::Number(usual)) => Value::Number(number(usual)),
            (_, Value::Numbers(usual)) => Value::Numbers(usual.into_iter().map(number).collect()),
            (Kind::Switch, _) => Value::Switch(self.below(2) == 0),
            (Kind::Whole { max }, _) => Value::Whole(self.below(max.min(1 << 30) as usize + 1) as u32),
            (Kind::Choice(words), _) => Value::Choice(self.pick(words).into()),
            (kind, _) => panic!("no random value for {kind:?}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    pub size: (u32, u32),
    pub format: Format,
    pub bytes: Vec<u8>,
}

impl Picture {
    pub fn blank(size: (u32, u32), format: Format) -> Self {
        Self { size, format, bytes: vec![0; (size.0 * size.1) as usize * format.bytes_per_pixel()] }
    }

    /// Any bits at all: as floats, NaNs, infinities and subnormals too.
    pub fn any_bits(size: (u32, u32), format: Format, random: &mut Random) -> Self {
        let mut picture = Self::blank(size, format);
        picture.bytes.fill_with(|| random.below(256) as u8);
        picture
    }

    /// Integers of any value, or floats in a range.
    pub fn within(size: (u32, u32), format: Format, (low, high): (f32, f32), random: &mut Random) -> Self {
        let mut picture = Self::any_bits(size, format, random);
        let bytes = &mut picture.bytes;
        if format!("{format:?}").ends_with("F32") {
            bytes.as_chunks_mut().0.fill_with(|| random.between(low, high).to_ne_bytes());
        } else if format!("{format:?}").ends_with("F16") {
            bytes.as_chunks_mut().0.fill_with(|| f16::from_f32(random.between(low, high)).to_ne_bytes());
        }
        picture
    }

    pub fn image(&self) -> Image<'_> {
        Image::new(&self.bytes, self.size.0, self.size.1, self.format).unwrap()
    }

    pub fn output(&mut self) -> ImageMut<'_> {
        ImageMut::new(&mut self.bytes, self.size.0, self.size.1, self.format).unwrap()
    }
}

pub fn render(renderer: &mut Renderer, frame: &Frame, controls: &Controls, format: Format) -> Picture {
    let mut result = Picture::blank(renderer.output_size(), format);
    renderer.render(frame, controls, &mut result.output()).unwrap();
    result
}

/// A frame with a random choice of everything. The network's inputs come from `steady`, so that history can live.
pub struct Scene {
    pub controls: Controls,
    pub format: Format,
    color: Picture,
    encoding: Encoding,
    alpha: Alpha,
    guides: [Option<Picture>; 7],
}

impl Scene {
    pub fn new(size: (u32, u32), steady: u64, random: &mut Random) -> Self {
        use Format::*;
        let encoding = random.pick(&ENCODINGS);
        let range = if encoding == Encoding::Hdr { (-0.1, 4.0) } else { (-0.05, 1.05) };
        let mut picture = |size, formats: &[Format], range| {
            let format = random.pick(formats);
            let wild = random.below(8) == 0;
            if wild { Picture::any_bits(size, format, random) } else { Picture::within(size, format, range, random) }
        };
        let color = picture(size, &COLOR_FORMATS, range);
        let guides = [
            picture((7, 50), &[R8, R16, Rgb8, RgbaF32], (0.0, 1.2)),
            picture(size, &[RgF16, RgF32, RgbaF32], (-3.0, 3.0)),
            picture((size.0 + 3, size.1), &[R8, RF16, RF32], (-0.5, 1.5)),
            picture(size, &[RF32, RF16], (1.0, 1.3)),
            picture(size, &[Rgba8, RgbaF16], (-1.0, 1.5)),
            picture((5, 5), &[R8], (0.0, 1.0)),
            picture(size, &COLOR_FORMATS, range),
        ]
        .map(|picture| (random.below(2) == 0).then_some(picture));
        let (format, alpha) = (random.pick(&COLOR_FORMATS), random.pick(&[Alpha::Straight, Alpha::Premultiplied]));
        Self { controls: controls(&mut Random(steady), random), format, color, encoding, alpha, guides }
    }

    /// As `new`, without the back buffer that a renderer which upscales would refuse.
    pub fn to_upscale(size: (u32, u32), steady: u64, random: &mut Random) -> Self {
        let mut scene = Self::new(size, steady, random);
        scene.guides[6] = None;
        scene
    }

    /// The colour, and then the guides.
    pub fn pictures(&self) -> [Option<&Picture>; 8] {
        std::array::from_fn(|index| index.checked_sub(1).map_or(Some(&self.color), |index| self.guides[index].as_ref()))
    }

    pub fn frame(&self) -> Frame<'_> {
        self.frame_of(self.pictures().map(|picture| picture.map(Picture::image)))
    }

    /// The frame, with other views of its pictures.
    pub fn frame_of<'a>(&self, [color, guides @ ..]: [Option<Image<'a>>; 8]) -> Frame<'a> {
        let (mut f, motion) = (Frame::new(color.unwrap()), &mut None);
        [f.mask, *motion, f.confidence, f.depth, f.ui, f.ui_alpha, f.back_buffer] = guides;
        (f.encoding, f.alpha, f.motion) =
            (self.encoding, self.alpha, Some(motion.map_or(Motion::still(), Motion::pixels)));
        f
    }

    pub fn render(&self, renderer: &mut Renderer) -> Picture {
        render(renderer, &self.frame(), &self.controls, self.format)
    }
}

/// The controls whose change drops history.
const NETWORK_INPUTS: [&str; 7] = ["style", "tone", "structure", "auto_mask", "skin", "mask_blend", "later_tone"];

fn controls(steady: &mut Random, random: &mut Random) -> Controls {
    let mut controls = Controls::default();
    let is_graded = random.below(2) == 0;
    for control in Control::all() {
        let value = match control.name {
            // Hardware noise is CUDA's alone.
            "noise" => continue,
            "enabled" => Value::Switch(random.below(16) > 0),
            name if NETWORK_INPUTS.contains(&name) => steady.value(control),
            _ if control.group == Group::Grade && !is_graded => continue,
            _ => random.value(control),
        };
        control.set(&mut controls, &value).unwrap();
    }
    controls
}

/// Renders with as many frames in flight as there can be.
pub fn stream(renderer: &mut Renderer, scenes: &[Scene]) -> Vec<Picture> {
    let mut waiting = scenes.iter();
    let next = |scene: &Scene| {
        for scene in waiting.by_ref().take(Renderer::MAX_IN_FLIGHT - renderer.in_flight()) {
            renderer.submit(&scene.frame(), &scene.controls, scene.format).unwrap();
        }
        let mut result = Picture::blank(renderer.output_size(), scene.format);
        renderer.finish(&mut result.output()).unwrap();
        result
    };
    scenes.iter().map(next).collect()
}
