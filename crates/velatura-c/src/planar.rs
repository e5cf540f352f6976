//! Frames whose channels lie in planes of their own.

use crate::boundary::{Result, Versioned, choose, create, free, get, guard, init, lock, put, read, refusal};
use crate::constants::{VELATURA_CHANNELS_YCBCR, VELATURA_OK, VELATURA_TRACKING_ESTIMATE, VelaturaStatus};
use crate::controls::VelaturaControls;
use crate::frame::VelaturaImage;
use crate::model::VelaturaModel;
use crate::renderer::{VelaturaSettings, describe};
use std::ffi::{CString, c_char};
use std::sync::Mutex;
use velatura::Motion;
use velatura::planar::{
    Channels, ChromaLocation, Curve, Matrix, PlanarFormat, PlanarFrame, PlanarRenderer, Samples, Tracking,
};
use velatura::tools::{RawImage, render_planar_raw};

/// What the planes of a video hold, and where its history comes from. The default is 8-bit 4:2:0 with estimated motion.
#[repr(C)]
pub struct VelaturaPlanarFormat {
    pub struct_size: u32,
    /// VELATURA_CHANNELS_*.
    pub channels: u32,
    /// Of a sample: 8 to 16 for integers, which are the low bits of a uint16_t past 8; 16 or 32 for floats.
    pub bits: u32,
    /// Whether samples are floats. Those must be RGB.
    pub is_float: u32,
    /// For Y'CbCr: how many times chroma is halved across and down, up to twice. Its sides are rounded up.
    pub subsampling: [u32; 2],
    /// For Y'CbCr: VELATURA_MATRIX_*.
    pub matrix: u32,
    /// For Y'CbCr: VELATURA_CHROMA_*.
    pub chroma_location: u32,
    /// VELATURA_RANGE_*.
    pub range: u32,
    /// VELATURA_CURVE_*.
    pub curve: u32,
    /// Whether a plane of straight alpha follows the colour.
    pub alpha: u32,
    /// VELATURA_TRACKING_*.
    pub tracking: u32,
}

// SAFETY: it starts with its size, and holds only numbers.
unsafe impl Versioned for VelaturaPlanarFormat {
    const NAME: &str = "VelaturaPlanarFormat";
    const FIRST_SIZE: usize = 48;
}

impl Default for VelaturaPlanarFormat {
    fn default() -> Self {
        Self {
            struct_size: size_of::<Self>() as u32,
            channels: VELATURA_CHANNELS_YCBCR,
            bits: 8,
            is_float: 0,
            subsampling: [1, 1],
            matrix: 0,
            chroma_location: 0,
            range: 0,
            curve: 0,
            alpha: 0,
            tracking: VELATURA_TRACKING_ESTIMATE,
        }
    }
}

impl VelaturaPlanarFormat {
    fn resolve(&self) -> Result<(PlanarFormat, Tracking)> {
        use ChromaLocation::*;
        let mut format = match choose("channels", self.channels, &[Channels::Rgb, Channels::YCbCr, Channels::Gray])? {
            Channels::YCbCr => PlanarFormat::ycbcr(self.bits, self.subsampling),
            Channels::Gray => PlanarFormat::gray(self.bits),
            _ => PlanarFormat::rgb(Samples::Integer(self.bits)),
        };
        format.samples = match (self.is_float != 0, self.bits) {
            (false, bits) => Samples::Integer(bits),
            (true, 16) => Samples::F16,
            (true, 32) => Samples::F32,
            (true, bits) => return Err(refusal(format!("floats have {bits} bits: give 16 or 32"))),
        };
        format.matrix = choose("matrix", self.matrix, &[Matrix::Bt709, Matrix::Bt601, Matrix::Bt2020])?;
        let places = [Left, Center, TopLeft, Top, BottomLeft, Bottom];
        format.chroma_location = choose("chroma_location", self.chroma_location, &places)?;
        format.full_range = choose("range", self.range, &[format.full_range, false, true])?;
        format.curve = choose("curve", self.curve, &[Curve::Sdr, Curve::Pq, Curve::Hlg, Curve::Linear])?;
        format.alpha = self.alpha != 0;
        let ways = [Tracking::None, Tracking::Still, Tracking::Estimate, Tracking::Given];
        Ok((format, choose("tracking", self.tracking, &ways)?))
    }
}

/// The inputs of one frame of planes, in host memory. Only `planes` is needed.
#[repr(C)]
pub struct VelaturaPlanarFrame {
    pub struct_size: u32,
    /// Drops history before this frame.
    pub reset: u32,
    /// As many as the format has, in its order and then any alpha; the rest are not read. Each has one channel:
    /// VELATURA_FORMAT_R8, R16, R_F16 or R_F32.
    pub planes: [VelaturaImage; 4],
    /// As in VelaturaFrame.
    pub mask: VelaturaImage,
    /// With VELATURA_TRACKING_GIVEN: as in VelaturaFrame.
    pub motion: VelaturaImage,
    pub confidence: VelaturaImage,
    pub motion_scale: [f32; 2],
    /// Whether `index` counts.
    pub has_index: u64,
    /// The frame's number. Any but the next one drops history, so frames may be asked for in any order.
    pub index: u64,
}

// SAFETY: it starts with its size, and holds only numbers and raw pointers.
unsafe impl Versioned for VelaturaPlanarFrame {
    const NAME: &str = "VelaturaPlanarFrame";
    const FIRST_SIZE: usize = 32 + 7 * size_of::<VelaturaImage>();
}

impl Default for VelaturaPlanarFrame {
    fn default() -> Self {
        // SAFETY: numbers and raw pointers may be zero.
        Self { struct_size: size_of::<Self>() as u32, motion_scale: [1.0; 2], ..unsafe { std::mem::zeroed() } }
    }
}

/// Renders the frames of one video, from planes to planes of the same format.
pub struct VelaturaPlanarRenderer {
    renderer: Mutex<PlanarRenderer>,
    planes: usize,
    output_size: (u32, u32),
    description: CString,
}

/// Fills in the defaults. `size` is `sizeof(VelaturaPlanarFormat)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_planar_format_init(format: *mut VelaturaPlanarFormat, size: usize) -> VelaturaStatus {
    // SAFETY: the header's rule for pointers.
    unsafe { init(format, size) }
}

/// Fills in the defaults, with no images. `size` is `sizeof(VelaturaPlanarFrame)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_planar_frame_init(frame: *mut VelaturaPlanarFrame, size: usize) -> VelaturaStatus {
    // SAFETY: the header's rule for pointers.
    unsafe { init(frame, size) }
}

/// Chooses a device and sets memory aside. Null `settings` and a null `format` are the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_planar_renderer_new(
    model: *const VelaturaModel,
    width: u32,
    height: u32,
    settings: *const VelaturaSettings,
    format: *const VelaturaPlanarFormat,
    renderer: *mut *mut VelaturaPlanarRenderer,
) -> VelaturaStatus {
    // SAFETY: the header's rule for pointers.
    unsafe {
        create(renderer, || {
            let (format, tracking) = read(format)?.resolve()?;
            let renderer = read(settings)?.build(&get(model, "the model")?.model, width, height)?;
            let renderer = PlanarRenderer::new(renderer, format, tracking)?;
            Ok(VelaturaPlanarRenderer {
                planes: format.plane_sizes(width, height).len(),
                output_size: renderer.output_size(),
                description: describe(renderer.selection()),
                renderer: Mutex::new(renderer),
            })
        })
    }
}

/// As velatura_renderer_describe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_planar_renderer_describe(renderer: *const VelaturaPlanarRenderer) -> *const c_char {
    // SAFETY: the header's rule for pointers.
    unsafe { renderer.as_ref() }.map_or(c"", |renderer| &renderer.description).as_ptr()
}

/// Stores the size of a result: that of a frame, unless the settings upscale.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_planar_renderer_output_size(
    renderer: *const VelaturaPlanarRenderer,
    width: *mut u32,
    height: *mut u32,
) -> VelaturaStatus {
    // SAFETY: the header's rule for pointers.
    unsafe {
        match put(width, || Ok(get(renderer, "the renderer")?.output_size.0)) {
            VELATURA_OK => put(height, || Ok(get(renderer, "the renderer")?.output_size.1)),
            failure => failure,
        }
    }
}

/// Renders a frame, and waits for it. Null `controls` are the defaults. `output` points to as many planes as the format
/// has, of the result's sizes. They may be the frame's own, but must not overlap each other.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_render_planar(
    renderer: *mut VelaturaPlanarRenderer,
    frame: *const VelaturaPlanarFrame,
    controls: *const VelaturaControls,
    output: *const VelaturaImage,
) -> VelaturaStatus {
    // SAFETY: the header's rule for pointers, which covers the images' too.
    guard(|| unsafe {
        let (renderer, given, controls) = (get(renderer, "the renderer")?, read(frame)?, read(controls)?.resolve()?);
        let mut planes = Vec::new();
        let mut outputs: Vec<RawImage> = Vec::new();
        get(output, "the output")?;
        for index in 0..renderer.planes {
            let name = format!("plane {index}");
            planes.push(given.planes[index].view(&name)?.ok_or_else(|| refusal(format!("the frame has no {name}")))?);
            outputs.push((*output.add(index)).raw()?);
        }
        let mut frame = PlanarFrame::new(&planes);
        let [x, y] = given.motion_scale;
        frame.mask = given.mask.view("mask")?;
        frame.motion = given.motion.view("motion")?.map(|image| Motion::pixels(image).scaled(x, y));
        frame.confidence = given.confidence.view("confidence")?;
        frame.reset = given.reset != 0;
        frame.index = (given.has_index != 0).then_some(given.index);
        Ok(render_planar_raw(&mut *lock(&renderer.renderer)?, &frame, &controls, &outputs)?)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_planar_renderer_free(renderer: *mut VelaturaPlanarRenderer) {
    // SAFETY: the header's rule for handles.
    unsafe { free(renderer) };
}
