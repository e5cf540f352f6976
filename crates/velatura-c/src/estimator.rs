//! Motion found from the pictures.

use crate::boundary::{create, free, get, guard, lock, read, refusal};
use crate::constants::{VELATURA_FORMAT_R8, VELATURA_FORMAT_RG_F32, VelaturaStatus};
use crate::frame::{VelaturaFrame, VelaturaImage};
use std::ffi::c_void;
use std::sync::Mutex;
use velatura::MotionEstimator;

/// Finds where each pixel was in the frame before, how sure that is, and whether there was a cut. It runs on the CPU.
pub struct VelaturaEstimator(Mutex<MotionEstimator>);

/// Makes an estimator for frames of this size.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_estimator_new(
    width: u32,
    height: u32,
    estimator: *mut *mut VelaturaEstimator,
) -> VelaturaStatus {
    // SAFETY: the header's rule for pointers.
    unsafe { create(estimator, || Ok(VelaturaEstimator(Mutex::new(MotionEstimator::new(width, height)?)))) }
}

/// Moves on to `frame`, whose `color` is in host memory, and sets its `motion`, `motion_scale`, `confidence` and
/// `reset`. That is 1 for the first frame and after a cut, and otherwise 0, so set a reset of your own after this call.
/// The two images are the estimator's, and last until its next call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_estimator_follow(
    estimator: *mut VelaturaEstimator,
    frame: *mut VelaturaFrame,
) -> VelaturaStatus {
    guard(|| {
        if frame.is_null() {
            return Err(refusal("the frame is null"));
        }
        // SAFETY: the header's rule for pointers, which covers the colour's too.
        let (mut estimator, given) = unsafe { (lock(&get(estimator, "the estimator")?.0)?, read(frame)?) };
        // The frame may still name the images of the last call, which are about to be written.
        let colour_alone = VelaturaFrame { color: given.color, encoding: given.encoding, ..VelaturaFrame::default() };
        // SAFETY: as above.
        let (mut followed, _) = unsafe { colour_alone.resolve() }?;
        estimator.follow(&mut followed)?;
        let reset = followed.reset.into();
        let (width, height) = estimator.size();
        let image = |data: *const c_void, format| VelaturaImage {
            data: data.cast_mut(),
            width,
            height,
            format,
            ..VelaturaImage::default()
        };
        // SAFETY: `read` checked that the caller's struct has the fields of the first release, as these are.
        unsafe {
            (*frame).motion = image(estimator.motion().as_ptr().cast(), VELATURA_FORMAT_RG_F32);
            (*frame).confidence = image(estimator.confidence().as_ptr().cast(), VELATURA_FORMAT_R8);
            (*frame).motion_scale = [1.0; 2];
            (*frame).reset = reset;
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_estimator_free(estimator: *mut VelaturaEstimator) {
    // SAFETY: the header's rule for handles.
    unsafe { free(estimator) };
}
