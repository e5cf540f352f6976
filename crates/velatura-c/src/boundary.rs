//! What every call does at the boundary: pointers are checked, and errors and panics become a status and a text.

use crate::constants::*;
use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard};
use velatura::{Error, InputError, ModelError};

pub struct Failure {
    status: VelaturaStatus,
    text: String,
}

pub type Result<T = ()> = std::result::Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Input(_) => VELATURA_ERROR_INPUT,
            Error::Model(_) => VELATURA_ERROR_MODEL,
            Error::TooLarge { .. } => VELATURA_ERROR_TOO_LARGE,
            Error::Unavailable(_) => VELATURA_ERROR_UNAVAILABLE,
            Error::Device(_) => VELATURA_ERROR_DEVICE,
            _ => VELATURA_ERROR_INTERNAL,
        };
        Self { status, text: error.to_string() }
    }
}

impl From<InputError> for Failure {
    fn from(error: InputError) -> Self {
        Error::from(error).into()
    }
}

impl From<ModelError> for Failure {
    fn from(error: ModelError) -> Self {
        Error::from(error).into()
    }
}

impl Failure {
    /// Says what it is about.
    pub fn about(self, subject: &str) -> Self {
        Self { text: format!("{subject}: {}", self.text), ..self }
    }
}

pub fn refusal(text: impl Into<String>) -> Failure {
    Failure { status: VELATURA_ERROR_INPUT, text: text.into() }
}

fn fault(cause: &str) -> Failure {
    let text = format!("a fault in Velatura ({cause}): free this call's handles, and please report it");
    Failure { status: VELATURA_ERROR_INTERNAL, text }
}

thread_local!(static LAST_ERROR: RefCell<CString> = RefCell::default());

/// Why the last call that failed on this thread did so: the cause and, where there is one, the cure.
/// Never null. It lasts until another call fails on this thread.
#[unsafe(no_mangle)]
pub extern "C" fn velatura_last_error() -> *const c_char {
    LAST_ERROR.try_with(|text| text.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn velatura_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

pub fn guard(call: impl FnOnce() -> Result) -> VelaturaStatus {
    let outcome = catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(fault(cause.unwrap_or("a panic")))
    });
    let Err(Failure { status, text }) = outcome else { return VELATURA_OK };
    // A thread that is ending has nowhere to keep it.
    let _ = LAST_ERROR.try_with(|last| last.replace(c_text(&text)));
    status
}

pub fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).unwrap_or_default()
}

pub fn lock<T>(shared: &Mutex<T>) -> Result<MutexGuard<'_, T>> {
    shared.lock().map_err(|_| fault("in an earlier call"))
}

fn null(name: &str) -> Failure {
    refusal(format!("{name} is null"))
}

pub unsafe fn get<'a, T>(pointer: *const T, name: &str) -> Result<&'a T> {
    // SAFETY: the header's rule for pointers.
    unsafe { pointer.as_ref() }.ok_or_else(|| null(name))
}

/// Stores what `make` gives. The place need not be initialised.
pub unsafe fn put<T>(place: *mut T, make: impl FnOnce() -> Result<T>) -> VelaturaStatus {
    guard(|| {
        if place.is_null() {
            return Err(null("the result's place"));
        }
        // SAFETY: the header's rule for pointers.
        make().map(|value| unsafe { place.write(value) })
    })
}

/// Stores a new handle, or null if there is none.
pub unsafe fn create<T>(place: *mut *mut T, make: impl FnOnce() -> Result<T>) -> VelaturaStatus {
    // SAFETY: the header's rule for pointers.
    unsafe {
        put(place, || {
            place.write(std::ptr::null_mut());
            Ok(Box::into_raw(Box::new(make()?)))
        })
    }
}

pub unsafe fn free<T>(handle: *mut T) -> VelaturaStatus {
    guard(|| {
        // SAFETY: `create` made it, and the header forbids any other use from now on.
        drop((!handle.is_null()).then(|| unsafe { Box::from_raw(handle) }));
        Ok(())
    })
}

pub unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str> {
    // SAFETY: the header's rule for pointers.
    let text = unsafe { get(pointer, name).map(|_| CStr::from_ptr(pointer)) }?;
    text.to_str().map_err(|_| refusal(format!("{name} is not UTF-8")))
}

/// The option that a constant of the header numbers.
pub fn choose<T: Copy>(name: &str, index: u32, options: &[T]) -> Result<T> {
    let unknown =
        || refusal(format!("{name} is {index}, which this library does not know: use a constant of its header"));
    options.get(index as usize).copied().ok_or_else(unknown)
}

/// A struct that grows at its end.
///
/// # Safety
/// It must start with its size as a `u32`, and be valid with any bytes.
pub unsafe trait Versioned: Default {
    const NAME: &str;
    /// Its size in the first release, which never changes.
    const FIRST_SIZE: usize;
}

/// No struct will ever be larger, so a larger size is a struct that was never filled.
const MAX_STRUCT_SIZE: usize = 4096;

/// Fills a struct of the caller's size with defaults, and what this library does not know of it with zeros.
pub unsafe fn init<T: Versioned>(place: *mut T, size: usize) -> VelaturaStatus {
    guard(|| {
        check_size::<T>(size)?;
        if place.is_null() {
            return Err(null(T::NAME));
        }
        // SAFETY: the caller has `size` bytes there.
        unsafe {
            place.cast::<u8>().write_bytes(0, size);
            place.cast::<u8>().copy_from(std::ptr::from_ref(&T::default()).cast(), size.min(size_of::<T>()));
            place.cast::<u32>().write(size as u32);
        }
        Ok(())
    })
}

/// Reads a struct from an older or a newer header. Null stands for the defaults.
pub unsafe fn read<T: Versioned>(pointer: *const T) -> Result<T> {
    let (mut value, known) = (T::default(), size_of::<T>());
    if pointer.is_null() {
        return Ok(value);
    }
    // SAFETY: the struct starts with its size, has that many bytes, and may have any.
    unsafe {
        let size = pointer.cast::<u32>().read() as usize;
        check_size::<T>(size)?;
        if (known..size).any(|offset| pointer.cast::<u8>().add(offset).read() != 0) {
            return Err(refusal(format!("{} sets a field that this library lacks: install a newer one", T::NAME)));
        }
        std::ptr::from_mut(&mut value).cast::<u8>().copy_from(pointer.cast(), size.min(known));
    }
    Ok(value)
}

fn check_size<T: Versioned>(size: usize) -> Result {
    if (T::FIRST_SIZE..=MAX_STRUCT_SIZE).contains(&size) {
        return Ok(());
    }
    Err(refusal(format!("{size} is not the size of a {}: fill it with its _init function and its sizeof", T::NAME)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status_and_spoils_only_what_it_held() {
        let held = Mutex::new(());
        // SAFETY: the text lasts until the next failure.
        let last = || unsafe { text(velatura_last_error(), "") }.map(str::to_owned).unwrap_or_default();
        assert_eq!(guard(|| lock(&held).map(|_held| panic!("out of {}", line!()))), VELATURA_ERROR_INTERNAL);
        assert!(last().contains("out of "), "{}", last());
        assert_eq!(guard(|| lock(&held).map(drop)), VELATURA_ERROR_INTERNAL);
        assert_eq!(guard(|| Ok(())), VELATURA_OK);
    }
}
