//! Frames, and their planes as slices.

use super::{Api, Core, Map, VideoFormat, c_text};
use std::mem::ManuallyDrop;
use vapoursynth_sys as vs;
use velatura::planar::Samples;

const REPLACE: i32 = vs::VSMapAppendMode_maReplace as i32;

/// The rows of one plane.
pub struct Rows<Bytes> {
    pub bytes: Bytes,
    pub width: u32,
    pub height: u32,
    /// In bytes.
    pub stride: usize,
    pub samples: Samples,
}

pub type Plane<'a> = Rows<&'a [u8]>;
pub type PlaneMut<'a> = Rows<&'a mut [u8]>;

/// A reference to a video frame, which no longer changes.
pub struct Frame {
    api: Api,
    raw: *const vs::VSFrame,
}

// SAFETY: see the head of the module.
unsafe impl Send for Frame {}

impl Frame {
    /// Gives nothing for null, or for a frame of sound.
    ///
    /// # Safety
    ///
    /// `raw` must be null, or a reference that nobody else frees.
    pub(super) unsafe fn own(api: Api, raw: *const vs::VSFrame) -> Option<Self> {
        let frame = (!raw.is_null()).then(|| Self { api, raw })?;
        // SAFETY: the frame lives.
        (unsafe { call!(api, getFrameType(raw)) } == vs::VSMediaType_mtVideo as i32).then_some(frame)
    }

    pub(super) fn into_raw(self) -> *const vs::VSFrame {
        ManuallyDrop::new(self).raw
    }

    pub fn format(&self) -> VideoFormat {
        // SAFETY: a video frame has one.
        unsafe { *call!(self.api, getVideoFrameFormat(self.raw)) }
    }

    pub fn properties(&self) -> Map<'_> {
        // SAFETY: they live as long as the frame.
        unsafe { Map::new(self.api, call!(self.api, getFramePropertiesRO(self.raw))) }
    }

    /// Each plane, with the bytes that `view` makes of its index and its length.
    fn rows<Bytes>(&self, view: impl Fn(i32, usize) -> Bytes) -> Vec<Rows<Bytes>> {
        let format = self.format();
        let describe = |plane| {
            // SAFETY: the frame has this plane.
            let (width, height, stride) = unsafe {
                (
                    call!(self.api, getFrameWidth(self.raw, plane)) as u32,
                    call!(self.api, getFrameHeight(self.raw, plane)) as u32,
                    call!(self.api, getStride(self.raw, plane)) as usize,
                )
            };
            let bytes = view(plane, stride * height as usize);
            Rows { bytes, width, height, stride, samples: crate::samples::kind(&format) }
        };
        (0..format.numPlanes).map(describe).collect()
    }

    pub fn planes(&self) -> Vec<Plane<'_>> {
        // SAFETY: a plane has a whole stride for each row, and lives as long as the frame.
        self.rows(|plane, length| unsafe {
            std::slice::from_raw_parts(call!(self.api, getReadPtr(self.raw, plane)), length)
        })
    }
}

impl Clone for Frame {
    fn clone(&self) -> Self {
        // SAFETY: the frame lives.
        Self { api: self.api, raw: unsafe { call!(self.api, addFrameRef(self.raw)) } }
    }
}

impl Drop for Frame {
    fn drop(&mut self) {
        // SAFETY: this owns one reference.
        unsafe { call!(self.api, freeFrame(self.raw)) }
    }
}

/// A frame that nobody else has seen yet.
pub struct NewFrame(Frame);

impl NewFrame {
    /// One with the format and the properties of `model`. The size must suit its subsampling.
    pub fn like(model: &Frame, (width, height): (u32, u32), core: Core) -> Self {
        // SAFETY: the format is a frame's, and the core ends the process sooner than give null.
        let raw = unsafe {
            call!(core.api, newVideoFrame(&model.format(), width as i32, height as i32, model.raw, core.raw))
        };
        Self(Frame { api: core.api, raw })
    }

    /// The planes, filled with zeros.
    pub fn planes(&mut self) -> Vec<PlaneMut<'_>> {
        let frame = &self.0;
        // SAFETY: as for reading. The planes do not overlap, and this is the only reference to them.
        frame.rows(|plane, length| unsafe {
            let start = call!(frame.api, getWritePtr(frame.raw.cast_mut(), plane));
            start.write_bytes(0, length);
            std::slice::from_raw_parts_mut(start, length)
        })
    }

    fn properties(&mut self) -> *mut vs::VSMap {
        // SAFETY: this is the only reference to the frame.
        unsafe { call!(self.0.api, getFramePropertiesRW(self.0.raw.cast_mut())) }
    }

    pub fn set_integer(&mut self, key: &str, value: i64) {
        // SAFETY: the properties live as long as the frame.
        unsafe { call!(self.0.api, mapSetInt(self.properties(), c_text(key).as_ptr(), value, REPLACE)) };
    }

    pub fn set_frame(&mut self, key: &str, value: &Frame) {
        // SAFETY: as above. The map takes a reference of its own.
        unsafe { call!(self.0.api, mapSetFrame(self.properties(), c_text(key).as_ptr(), value.raw, REPLACE)) };
    }

    pub fn finish(self) -> Frame {
        self.0
    }
}
