//! Values by name: a call's arguments, or a frame's properties.

use super::{Api, Clip, Frame, c_text};
use std::marker::PhantomData;
use vapoursynth_sys as vs;

/// Each getter gives nothing for a key that is absent, or holds another type.
#[derive(Clone, Copy)]
pub struct Map<'a> {
    api: Api,
    raw: *const vs::VSMap,
    owner: PhantomData<&'a ()>,
}

/// The form of VapourSynth's getters: a map, a key, an index, and a place for an error.
type Getter<T> = unsafe extern "C" fn(*const vs::VSMap, *const std::ffi::c_char, i32, *mut i32) -> T;

impl<'a> Map<'a> {
    /// # Safety
    ///
    /// The map must live, unchanged, for `'a`.
    pub(super) unsafe fn new(api: Api, raw: *const vs::VSMap) -> Self {
        Self { api, raw, owner: PhantomData }
    }

    fn get<T>(self, getter: Option<Getter<T>>, key: &str, index: i32) -> Option<T> {
        let mut error = 0;
        // SAFETY: the map lives. Given a place for an error, a getter takes any key and index.
        let value = unsafe { getter?(self.raw, c_text(key).as_ptr(), index, &mut error) };
        (error == 0).then_some(value)
    }

    pub fn integer(self, key: &str) -> Option<i64> {
        self.get(self.api.mapGetInt, key, 0)
    }

    pub fn integers(self, key: &str) -> impl Iterator<Item = i64> {
        (0..).map_while(move |index| self.get(self.api.mapGetInt, key, index))
    }

    pub fn floats(self, key: &str) -> impl Iterator<Item = f64> {
        (0..).map_while(move |index| self.get(self.api.mapGetFloat, key, index))
    }

    pub fn has(self, key: &str) -> bool {
        // SAFETY: the map lives.
        unsafe { call!(self.api, mapNumElements(self.raw, c_text(key).as_ptr())) >= 0 }
    }

    pub fn bytes(self, key: &str) -> Option<&'a [u8]> {
        let start = self.get(self.api.mapGetData, key, 0)?;
        let length = self.get(self.api.mapGetDataSize, key, 0)?;
        // SAFETY: the map holds that many bytes there.
        Some(unsafe { std::slice::from_raw_parts(start.cast(), length as usize) })
    }

    /// For a key that the signature declares as `vnode`.
    pub fn clip(self, key: &str) -> Option<Clip> {
        self.get(self.api.mapGetNode, key, 0).map(|raw| Clip { api: self.api, raw })
    }

    pub fn frame(self, key: &str) -> Option<Frame> {
        // SAFETY: the getter gives a new reference.
        unsafe { Frame::own(self.api, self.get(self.api.mapGetFrame, key, 0)?) }
    }
}
