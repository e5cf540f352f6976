//! Memory over a renderer's life. It counts the whole process's, so it has a process of its own.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use velatura::{Backend, Controls, Format, Frame, Image, ImageMut, Model, Renderer, tools};

static HELD: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HELD.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller's promises are those of this call.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn render(renderer: &mut Renderer) {
    let (width, height) = renderer.size();
    let [source, mut result] = [(); 2].map(|()| vec![9_u8; (width * height * 3) as usize]);
    let frame = Frame::new(Image::new(&source, width, height, Format::Rgb8).unwrap());
    renderer.submit(&frame, &Controls::default(), Format::Rgb8).unwrap();
    renderer.finish(&mut ImageMut::new(&mut result, width, height, Format::Rgb8).unwrap()).unwrap();
}

#[test]
fn fifty_changes_of_size_leave_memory_flat_and_as_stated() {
    let model = Model::open("test-small").unwrap();
    let builder = Renderer::builder(&model, 700, 400).backend(Backend::Cpu);
    let before = HELD.load(Relaxed);
    let real = builder.clone().build().unwrap();
    let (held, stated) = ((HELD.load(Relaxed) - before) as f64, tools::memory(&real).total as f64);
    assert!((0.9..1.1).contains(&(held / stated)), "{held} bytes are held and {stated} stated");

    for (mut renderer, renders) in [(real, false), (tools::with_stand_in(builder).build().unwrap(), true)] {
        let mut at_the_first_size = Vec::new();
        for change in 1..=50 {
            renderer.resize(100 + change % 10 * 41, 90 + change % 5 * 67).unwrap();
            if renders {
                render(&mut renderer);
            }
            if change % 10 == 0 {
                at_the_first_size.push(HELD.load(Relaxed));
            }
        }
        assert!(at_the_first_size[4] <= at_the_first_size[0] + (64 << 10), "{at_the_first_size:?}");
    }
}
