//! Model files and fixtures, whole and damaged. This is a binary of its own because of its allocator.

mod container;
mod directory;
mod dll;
mod fixture;
mod imported;
mod parity;
mod safetensors;
mod support;
mod vendor;

use std::alloc::{GlobalAlloc, Layout, System};

/// The largest record has 4 MiB and the largest stage 12, so no file may make a reader ask for more than this at once.
const LARGEST_ALLOCATION: usize = 32 << 20;

/// Fails large allocations, which ends the tests.
struct Frugal;

// SAFETY: every call goes to the system's allocator unchanged, or reports failure with a null pointer.
unsafe impl GlobalAlloc for Frugal {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are those that `System` needs.
        if layout.size() > LARGEST_ALLOCATION { std::ptr::null_mut() } else { unsafe { System.alloc(layout) } }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: `pointer` came from `System` with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Frugal = Frugal;
