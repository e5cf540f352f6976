//! Renderers, and the calls that render.

use crate::boundary::{Result, Versioned, c_text, choose, create, free, get, guard, init, lock, put, read, refusal};
use crate::constants::{FORMATS, VELATURA_OK, VelaturaStatus};
use crate::controls::VelaturaControls;
use crate::frame::{VelaturaFrame, VelaturaImage};
use crate::model::VelaturaModel;
use std::ffi::{CString, c_char, c_void};
use std::sync::{Mutex, MutexGuard, OnceLock};
use velatura::cuda::Stream;
use velatura::tools::render_raw;
use velatura::{Backend, Model, Precision, Renderer, Selection};

/// cbindgen:ignore
pub const BACKENDS: &[Backend] = &[Backend::Auto, Backend::Cuda, Backend::Wgpu, Backend::Cpu];

/// What a renderer keeps for life.
#[repr(C)]
pub struct VelaturaSettings {
    pub struct_size: u32,
    /// VELATURA_BACKEND_*.
    pub backend: u32,
    /// VELATURA_PRECISION_*.
    pub precision: u32,
    /// Which GPU, as `velatura doctor` and CUDA number them, or -1 for the first that can be used.
    pub device: i32,
    /// Runs the network at this fraction of the output's size, above 0 and up to 1, and enlarges its edit.
    pub scale: f32,
    /// Runs the network this many times a frame, up to 16.
    pub passes: u32,
    /// Enlarges each frame this many times, from 1 to 4, ahead of the network. 0 is taken for 1.
    pub upscale: f32,
    /// Unless both are 0, enlarges each frame to this size instead. Its sides are 1 to 4 times the frame's.
    pub output_width: u32,
    pub output_height: u32,
}

// SAFETY: it starts with its size, and holds only numbers.
unsafe impl Versioned for VelaturaSettings {
    const NAME: &str = "VelaturaSettings";
    const FIRST_SIZE: usize = 24;
}

impl Default for VelaturaSettings {
    fn default() -> Self {
        Self {
            struct_size: size_of::<Self>() as u32,
            backend: 0,
            precision: 0,
            device: -1,
            scale: 1.0,
            passes: 1,
            upscale: 1.0,
            output_width: 0,
            output_height: 0,
        }
    }
}

impl VelaturaSettings {
    pub fn build(&self, model: &Model, width: u32, height: u32) -> Result<Renderer> {
        let precision = choose("precision", self.precision, &[Precision::Auto, Precision::Exact, Precision::Fast])?;
        let builder = Renderer::builder(model, width, height).backend(choose("backend", self.backend, BACKENDS)?);
        let builder = builder.precision(precision).scale(self.scale).passes(self.passes);
        // A program from before this field may fill the struct itself, and so leave it at 0.
        let upscale = if self.upscale == 0.0 { 1.0 } else { self.upscale };
        let mut builder = match (self.output_width, self.output_height) {
            (0, 0) => builder.upscale(upscale),
            (width, height) if upscale == 1.0 => builder.output_size(width, height),
            _ => return Err(refusal("both upscale and an output size are set: give one of them")),
        };
        if let Ok(device) = usize::try_from(self.device) {
            builder = builder.device(device);
        }
        Ok(builder.build()?)
    }
}

pub fn backend_number(backend: Backend) -> u32 {
    BACKENDS.iter().position(|&known| known == backend).unwrap_or(0) as u32
}

pub fn describe(chosen: &Selection) -> CString {
    let mut lines = vec![format!("{} ({}), precision {}", chosen.backend, chosen.device, chosen.precision)];
    lines.extend_from_slice(&chosen.passed_over);
    c_text(&lines.join("\n"))
}

/// Renders frames of one size, and keeps their history.
pub struct VelaturaRenderer {
    renderer: Mutex<Renderer>,
    backend: u32,
    description: CString,
    pub(crate) stream: OnceLock<Stream>,
}

pub unsafe fn borrow<'a>(renderer: *const VelaturaRenderer) -> Result<MutexGuard<'a, Renderer>> {
    // SAFETY: the header's rule for pointers.
    lock(&unsafe { get(renderer, "the renderer") }?.renderer)
}

/// Fills in the defaults. `size` is `sizeof(VelaturaSettings)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_settings_init(settings: *mut VelaturaSettings, size: usize) -> VelaturaStatus {
    // SAFETY: the header's rule for pointers.
    unsafe { init(settings, size) }
}

/// Chooses a device and sets memory aside. Null `settings` are the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_renderer_new(
    model: *const VelaturaModel,
    width: u32,
    height: u32,
    settings: *const VelaturaSettings,
    renderer: *mut *mut VelaturaRenderer,
) -> VelaturaStatus {
    // SAFETY: the header's rule for pointers.
    unsafe {
        create(renderer, || {
            let renderer = read(settings)?.build(&get(model, "the model")?.model, width, height)?;
            let (backend, description) = (backend_number(renderer.selection().backend), describe(renderer.selection()));
            Ok(VelaturaRenderer { renderer: Mutex::new(renderer), backend, description, stream: OnceLock::new() })
        })
    }
}

/// The VELATURA_BACKEND_* in use. It is VELATURA_BACKEND_AUTO only for null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_renderer_backend(renderer: *const VelaturaRenderer) -> u32 {
    // SAFETY: the header's rule for pointers.
    unsafe { renderer.as_ref() }.map_or(0, |renderer| renderer.backend)
}

/// For people: the back end, device and precision, and then a line for each that was passed over.
/// The text lasts as long as the renderer, and is empty for null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_renderer_describe(renderer: *const VelaturaRenderer) -> *const c_char {
    // SAFETY: the header's rule for pointers.
    unsafe { renderer.as_ref() }.map_or(c"", |renderer| &renderer.description).as_ptr()
}

/// Stores the size of the output: that of a frame, unless the settings upscale.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_renderer_output_size(
    renderer: *const VelaturaRenderer,
    width: *mut u32,
    height: *mut u32,
) -> VelaturaStatus {
    // SAFETY: the header's rule for pointers.
    unsafe {
        match put(width, || Ok(borrow(renderer)?.output_size().0)) {
            VELATURA_OK => put(height, || Ok(borrow(renderer)?.output_size().1)),
            failure => failure,
        }
    }
}

/// Changes the size of a frame, and drops history. The same size changes nothing. The settings still hold.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_renderer_resize(
    renderer: *mut VelaturaRenderer,
    width: u32,
    height: u32,
) -> VelaturaStatus {
    // SAFETY: the header's rule for pointers.
    guard(|| Ok(unsafe { borrow(renderer) }?.resize(width, height)?))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_renderer_free(renderer: *mut VelaturaRenderer) {
    // SAFETY: the header's rule for handles.
    unsafe { free(renderer) };
}

unsafe fn render(
    renderer: *mut VelaturaRenderer,
    (frame, controls): (*const VelaturaFrame, *const VelaturaControls),
    output: *const VelaturaImage,
    stream: Option<&Stream>,
) -> Result {
    // SAFETY: the header's rule for pointers, which covers the images' too.
    unsafe {
        let ((frame, inputs), controls) = (read(frame)?.resolve()?, read(controls)?.resolve()?);
        let output = get(output, "the output")?.raw()?;
        Ok(render_raw(&mut *borrow(renderer)?, (&frame, &inputs), &controls, output, stream)?)
    }
}

/// Renders a frame in host memory, and waits for it. Null `controls` are the defaults.
/// `output` has the renderer's output size and any format of three or four channels. It may overlap an input.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_render(
    renderer: *mut VelaturaRenderer,
    frame: *const VelaturaFrame,
    controls: *const VelaturaControls,
    output: *const VelaturaImage,
) -> VelaturaStatus {
    // SAFETY: the header's rule for pointers.
    guard(|| unsafe { render(renderer, (frame, controls), output, None) })
}

/// Enqueues a frame in CUDA memory on `stream`, and returns without waiting. The pixels are used until it is done.
/// `stream` is a cudaStream_t or CUstream of the device's primary context. Null is the legacy default stream.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_render_on_stream(
    renderer: *mut VelaturaRenderer,
    frame: *const VelaturaFrame,
    controls: *const VelaturaControls,
    output: *const VelaturaImage,
    stream: *mut c_void,
) -> VelaturaStatus {
    // SAFETY: the header's rule for pointers.
    guard(|| unsafe { render(renderer, (frame, controls), output, Some(&Stream::from_raw(stream))) })
}

/// Starts a frame in host memory, whose output will have `format`. Its images are free again when this returns.
/// Up to three may be in flight, and on a GPU their copies overlap each other's network.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_submit(
    renderer: *mut VelaturaRenderer,
    frame: *const VelaturaFrame,
    controls: *const VelaturaControls,
    format: u32,
) -> VelaturaStatus {
    // SAFETY: the header's rule for pointers.
    guard(|| unsafe {
        let (frame, controls) = (read(frame)?.resolve()?.0, read(controls)?.resolve()?);
        Ok(borrow(renderer)?.submit(&frame, &controls, choose("format", format, FORMATS)?)?)
    })
}

/// Waits for the oldest submitted frame, and writes it to `output`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_finish(
    renderer: *mut VelaturaRenderer,
    output: *const VelaturaImage,
) -> VelaturaStatus {
    // SAFETY: the header's rule for pointers.
    guard(|| unsafe { Ok(borrow(renderer)?.finish(&mut get(output, "the output")?.raw()?.view_mut()?)?) })
}
