//! VapourSynth's objects, as safe types that free themselves.
//!
//! Every pointer here came from the core that calls this plug-in. That core outlives its nodes and frames, counts their
//! references atomically, and lets any thread read them.

/// Calls a function of VapourSynth's table, which has all that its version names.
macro_rules! call {
    ($table:expr, $name:ident($($argument:expr),*)) => {
        $table.$name.expect(concat!("API 4 has ", stringify!($name)))($($argument),*)
    };
}

mod entry;
mod frame;
mod map;

pub use frame::{Frame, NewFrame, Plane, PlaneMut};
pub use map::Map;
pub use vapoursynth_sys::{VSVideoFormat as VideoFormat, VSVideoInfo as VideoInfo};

use std::ffi::CString;
use std::mem::MaybeUninit;
use vapoursynth_sys as vs;

type Api = &'static vs::VSAPI;

fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).expect("no zero is left")
}

/// The core that runs a script.
#[derive(Clone, Copy)]
pub struct Core {
    api: Api,
    raw: *mut vs::VSCore,
}

// SAFETY: the calls that are made on a core may come from any thread.
unsafe impl Send for Core {}
// SAFETY: as above.
unsafe impl Sync for Core {}

impl Core {
    pub fn threads(self) -> i32 {
        let mut info = MaybeUninit::uninit();
        // SAFETY: the call fills all of `info`.
        unsafe {
            call!(self.api, getCoreInfo(self.raw, info.as_mut_ptr()));
            info.assume_init().numThreads
        }
    }

    pub fn inform(self, message: &str) {
        self.log(vs::VSMessageType_mtInformation, message);
    }

    pub fn warn(self, message: &str) {
        self.log(vs::VSMessageType_mtWarning, message);
    }

    fn log(self, level: vs::VSMessageType, message: &str) {
        // SAFETY: the text lives through the call.
        unsafe { call!(self.api, logMessage(level as i32, entry::signed(message).as_ptr(), self.raw)) }
    }
}

/// A reference to a video clip.
pub struct Clip {
    api: Api,
    raw: *mut vs::VSNode,
}

// SAFETY: see the head of this file.
unsafe impl Send for Clip {}
// SAFETY: as above.
unsafe impl Sync for Clip {}

impl Clip {
    pub fn info(&self) -> VideoInfo {
        // SAFETY: the signature lets only video clips in, and each has this.
        unsafe { *call!(self.api, getVideoInfo(self.raw)) }
    }
}

impl Drop for Clip {
    fn drop(&mut self) {
        // SAFETY: this owns one reference.
        unsafe { call!(self.api, freeNode(self.raw)) }
    }
}

/// One call for a frame. A number past a clip's end stands for its last frame.
pub struct Request {
    api: Api,
    raw: *mut vs::VSFrameContext,
}

impl Request {
    /// Has the core call again when this frame is there.
    pub fn ask_for(&self, clip: &Clip, number: i32) {
        // SAFETY: a `Request` exists only during its call.
        unsafe { call!(self.api, requestFrameFilter(number, clip.raw, self.raw)) }
    }

    /// A frame that an earlier call asked for.
    pub fn frame(&self, clip: &Clip, number: i32) -> Option<Frame> {
        // SAFETY: as above, and the result is a new reference or null.
        unsafe { Frame::own(self.api, call!(self.api, getFrameFilter(number, clip.raw, self.raw))) }
    }
}
