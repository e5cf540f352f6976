//! Memory over a renderer's life. It counts the whole process's, so it has a process of its own.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use velatura::{Backend, Controls, Format, Frame, Image, ImageMut, Model, Renderer, tools};

static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);
/// Tests take turns, so that each counts only its own.
static TURN: Mutex<()> = Mutex::new(());

struct Counting;

impl Counting {
    fn count(&self, layout: Layout) {
        PEAK.fetch_max(HELD.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
    }
}

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.count(layout);
        // SAFETY: the caller's promises are those of this call.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        self.count(layout);
        // SAFETY: as above.
        unsafe { System.alloc_zeroed(layout) }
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
    let _turn = TURN.lock();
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

fn for_stills(model: &Model, width: u32, height: u32) -> Renderer {
    tools::without_history(Renderer::builder(model, width, height).backend(Backend::Cpu)).build().unwrap()
}

/// A photograph may take 30 bytes a pixel, of which its source and its result are 8. Steps grow with the threads.
#[test]
fn a_large_photograph_takes_few_bytes_a_pixel() {
    let _turn = TURN.lock();
    let (width, height) = (6000, 4000);
    // Both test models have global blocks, and so the same tensors.
    for name in ["built-in", "test-small"] {
        let model = Model::open(name).unwrap();
        let _with_the_weights = for_stills(&model, 8, 8);
        for (threads, most) in [(2, 22.0), (64, 52.0)] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let before = HELD.load(Relaxed);
            let renderer = pool.install(|| for_stills(&model, width, height));
            let (held, memory) = (HELD.load(Relaxed) as f64 - before as f64, tools::memory(&renderer));
            let (per_pixel, stated) = (held / f64::from(width * height), (memory.total - memory.weights) as f64);
            assert!(per_pixel <= most, "{name} takes {per_pixel} bytes a pixel on {threads} threads");
            assert!((0.98..1.02).contains(&(held / stated)), "{name}: {held} bytes are held and {stated} stated");
        }
    }
}

#[test]
fn a_frame_takes_nothing_of_its_size_beyond_what_is_stated() {
    let _turn = TURN.lock();
    let (width, height) = (400, 1000);
    let model = Model::open("built-in-1").unwrap();
    let [source, mut result] = [(); 2].map(|()| vec![9_u8; (width * height * 3) as usize]);
    let frame = Frame::new(Image::new(&source, width, height, Format::Rgb8).unwrap());
    let output = &mut ImageMut::new(&mut result, width, height, Format::Rgb8).unwrap();
    rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap().install(|| {
        let mut renderer = for_stills(&model, width, height);
        let before = HELD.load(Relaxed);
        PEAK.store(before, Relaxed);
        renderer.render(&frame, &Controls::default(), output).unwrap();
        // That is each thread's scratch rows. The head alone would be 3 MB.
        let more = PEAK.load(Relaxed) - before;
        assert!(more < 1 << 20, "a frame took {more} bytes more");
    });
}
