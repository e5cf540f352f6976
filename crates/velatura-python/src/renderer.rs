//! A renderer that takes its size from each frame.

use crate::controls::{Options, choose, extract};
use crate::errors::{InputError, raise};
use crate::pixels::Pixels;
use crate::threads::DroppedAside;
use crate::{Model, threads};
use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use pyo3::types::{PyDict, PyString};
use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use velatura::cuda::Stream;
use velatura::tools::video::Tracking;
use velatura::tools::{RawImage, render_raw};
use velatura::{Backend, Error, Frame, Motion, Precision};
use velatura_jobs::{LazyRenderer, MotionFollower, Settings};

#[pyclass(frozen, module = "velatura._native")]
pub struct Renderer(DroppedAside<Mutex<State>>);

struct State {
    model: velatura::Model,
    settings: Settings,
    /// Built for the first frame, and again after a device has failed.
    renderer: LazyRenderer,
    follower: MotionFollower,
}

/// One frame's arguments.
struct Call {
    images: HashMap<String, RawImage>,
    tracking: Tracking,
    options: Options,
    /// For CUDA images: their device and stream.
    cuda: Option<(usize, usize)>,
}

#[pymethods]
impl Renderer {
    #[new]
    #[expect(clippy::too_many_arguments, reason = "each is a keyword of the package's `Renderer`")]
    fn new(
        model: &Model,
        backend: &str,
        precision: &str,
        device: &Bound<PyAny>,
        scale: &Bound<PyAny>,
        passes: &Bound<PyAny>,
        upscale: &Bound<PyAny>,
        size: &Bound<PyAny>,
    ) -> PyResult<Self> {
        let mut settings = Settings::default();
        settings.upscale = extract("upscale", upscale)?;
        settings.size = extract("size", size)?;
        if settings.upscale != 1.0 && settings.size.is_some() {
            return Err(InputError::new_err("both upscale and size are given: give one of them"));
        }
        settings.backend = backend.parse::<Backend>().map_err(raise)?;
        settings.precision = precision.parse::<Precision>().map_err(raise)?;
        settings.device = extract("device", device)?;
        settings.scale = extract("scale", scale)?;
        settings.passes = extract("passes", passes)?;
        let model = velatura::Model::clone(&model.loaded);
        let state = State { model, settings, renderer: LazyRenderer::default(), follower: MotionFollower::default() };
        Ok(Self(DroppedAside::new(Mutex::new(state))))
    }

    /// `images` holds NumPy arrays or DLPack capsules by name, `image` and `out` among them. `motion` may be a word.
    fn render(&self, images: &Bound<PyDict>, options: &Bound<PyDict>, cuda: Option<(usize, usize)>) -> PyResult<()> {
        let (py, mut lent) = (images.py(), Vec::new());
        let mut call = Call { images: HashMap::new(), tracking: Tracking::None, options: Options::new(options)?, cuda };
        for (name, object) in images {
            let name: String = name.extract()?;
            if name == "motion" && object.is_instance_of::<PyString>() {
                call.tracking =
                    choose(&name, &object, &[("estimate", Tracking::Estimate), ("still", Tracking::Still)])?;
                continue;
            }
            let pixels = Pixels::new(&name, object)?;
            call.images.insert(name, pixels.raw);
            lent.push(pixels);
        }
        if cuda.is_some() && call.tracking == Tracking::Estimate {
            return Err(InputError::new_err("motion is estimated in host memory only: give vectors, or CPU arrays"));
        }
        let state = &mut *self.state(py);
        // SAFETY: `lent` keeps the images alive until the call returns, and the package keeps CUDA's in stream order.
        let mut render = || unsafe { state.render(&call) };
        // Enqueuing takes less time than waking another thread.
        let outcome = if cuda.is_some() { py.detach(render) } else { threads::run(py, &mut render)? };
        if matches!(outcome, Err(Error::Device(_))) {
            state.release();
        }
        outcome.map_err(raise)
    }

    /// The width and height of the output for an image of this size.
    fn output_size(&self, py: Python, width: u32, height: u32) -> PyResult<(u32, u32)> {
        self.state(py).settings.enlargement().output_size((width, height)).map_err(raise)
    }

    /// The back end, precision, device and what was passed over.
    fn selection(&self, py: Python) -> Option<(String, String, String, Vec<String>)> {
        let chosen = self.state(py).renderer.built()?.selection().clone();
        Some((chosen.backend.to_string(), chosen.precision.to_string(), chosen.device, chosen.passed_over))
    }

    fn close(&self, py: Python) -> PyResult<()> {
        let state = &mut *self.state(py);
        threads::run(py, || state.release())
    }
}

impl Renderer {
    fn state(&self, py: Python) -> MutexGuard<'_, State> {
        self.0.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn release(&mut self) {
        self.renderer.release();
        self.follower = MotionFollower::default();
    }

    /// The settings, with the device of a CUDA array where they leave that open.
    fn settings_on(&self, cuda_device: Option<usize>) -> Settings {
        let mut settings = self.settings.clone();
        if cuda_device.is_some() && settings.backend == Backend::Auto {
            settings.backend = Backend::Cuda;
        }
        settings.device = settings.device.or(cuda_device);
        settings
    }

    /// # Safety
    /// The call's images must be there until the frame is done, and its stream must be one of their device.
    unsafe fn render(&mut self, Call { images, tracking, options, cuda }: &Call) -> Result<(), Error> {
        // SAFETY: the caller vouches for them.
        let view = |name: &str| images.get(name).map(|image| unsafe { image.view() }).transpose();
        let (Some(color), Some(&output)) = (view("image")?, images.get("out")) else {
            return Err(velatura::InputError::new("a frame needs an image and an output").into());
        };
        let (mut frame, size @ (width, height)) = (Frame::new(color), (color.width(), color.height()));
        (frame.encoding, frame.alpha, frame.reset, frame.index) =
            (options.encoding, options.alpha, options.reset, options.index);
        [frame.mask, frame.confidence, frame.depth] = [view("mask")?, view("confidence")?, view("depth")?];
        [frame.ui, frame.ui_alpha, frame.back_buffer] = [view("ui")?, view("ui_alpha")?, view("back_buffer")?];
        let [x, y] = options.motion_scale.unwrap_or([1.0; 2]);
        frame.motion = view("motion")?.map(|image| Motion::pixels(image).scaled(x, y));
        frame.motion = frame.motion.or((*tracking == Tracking::Still).then(Motion::still));
        options.controls.check()?;
        let settings = self.settings_on(cuda.map(|(device, _)| device));
        let renderer = self.renderer.sized(&self.model, &settings, size, settings.enlargement())?;

        // It is put back only if the frame is rendered, since it has then moved on with history.
        let mut follower = std::mem::take(&mut self.follower);
        if *tracking == Tracking::Estimate {
            follower.follow(&color, &mut frame, [0, 0, width, height])?;
        }
        let inputs: Vec<_> = images.iter().filter(|(name, _)| *name != "out").map(|(_, image)| *image).collect();
        // SAFETY: the caller vouches for the stream and the output.
        unsafe {
            let stream = cuda.map(|(_, stream)| Stream::from_raw(stream as _));
            render_raw(renderer, (&frame, &inputs), &options.controls, output, stream.as_ref())?;
        }
        if *tracking == Tracking::Estimate {
            self.follower = follower;
        }
        Ok(())
    }
}
