//! The keyed calls: a renderer that follows the vendor's names and rules.

use crate::boundary::{Result, create, free, get, guard, lock, read, refusal};
use crate::constants::{VelaturaResult, keyed};
use crate::model;
use crate::parameters::{Values, VelaturaParameters, required};
use crate::renderer::VelaturaSettings;
use std::ffi::{c_char, c_void};
use std::sync::Mutex;
use velatura::cuda::Stream;
use velatura::tools::{Named, RawImage, output_size_after_resize, render_raw};
use velatura::{Backend, Controls, Frame, MaskBlend, Motion, Noise, OffScreen, Renderer, Style, Variant};

/// A renderer that is driven by parameters.
pub struct VelaturaFeature(Mutex<Renderer>);

/// Needs DLSSNR.Width and DLSSNR.Height. DLSSNR.Hint.Render.Preset chooses the model of a file that holds both.
/// `model` is a name as for velatura_model_open, or null. Null `settings` are the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_feature_create(
    model: *const c_char,
    settings: *const VelaturaSettings,
    parameters: *const VelaturaParameters,
    feature: *mut *mut VelaturaFeature,
) -> VelaturaResult {
    // SAFETY: the header's rule for pointers.
    keyed(unsafe {
        create(feature, || {
            let values = lock(&get(parameters, "the parameters")?.0)?;
            let [width, height] = ["Width", "Height"].map(|name| required(name, values.unsigned(name)));
            let (width, height, settings) = (width?, height?, read(settings)?);
            let variant =
                if values.unsigned("Hint.Render.Preset") == Some(1) { Variant::Large } else { Variant::Small };
            let model = model::open(model, Some(variant)).or_else(|_| model::open(model, None))?;
            Ok(VelaturaFeature(Mutex::new(settings.build(&model, width, height)?)))
        })
    })
}

/// Renders DLSSNR.Color to DLSSNR.Output. Images in CUDA memory are enqueued on `stream`, as by
/// velatura_render_on_stream. For images in host memory `stream` is ignored, and the call waits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_feature_evaluate(
    feature: *mut VelaturaFeature,
    parameters: *const VelaturaParameters,
    stream: *mut c_void,
) -> VelaturaResult {
    // SAFETY: the header's rule for pointers, which covers the images' too.
    keyed(guard(|| unsafe {
        let mut renderer = lock(&get(feature, "the feature")?.0)?;
        let values = lock(&get(parameters, "the parameters")?.0)?;
        let ((frame, inputs), output) = (frame(&values)?, required("Output", values.image("Output")?)?);
        let controls = controls(&values, renderer.selection().backend);
        drop(values);
        let (width, height) = (frame.color.width(), frame.color.height());
        let expected = output_size_after_resize(&renderer, (width, height))?;
        if output.size != expected {
            let ((across, down), (width, height)) = (output.size, expected);
            return Err(refusal(format!(
                "DLSSNR.Output is {across}x{down}, not {width}x{height}: set its Subrect keys"
            )));
        }
        controls.check()?;
        renderer.resize(width, height)?;
        let stream = output.on_cuda.then(|| Stream::from_raw(stream));
        Ok(render_raw(&mut renderer, (&frame, &inputs), &controls, output, stream.as_ref())?)
    }))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_feature_release(feature: *mut VelaturaFeature) -> VelaturaResult {
    // SAFETY: the header's rule for handles.
    keyed(unsafe { free(feature) })
}

/// # Safety
/// The images must be there for `'a`.
unsafe fn frame<'a>(values: &Values) -> Result<(Frame<'a>, Vec<RawImage>)> {
    let mut inputs = Vec::new();
    // SAFETY: the caller vouches for them.
    let mut view = |name: &str| unsafe {
        let raw = values.image(name)?;
        inputs.extend(raw);
        Result::Ok(raw.map(|raw| raw.view()).transpose()?)
    };
    let mut frame = Frame::new(required("Color", view("Color")?)?);
    let [x, y] = ["MVecScaleX", "MVecScaleY"].map(|name| values.number(name).unwrap_or(1.0) as f32);
    frame.motion = view("MVec")?.map(|image| Motion::pixels(image).scaled(x, y));
    [frame.mask, frame.ui, frame.ui_alpha, frame.back_buffer] =
        [view("ControlMask")?, view("UI")?, view("UIAlpha")?, view("Backbuffer")?];
    frame.reset = values.number("Reset").is_some_and(|reset| reset != 0.0);
    Ok((frame, inputs))
}

fn controls(values: &Values, backend: Backend) -> Controls {
    let mut controls = Controls::default();
    let Controls { intensity, tone, structure, skin, enabled, auto_mask, ui_correction, .. } = &mut controls;
    let strengths = [
        (intensity, "Intensity"),
        (tone, "LocalToneStrength"),
        (structure, "LocalStructureStrength"),
        (skin, "SkinStructureStrength"),
    ];
    for (strength, name) in strengths {
        *strength = values.number(name).map_or(*strength, |number| number as f32);
    }
    for (switch, name) in [(enabled, "Enabled"), (auto_mask, "UseAutoMask"), (ui_correction, "UICorrection")] {
        *switch = values.number(name).map_or(*switch, |number| number != 0.0);
    }
    controls.style = Style::from_index(values.unsigned("Style").unwrap_or(0));
    let blend = values.unsigned("MaskBlendMode").and_then(|mode| MaskBlend::ALL.get(mode as usize));
    controls.mask_blend = blend.copied().unwrap_or_default();
    (controls.advance_seed, controls.off_screen) = (true, OffScreen::Clamp);
    controls.noise = if backend == Backend::Cuda { Noise::Hardware } else { Noise::Portable };
    controls
}
