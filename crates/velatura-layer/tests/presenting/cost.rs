//! A benchmark: how much longer a program's frame takes with the layer than without.

use crate::distance;
use crate::formats::PLAIN;
use crate::rig::{is_settled, rig, scene};
use velatura::{Controls, Format, Frame, Image, ImageMut, Model, Renderer};
use velatura_remote::Order;

const SIZE: [u32; 2] = [1920, 1080];
const FRAMES: usize = 120;
const RUNS: usize = 3;

#[test]
#[ignore = "a benchmark, for a real GPU"]
fn at_1080p() {
    let Some(rig) = rig() else { return };
    let queue = rig.game.queues[0];
    let pictures: Vec<_> = (0..4_u8).map(|time| PLAIN.write(&scene(SIZE, 3.3 * f32::from(time)))).collect();
    let order: Vec<_> = [1, 2, 3, 2, 1, 0].into_iter().cycle().take(FRAMES).collect();

    let ([width, height], source) = (SIZE, PLAIN.read(&pictures[0]));
    let mut expected = source.clone();
    let frame = Frame::new(Image::new(source.as_flattened(), width, height, Format::RgbF32).unwrap());
    let mut output = ImageMut::new(expected.as_flattened_mut(), width, height, Format::RgbF32).unwrap();
    let mut renderer = Renderer::new(&Model::open("built-in").unwrap(), width, height).unwrap();
    renderer.render(&frame, &Controls::default(), &mut output).unwrap();
    let effect = distance(&source, &expected);

    for backend in ["cuda", "wgpu"] {
        for motion in ["none", "estimate"] {
            rig.set(&format!("model = 'built-in'\nbackend = '{backend}'\nmotion = '{motion}'"));
            let mut windows = [rig.open(SIZE, PLAIN)];
            rig.show_until(queue, &mut windows, &[&pictures[0]], is_settled);
            let mut least_time = |switch: Order| {
                rig.ask(switch);
                let runs = (0..RUNS).map(|_| rig.game.play(queue, &mut windows[0], &pictures, &order));
                let (time, shown) = runs.min_by_key(|(time, _)| *time).unwrap();
                (1e3 * time.as_secs_f32() / FRAMES as f32, PLAIN.read(&shown))
            };
            let (without, _) = least_time(Order::Off);
            let (with, shown) = least_time(Order::On);
            // History moves the picture from the library's first frame, but less than the network moved it there.
            let error = distance(&shown, &expected) / effect;
            assert!(error < if motion == "none" { 0.5 } else { 1.0 }, "{backend}, {motion}: {error} of the effect");
            let renderer = rig.ask(Order::Report).windows.remove(0).renderer.unwrap();
            println!("{:.3} ms a frame, with motion {motion}: {renderer}", with - without);
            windows.into_iter().for_each(|window| rig.game.close(window));
        }
    }
}
