//! What a host program may do around the library.

use crate::scene::*;
use velatura::tools::{RawImage, render_raw};
use velatura::{Controls, Format, Frame};

#[test]
fn two_threads_render_the_halves_of_one_picture_in_place() {
    let half = (20, 12);
    let mut canvas = Picture::any_bits((2 * half.0, half.1), Format::Rgba8, &mut Random(1));
    let expected = [0, half.0].map(|left| {
        let frame = Frame::new(canvas.image().crop(left, 0, half.0, half.1).unwrap());
        render(&mut stand_in(half).build().unwrap(), &frame, &Controls::default(), Format::Rgba8).bytes
    });
    let (start, row) = (canvas.bytes.as_mut_ptr().expose_provenance(), 4 * half.0 as usize);
    std::thread::scope(|scope| {
        for address in [start, start + row] {
            let raw = RawImage { address, size: half, format: Format::Rgba8, stride: 2 * row, on_cuda: false };
            let mut renderer = stand_in(half).build().unwrap();
            // SAFETY: the canvas outlives the scope, and each thread has pixels of its own.
            scope.spawn(move || unsafe {
                let frame = Frame::new(raw.view().unwrap());
                render_raw(&mut renderer, (&frame, &[raw]), &Controls::default(), raw, None).unwrap();
            });
        }
    });
    for (side, expected) in expected.iter().enumerate() {
        assert!(canvas.bytes.chunks(row).skip(side).step_by(2).flatten().eq(expected));
    }
}

/// Audio hosts, and programs built with fast maths, have the processor take subnormal floats for zero.
#[test]
#[cfg(target_arch = "x86_64")]
fn a_host_that_flushes_subnormals_gets_the_same_bytes() {
    use velatura::{Backend, Model, Motion, Precision, Renderer};
    const DENORMALS_ARE_ZERO: u32 = 1 << 6;
    const FLUSH_TO_ZERO: u32 = 1 << 15;
    const USUAL: u32 = 0x1f80;

    let size = (24, 16);
    // So dark that, as halves, the shrunk source is subnormal.
    let source = Picture::within(size, Format::RgbF32, (1e-6, 6e-5), &mut Random(2));
    let [usual, flushed] = [USUAL, USUAL | DENORMALS_ARE_ZERO | FLUSH_TO_ZERO].map(|mode| {
        // SAFETY: only this pool's thread is changed, and it runs nothing but what is under test.
        let set_mode = move |_| unsafe { std::arch::asm!("ldmxcsr [{}]", in(reg) &mode, options(nostack, readonly)) };
        rayon::ThreadPoolBuilder::new().num_threads(1).start_handler(set_mode).build().unwrap().install(|| {
            let builder = Renderer::builder(&Model::open("built-in-1").unwrap(), size.0, size.1);
            let mut renderer = builder.backend(Backend::Cpu).precision(Precision::Exact).scale(0.5).build().unwrap();
            let mut frame = Frame::new(source.image());
            frame.motion = Some(Motion::still());
            [(); 2].map(|()| render(&mut renderer, &frame, &Controls::default(), Format::RgbF32))
        })
    });
    assert!(usual == flushed);
}
