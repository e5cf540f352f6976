//! The functions that VapourSynth calls. No panic leaves them.

use super::{Api, Core, Map, Request, c_text};
use crate::arguments::{self, Arguments};
use crate::filter::{Answer, Filter};
use std::ffi::{CStr, CString, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;
use std::sync::OnceLock;
use vapoursynth_sys as vs;
use velatura_jobs::{Error, Result, respell};

const IDENTIFIER: &CStr = c"org.velatura.render";
/// 4.0, which is R55 and later.
const API_VERSION: i32 = 4 << 16;

/// A message with the filter's name in front, and with settings spelt as its arguments.
pub(super) fn signed(message: &str) -> CString {
    let spell = |name: &str, value: Option<&str>| match value {
        Some(value) => format!("{name}={value}"),
        None => name.to_owned(),
    };
    c_text(&format!("velatura.Render: {}", respell(message, spell)))
}

fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(Error::file("it panicked, which is a bug")))
}

/// Names the plug-in and its one function.
///
/// # Safety
///
/// Only VapourSynth may call this.
#[unsafe(no_mangle)]
unsafe extern "C" fn VapourSynthPluginInit2(plugin: *mut vs::VSPlugin, table: *const vs::VSPLUGINAPI) {
    let part = |text: &str| text.parse::<i32>().unwrap_or(0);
    let version = part(env!("CARGO_PKG_VERSION_MAJOR")) << 16 | part(env!("CARGO_PKG_VERSION_MINOR"));
    let (namespace, title) = (c"velatura".as_ptr(), c"Velatura: neural rendering".as_ptr());
    let (takes, gives) = (c_text(&arguments::signature()), c"clip:vnode;".as_ptr());
    // SAFETY: the table lives through this call, and VapourSynth copies the texts.
    unsafe {
        let table = &*table;
        call!(table, configPlugin(IDENTIFIER.as_ptr(), namespace, title, version, API_VERSION, 0, plugin));
        call!(table, registerFunction(c"Render".as_ptr(), takes.as_ptr(), gives, Some(create), plugin.cast(), plugin));
    }
}

/// Keeps this library in the process. A core unloads its plug-ins when it ends, as mpv's does at every seek, and that
/// would lose the model and take the code from under the CPU back end's threads.
fn stay_loaded(path: &CStr) -> Result<()> {
    static ITSELF: OnceLock<std::result::Result<libloading::Library, String>> = OnceLock::new();
    let open = || {
        let path = arguments::os_text(path.to_bytes()).ok_or("its path is not in UTF-8")?;
        // SAFETY: this library is loaded already, so no code runs.
        unsafe { libloading::Library::new(path) }.map_err(|error| error.to_string())
    };
    match ITSELF.get_or_init(open) {
        Ok(_) => Ok(()),
        Err(cause) => Err(Error::file(format!("the plug-in cannot keep itself loaded: {cause}"))),
    }
}

unsafe extern "C" fn create(
    input: *const vs::VSMap,
    output: *mut vs::VSMap,
    plugin: *mut c_void,
    core: *mut vs::VSCore,
    api: *const vs::VSAPI,
) {
    // SAFETY: the table is static, and the arguments live through this call. A plug-in from a file has a path.
    let (api, input, path) = unsafe {
        let api: Api = &*api;
        (api, Map::new(api, input), CStr::from_ptr(call!(api, getPluginPath(plugin.cast()))))
    };
    let made = guarded(|| {
        stay_loaded(path)?;
        let core = Core { api, raw: core };
        Filter::new(Arguments::read(input, core)?, core)
    });
    let filter = match made {
        Ok(filter) => filter,
        // SAFETY: VapourSynth copies the text.
        Err(error) => return unsafe { call!(api, mapSetError(output, signed(&error.message).as_ptr())) },
    };
    let general = vs::VSRequestPattern_rpGeneral as i32;
    let needs: Vec<_> =
        filter.clips().map(|clip| vs::VSFilterDependency { source: clip.raw, requestPattern: general }).collect();
    let info = filter.info();
    // Frames are asked for from any thread, and rendered one at a time.
    let mode = vs::VSFilterMode_fmParallelRequests as i32;
    let (name, count, filter) = (c"Render".as_ptr(), needs.len() as i32, Box::into_raw(Box::new(filter)).cast());
    // SAFETY: the core owns the filter from here, and gives it to `get_frame` and at last to `free`.
    unsafe {
        call!(
            api,
            createVideoFilter(
                output,
                name,
                &info,
                Some(get_frame),
                Some(free),
                mode,
                needs.as_ptr(),
                count,
                filter,
                core
            )
        );
    }
}

/// Threads share the filter.
const _: fn() = || {
    fn is_shared<T: Send + Sync>() {}
    is_shared::<Filter>();
};

/// Is called once when a frame is wanted, and again each time that the frames which it asked for are there.
unsafe extern "C" fn get_frame(
    number: i32,
    reason: i32,
    filter: *mut c_void,
    scratch: *mut *mut c_void,
    context: *mut vs::VSFrameContext,
    _: *mut vs::VSCore,
    api: *const vs::VSAPI,
) -> *const vs::VSFrame {
    // SAFETY: `create` made the filter. The scratch is this request's own, and holds the first frame that it asked for.
    let (api, filter, held_from): (Api, _, _) = unsafe { (&*api, &*filter.cast::<Filter>(), &mut *scratch) };
    let request = Request { api, raw: context };
    let answer = match reason {
        vs::VSActivationReason_arInitial => guarded(|| Ok(filter.begin(number, &request))),
        vs::VSActivationReason_arAllFramesReady => guarded(|| filter.resume(number, held_from.addr() as i32, &request)),
        // A clip has failed, and the core passes its error on.
        _ => {
            filter.end(number);
            return ptr::null();
        }
    };
    match answer {
        Ok(Answer::AskedFrom(first)) => {
            *held_from = ptr::without_provenance_mut(first as usize);
            ptr::null()
        }
        Ok(Answer::Done(frame)) => {
            filter.end(number);
            frame.into_raw()
        }
        Err(error) => {
            filter.end(number);
            // SAFETY: VapourSynth copies the text.
            unsafe { call!(api, setFilterError(signed(&error.message).as_ptr(), context)) };
            ptr::null()
        }
    }
}

unsafe extern "C" fn free(filter: *mut c_void, _: *mut vs::VSCore, _: *const vs::VSAPI) {
    // SAFETY: `create` made it, and this is the last call that gets it.
    let filter = unsafe { Box::from_raw(filter.cast::<Filter>()) };
    let _ = catch_unwind(AssertUnwindSafe(|| drop(filter)));
}
