//! A pipeline whose lanes can be seen and whose head can be set.

use std::sync::{Arc, Mutex};
use velatura_frame::{Controls, CpuPipeline, Format, Frame, Image, ImageMut, Memory, Pipeline, Sequence, Shape};
use velatura_net::{Engine, EngineError, Probe, Size, f16};

pub const BLEND_SCALE: f32 = 0.75;

pub type Lanes = [f32; 16];
type Head = dyn Fn(&Lanes) -> [f32; 4] + Send;

struct Spy {
    runs: Arc<Mutex<Vec<Vec<Lanes>>>>,
    head: Box<Head>,
}

impl Engine for Spy {
    fn run(&mut self, lanes: &[f16], head: &mut [f16]) -> Result<(), EngineError> {
        let lanes: Vec<Lanes> = lanes.as_chunks().0.iter().map(|lanes| lanes.map(f16::to_f32)).collect();
        assert!(lanes.as_flattened().iter().all(|lane| lane.is_finite()));
        head.as_chunks_mut()
            .0
            .iter_mut()
            .zip(&lanes)
            .for_each(|(to, lanes)| *to = (self.head)(lanes).map(f16::from_f32));
        self.runs.lock().unwrap().push(lanes);
        Ok(())
    }

    fn capture(&mut self, _: &[f16], _: &mut [f16], _: Probe<'_>) -> Result<(), EngineError> {
        Err("not needed".into())
    }
}

pub struct Rig {
    pub shape: Shape,
    sequence: Sequence,
    pipeline: CpuPipeline,
    runs: Arc<Mutex<Vec<Vec<Lanes>>>>,
}

impl Rig {
    pub fn new(source: &Picture, head: [f32; 4]) -> Self {
        Self::with(source, 1.0, 1, move |_| head)
    }

    pub fn with(
        source: &Picture,
        scale: f32,
        passes: usize,
        head: impl Fn(&Lanes) -> [f32; 4] + Send + 'static,
    ) -> Self {
        let shape = Shape::new(source.size, scale, passes).unwrap();
        let padded = Size::new(shape.working.width + 24, shape.working.height + 24);
        let shape = shape.with_field(velatura_net::Field::for_tests(padded));
        let runs = Arc::default();
        let pipeline =
            CpuPipeline::new(shape, Box::new(Spy { runs: Arc::clone(&runs), head: Box::new(head) }), Memory::default());
        Self { shape, sequence: Sequence::new(shape, BLEND_SCALE), pipeline, runs }
    }

    pub fn render_as(&mut self, frame: &Frame, controls: &Controls, format: Format) -> Vec<u8> {
        self.runs.lock().unwrap().clear();
        let mut bytes = vec![0; self.shape.size.area() * format.bytes_per_pixel()];
        let output = ImageMut::new(&mut bytes, frame.color.width(), frame.color.height(), format).unwrap();
        let job;
        (job, self.sequence) = self.sequence.next(frame, controls, format).unwrap();
        self.pipeline.render(&job, &mut [output]).unwrap();
        bytes
    }

    pub fn render(&mut self, frame: &Frame, controls: &Controls) -> Picture {
        let bytes = self.render_as(frame, controls, Format::RgbaF32);
        Picture { size: self.shape.size, pixels: bytes.chunks(16).map(bytemuck::pod_read_unaligned).collect() }
    }

    /// Of the last frame.
    pub fn lanes(&self, pass: usize, x: usize, y: usize) -> Lanes {
        self.runs.lock().unwrap()[pass][y * self.shape.field.size().width + x]
    }

    /// The history that the network saw, as a colour.
    pub fn history(&self, x: usize, y: usize) -> [f64; 3] {
        std::array::from_fn(|c| f64::from(self.lanes(0, x, y)[7 + c]) * 8.0 + 0.5)
    }

    pub fn has_history(&self, x: usize, y: usize) -> bool {
        let lanes = self.lanes(0, x, y);
        lanes[4..7] != lanes[7..10]
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    pub size: Size,
    pub pixels: Vec<[f32; 4]>,
}

impl Picture {
    pub fn from_fn(width: usize, height: usize, pixel: impl Fn(usize, usize) -> [f32; 4]) -> Self {
        Self {
            size: Size::new(width, height),
            pixels: (0..width * height).map(|i| pixel(i % width, i / width)).collect(),
        }
    }

    pub fn flat(width: usize, height: usize, pixel: [f32; 4]) -> Self {
        Self::from_fn(width, height, |_, _| pixel)
    }

    /// Opaque, with unrelated colours from 0 to 1 that halves hold exactly.
    pub fn speckled(width: usize, height: usize) -> Self {
        let value = |x: usize, y: usize, c: usize| ((x * 7 + y * 131 + c * 57 + 3).pow(3) % 1021) as f32 / 1024.0;
        Self::from_fn(width, height, |x, y| [value(x, y, 0), value(x, y, 1), value(x, y, 2), 1.0])
    }

    pub fn image(&self) -> Image<'_> {
        Image::new(self.pixels.as_flattened(), self.size.width as u32, self.size.height as u32, Format::RgbaF32)
            .unwrap()
    }

    pub fn frame(&self) -> Frame<'_> {
        Frame::new(self.image())
    }

    pub fn at(&self, x: usize, y: usize) -> [f64; 3] {
        std::array::from_fn(|c| self.pixels[y * self.size.width + x][c].into())
    }

    pub fn places(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let size = self.size;
        (0..size.area()).map(move |i| (i % size.width, i / size.width))
    }

    #[track_caller]
    pub fn assert_is(&self, tolerance: f64, expected: impl Fn(usize, usize) -> [f64; 3]) {
        for (x, y) in self.places() {
            assert_near(self.at(x, y), expected(x, y), tolerance);
        }
    }
}

pub fn controls(set: impl FnOnce(&mut Controls)) -> Controls {
    let mut controls = Controls::default();
    set(&mut controls);
    controls
}

#[track_caller]
pub fn assert_near(found: [f64; 3], expected: [f64; 3], tolerance: f64) {
    let near = |c: usize| (found[c] - expected[c]).abs() <= tolerance * expected[c].abs().max(1.0);
    assert!((0..3).all(near), "found {found:?}, expected {expected:?}");
}

pub fn each(f: impl Fn(usize) -> f64) -> [f64; 3] {
    std::array::from_fn(f)
}

pub fn sat(x: f64) -> f64 {
    x.clamp(0.0, 1.0)
}

pub fn encode(x: f64) -> f64 {
    if x <= 0.0031308 { x * 12.92 } else { 1.055 * x.powf(1.0 / 2.4) - 0.055 }
}

pub fn decode(x: f64) -> f64 {
    if x <= 0.04045 { x / 12.92 } else { ((x + 0.055) / 1.055).powf(2.4) }
}

pub fn luminance([r, g, b]: [f64; 3]) -> f64 {
    0.2126 * r + 0.7152 * g + 0.0722 * b
}
