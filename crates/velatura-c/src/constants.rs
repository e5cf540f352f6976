//! The header's numbers. They are plain integers, so that a wrong one is an error and not undefined behaviour.
#![expect(dead_code, reason = "the source indexes lists with most of them")]

use velatura::Format;

/// VELATURA_OK or a VELATURA_ERROR_*. After an error, velatura_last_error has its text.
pub type VelaturaStatus = u32;

pub const VELATURA_OK: VelaturaStatus = 0;
/// An argument, an image or a control cannot be used. Nothing was changed.
pub const VELATURA_ERROR_INPUT: VelaturaStatus = 1;
/// A model could not be loaded.
pub const VELATURA_ERROR_MODEL: VelaturaStatus = 2;
/// The frame is past the size limit, or needs more memory than there is.
pub const VELATURA_ERROR_TOO_LARGE: VelaturaStatus = 3;
/// The back end, device, precision or kind of noise is not there.
pub const VELATURA_ERROR_UNAVAILABLE: VelaturaStatus = 4;
/// The device failed. Free the renderer, and make a new one.
pub const VELATURA_ERROR_DEVICE: VelaturaStatus = 5;
/// A fault in the library. Free the handles of the call.
pub const VELATURA_ERROR_INTERNAL: VelaturaStatus = 6;

/// Which model of a DLL that holds both. By default it is the large one.
pub const VELATURA_VARIANT_DEFAULT: u32 = 0;
pub const VELATURA_VARIANT_LARGE: u32 = 1;
pub const VELATURA_VARIANT_SMALL: u32 = 2;

/// Auto is CUDA if a device can be used, then another GPU, then the CPU.
pub const VELATURA_BACKEND_AUTO: u32 = 0;
pub const VELATURA_BACKEND_CUDA: u32 = 1;
pub const VELATURA_BACKEND_WGPU: u32 = 2;
pub const VELATURA_BACKEND_CPU: u32 = 3;

/// Exact gives the same bytes on every back end. Auto is exact where tensor cores do it.
pub const VELATURA_PRECISION_AUTO: u32 = 0;
pub const VELATURA_PRECISION_EXACT: u32 = 1;
pub const VELATURA_PRECISION_FAST: u32 = 2;

/// Samples have the machine's byte order, and integers stand for 0 to 1. Colour needs three or four channels.
pub const VELATURA_FORMAT_RGB8: u32 = 0;
pub const VELATURA_FORMAT_RGBA8: u32 = 1;
pub const VELATURA_FORMAT_BGRA8: u32 = 2;
pub const VELATURA_FORMAT_RGB16: u32 = 3;
pub const VELATURA_FORMAT_RGBA16: u32 = 4;
pub const VELATURA_FORMAT_RGB_F16: u32 = 5;
pub const VELATURA_FORMAT_RGBA_F16: u32 = 6;
pub const VELATURA_FORMAT_RGB_F32: u32 = 7;
pub const VELATURA_FORMAT_RGBA_F32: u32 = 8;
pub const VELATURA_FORMAT_R8: u32 = 9;
pub const VELATURA_FORMAT_R16: u32 = 10;
pub const VELATURA_FORMAT_R_F16: u32 = 11;
pub const VELATURA_FORMAT_R_F32: u32 = 12;
pub const VELATURA_FORMAT_RG_F16: u32 = 13;
pub const VELATURA_FORMAT_RG_F32: u32 = 14;
/// One uint32_t with ten bits each of red, green and blue, from the lowest up, and two of alpha; or with blue lowest.
/// Vulkan calls them A2B10G10R10 and A2R10G10B10.
pub const VELATURA_FORMAT_RGB10_A2: u32 = 15;
pub const VELATURA_FORMAT_BGR10_A2: u32 = 16;

/// cbindgen:ignore
pub const FORMATS: &[Format] = {
    use Format::*;
    &[
        Rgb8, Rgba8, Bgra8, Rgb16, Rgba16, RgbF16, RgbaF16, RgbF32, RgbaF32, R8, R16, RF16, RF32, RgF16, RgF32,
        Rgb10A2, Bgr10A2,
    ]
};

/// Where an image lies.
pub const VELATURA_LOCATION_HOST: u32 = 0;
pub const VELATURA_LOCATION_CUDA: u32 = 1;

/// Display-encoded from 0 to 1, linear from 0 to 1, or linear with no upper limit.
pub const VELATURA_ENCODING_SRGB: u32 = 0;
pub const VELATURA_ENCODING_LINEAR: u32 = 1;
pub const VELATURA_ENCODING_HDR: u32 = 2;

/// Whether colour is multiplied by alpha.
pub const VELATURA_ALPHA_STRAIGHT: u32 = 0;
pub const VELATURA_ALPHA_PREMULTIPLIED: u32 = 1;

/// How a mask meets auto mask. With none, a mask turns auto mask off.
pub const VELATURA_MASK_BLEND_NONE: u32 = 0;
pub const VELATURA_MASK_BLEND_MEAN: u32 = 1;
pub const VELATURA_MASK_BLEND_MIN: u32 = 2;
pub const VELATURA_MASK_BLEND_MAX: u32 = 3;

/// Hardware noise is the vendor's, and exists on CUDA only.
pub const VELATURA_NOISE_PORTABLE: u32 = 0;
pub const VELATURA_NOISE_HARDWARE: u32 = 1;

/// What a pixel gets that was outside the previous frame: no history, or that of the nearest edge.
pub const VELATURA_OFF_SCREEN_REJECT: u32 = 0;
pub const VELATURA_OFF_SCREEN_CLAMP: u32 = 1;

/// How the edit made at a working scale is enlarged.
pub const VELATURA_TRANSFER_GUIDED: u32 = 0;
pub const VELATURA_TRANSFER_OKLAB: u32 = 1;

/// The planes of a planar frame, in their order: red, green and blue; luma, Cb and Cr; or luma alone.
pub const VELATURA_CHANNELS_RGB: u32 = 0;
pub const VELATURA_CHANNELS_YCBCR: u32 = 1;
pub const VELATURA_CHANNELS_GRAY: u32 = 2;

/// The weights of red, green and blue in luma.
pub const VELATURA_MATRIX_BT709: u32 = 0;
pub const VELATURA_MATRIX_BT601: u32 = 1;
pub const VELATURA_MATRIX_BT2020: u32 = 2;

/// Where a sample of chroma lies among those of luma, as ITU-T H.273 numbers the places.
pub const VELATURA_CHROMA_LEFT: u32 = 0;
pub const VELATURA_CHROMA_CENTER: u32 = 1;
pub const VELATURA_CHROMA_TOP_LEFT: u32 = 2;
pub const VELATURA_CHROMA_TOP: u32 = 3;
pub const VELATURA_CHROMA_BOTTOM_LEFT: u32 = 4;
pub const VELATURA_CHROMA_BOTTOM: u32 = 5;

/// The range of integer samples. By default it is limited for Y'CbCr, and otherwise full.
pub const VELATURA_RANGE_DEFAULT: u32 = 0;
pub const VELATURA_RANGE_LIMITED: u32 = 1;
pub const VELATURA_RANGE_FULL: u32 = 2;

/// How planar samples stand for light. PQ and HLG have BT.2020's primaries and need integers; linear needs floats.
pub const VELATURA_CURVE_SDR: u32 = 0;
pub const VELATURA_CURVE_PQ: u32 = 1;
pub const VELATURA_CURVE_HLG: u32 = 2;
pub const VELATURA_CURVE_LINEAR: u32 = 3;

/// Where planar frames get history: nowhere, from where it lies, by estimated motion, or by each frame's own motion.
pub const VELATURA_TRACKING_NONE: u32 = 0;
pub const VELATURA_TRACKING_STILL: u32 = 1;
pub const VELATURA_TRACKING_ESTIMATE: u32 = 2;
pub const VELATURA_TRACKING_GIVEN: u32 = 3;

/// What the keyed calls return, in the vendor's numbers. After a failure, velatura_last_error has its text.
pub type VelaturaResult = u32;

pub const VELATURA_RESULT_SUCCESS: VelaturaResult = 1;
pub const VELATURA_RESULT_FAIL: VelaturaResult = 0xBAD0_0000;
/// A parameter is missing or cannot be used.
pub const VELATURA_RESULT_INVALID_PARAMETER: VelaturaResult = 0xBAD0_0005;

pub fn keyed(status: VelaturaStatus) -> VelaturaResult {
    match status {
        VELATURA_OK => VELATURA_RESULT_SUCCESS,
        VELATURA_ERROR_INPUT => VELATURA_RESULT_INVALID_PARAMETER,
        _ => VELATURA_RESULT_FAIL,
    }
}
