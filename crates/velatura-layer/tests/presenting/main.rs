//! The layer between a program of ours and a stand-in for the window system. `.ci/layer` tries it in a real one.
#![cfg(target_os = "linux")]

mod cost;
mod failures;
mod formats;
mod game;
mod rig;
mod stand_in;

use ash::vk;
use formats::{Kind, PLAIN, Pixel};
use rig::{is_settled, rig, scene};
use stand_in::Surface;
use std::time::{Duration, Instant};
use velatura::{Controls, Encoding, Format, Frame, Image, ImageMut, Model, Renderer};
use velatura_remote::{Order, Status};

const SIZE: [u32; 2] = [101, 66];
/// The quickest model, with an effect far above the rounding of any format.
const STRONG: &str = "model = 'built-in-1'\nstructure = 4\ntone = 4\n";

fn distance(a: &[Pixel], b: &[Pixel]) -> f32 {
    let squares = a.as_flattened().iter().zip(b.as_flattened()).map(|(a, b)| (a - b).powi(2));
    (squares.sum::<f32>() / (3 * a.len()) as f32).sqrt()
}

/// What the library makes of a picture with the settings of `STRONG`.
fn rendered(picture: &[Pixel], kind: Kind) -> Vec<Pixel> {
    let ([width, height], mut result) = (SIZE, picture.to_vec());
    let mut frame = Frame::new(Image::new(picture.as_flattened(), width, height, Format::RgbF32).unwrap());
    frame.encoding = if kind.is_hdr() { Encoding::Hdr } else { Encoding::Srgb };
    let mut controls = Controls::default();
    (controls.structure, controls.tone) = (4.0, 4.0);
    let mut output = ImageMut::new(result.as_flattened_mut(), width, height, Format::RgbF32).unwrap();
    let mut renderer = Renderer::new(&Model::open("built-in-1").unwrap(), width, height).unwrap();
    renderer.render(&frame, &controls, &mut output).unwrap();
    result
}

fn assert_rendered(drawn: &[u8], shown: &[u8], kind: Kind) {
    let source = kind.read(drawn);
    let expected = rendered(&source, kind);
    let (error, effect) = (distance(&kind.read(shown), &expected), distance(&source, &expected));
    assert!(error < 0.15 * effect, "{kind:?} is {error} from the library, whose effect is {effect}");
}

#[test]
fn every_format_is_rendered_as_the_library_renders_it_from_every_queue() {
    let Some(rig) = rig() else { return };
    rig.set(&format!("{STRONG}motion = 'none'"));
    for (kind, &queue) in formats::ALL.into_iter().zip(rig.game.queues.iter().cycle()) {
        let brightness = if kind.is_hdr() { 1.5 } else { 1.0 };
        let picture: Vec<_> = scene(SIZE, 0.0).iter().map(|pixel| pixel.map(|value| value * brightness)).collect();
        let (drawn, mut windows) = (kind.write(&picture), [rig.open(SIZE, kind)]);
        assert_eq!(rig.game.show(queue, &mut windows, &[&drawn])[0], drawn, "the first frame does not wait");
        assert_rendered(&drawn, &rig.show_until(queue, &mut windows, &[&drawn], is_settled)[0], kind);
        windows.into_iter().for_each(|window| rig.game.close(window));
    }
}

#[test]
fn at_no_intensity_the_copies_there_and_back_keep_every_byte() {
    let Some(rig) = rig() else { return };
    rig.set("model = 'built-in-1'\nmotion = 'none'\nintensity = 0");
    let bgr = Kind(vk::Format::B8G8R8A8_UNORM, vk::ColorSpaceKHR::SRGB_NONLINEAR);
    let surfaces = [Surface::Usual, Surface::OnlyTransfers];
    for (kind, surface) in [PLAIN, bgr, formats::SRGB].into_iter().flat_map(|kind| surfaces.map(|it| (kind, it))) {
        let drawn: Vec<u8> = (0..4 * SIZE[0] * SIZE[1]).map(|index| (index % 257) as u8).collect();
        let mut windows = [rig.open_on(surface, SIZE, kind)];
        let shown = rig.show_until(rig.game.queues[0], &mut windows, &[&drawn], is_settled);
        assert!(shown[0] == drawn, "{kind:?} on {surface:?}");
        windows.into_iter().for_each(|window| rig.game.close(window));
    }
}

#[test]
fn two_windows_in_one_call_are_switched_split_and_saved() {
    let Some(rig) = rig() else { return };
    rig.set(&format!("{STRONG}motion = 'none'"));
    let queue = rig.game.queues[0];
    let mut windows = [rig.open(SIZE, PLAIN), rig.open_on(Surface::OnlyTransfers, SIZE, PLAIN)];
    let drawn = [0.0, 20.0].map(|shift| PLAIN.write(&scene(SIZE, shift)));
    let pictures = drawn.each_ref().map(Vec::as_slice);
    rig.ask(Order::Screenshot);
    let whole = rig.show_until(queue, &mut windows, &pictures, is_settled);
    drawn.iter().zip(&whole).for_each(|(drawn, shown)| assert_rendered(drawn, shown, PLAIN));

    let saved = |side: &str| {
        let mut files = std::fs::read_dir(rig.folders.screenshots()).ok()?.map(|entry| entry.unwrap().path());
        let file = std::fs::File::open(files.find(|path| path.to_string_lossy().ends_with(side))?).unwrap();
        let mut bytes = drawn[0].clone();
        png::Decoder::new(std::io::BufReader::new(file)).read_info().unwrap().next_frame(&mut bytes).unwrap();
        Some(bytes)
    };
    rig.set(&format!("{STRONG}motion = 'none'\nintensity = 0"));
    rig.show_until(queue, &mut windows, &pictures, |_| saved("after.png").is_some());
    for (side, expected) in [("before.png", &drawn[0]), ("after.png", &whole[0])] {
        let bytes = saved(side).unwrap().into_iter().zip(expected).enumerate();
        assert!(bytes.filter(|(index, _)| index % 4 != 3).all(|(_, (a, b))| a.abs_diff(*b) <= 1), "{side}");
    }

    rig.set(&format!("{STRONG}motion = 'none'"));
    rig.ask(Order::Off);
    assert_eq!(rig.game.show(queue, &mut windows, &pictures), drawn);
    rig.ask(Order::Toggle);
    rig.ask(Order::Split);
    let split = rig.game.show(queue, &mut windows, &pictures);
    rig.ask(Order::Split);
    let (row, half) = (4 * SIZE[0] as usize, 4 * (SIZE[0] / 2) as usize);
    let rows = drawn[0].chunks(row).zip(whole[0].chunks(row));
    assert_eq!(split[0], rows.flat_map(|(own, ours)| [&own[..half], &ours[half..]].concat()).collect::<Vec<_>>());
    windows.into_iter().for_each(|window| rig.game.close(window));
}

#[test]
fn the_status_tells_loading_from_a_program_that_is_idle_or_switched_off() {
    const REST: Duration = Duration::from_millis(300);
    let Some(rig) = rig() else { return };
    rig.set(&format!("{STRONG}motion = 'none'"));
    let (drawn, mut windows) = (PLAIN.write(&scene(SIZE, 0.0)), [rig.open(SIZE, PLAIN)]);
    rig.game.show(rig.game.queues[0], &mut windows, &[&drawn]);
    std::thread::sleep(REST);
    let idle = rig.ask(Order::Off).windows.remove(0);
    assert!(idle.loading && idle.idle_seconds >= REST.as_secs_f32(), "{idle:?}");

    let resumed = Instant::now();
    rig.game.show(rig.game.queues[0], &mut windows, &[&drawn]);
    let off = rig.ask(Order::Report).windows.remove(0);
    assert!(!off.loading && off.idle_seconds <= resumed.elapsed().as_secs_f32(), "{off:?}");
    windows.into_iter().for_each(|window| rig.game.close(window));
}

#[test]
fn history_is_used_keeps_an_interface_crisp_and_ends_at_a_cut() {
    let Some(rig) = rig() else { return };
    let queue = rig.game.queues[0];
    // The search follows a row of strokes, and the scene behind a lone one.
    let is_interface = |index: usize| {
        let (x, y) = (index % SIZE[0] as usize, index / SIZE[0] as usize);
        (20..40).contains(&y) && x % 9 == 4 || (54..58).contains(&y) && x == 50
    };
    let frame = |time: u8| {
        let mut picture = scene(SIZE, 3.0 * f32::from(time));
        picture
            .iter_mut()
            .enumerate()
            .filter(|(index, _)| is_interface(*index))
            .for_each(|(_, pixel)| *pixel = [1.0; 3]);
        picture
    };
    let other_scene: Vec<_> = scene(SIZE, 50.0).iter().rev().map(|pixel| pixel.map(|value| 0.9 - value)).collect();
    let mut windows = [rig.open(SIZE, PLAIN)];
    let [alone, followed] = ["motion = 'none'", ""].map(|motion| {
        rig.set(&format!("{STRONG}{motion}"));
        rig.show_until(queue, &mut windows, &[&PLAIN.write(&frame(0))], is_settled);
        [frame(1), other_scene.clone()]
            .map(|picture| PLAIN.read(&rig.game.show(queue, &mut windows, &[&PLAIN.write(&picture)])[0]))
    });
    assert!(distance(&alone[0], &followed[0]) > 0.0005, "history changes nothing");
    let strokes: Vec<_> = (0..alone[0].len()).filter(|&index| is_interface(index)).collect();
    let left_of_strokes = |picture: &[Pixel], by: usize| strokes.iter().map(|at| picture[at - by]).collect::<Vec<_>>();
    let smear = distance(&left_of_strokes(&alone[0], 0), &left_of_strokes(&followed[0], 0));
    assert!(smear < 2.0 / 255.0, "history moves the interface by {smear}");
    // The scene moves left by 3 pixels, so that is where a trail would be.
    for (own, trail) in left_of_strokes(&alone[0], 3).iter().zip(left_of_strokes(&followed[0], 3)) {
        assert!(trail[1] - own[1] < 0.1 * (1.0 - own[1]), "the interface leaves {trail:?} on {own:?}");
    }
    assert_eq!(alone[1], followed[1], "the old scene shows after a cut");
    windows.into_iter().for_each(|window| rig.game.close(window));
}

#[test]
fn a_budget_lowers_the_working_scale_and_raises_it_again() {
    let Some(rig) = rig() else { return };
    let (drawn, mut windows) = (PLAIN.write(&scene(SIZE, 0.0)), [rig.open(SIZE, PLAIN)]);
    for (budget, scale) in [(1e-6, 0.25), (1e6, 0.8)] {
        rig.set(&format!("model = 'built-in-1'\nmotion = 'none'\nintensity = 0\nscale = 0.8\nbudget = {budget}"));
        let is_chosen = |status: &Status| is_settled(status) && status.windows[0].scale == Some(scale);
        assert_eq!(rig.show_until(rig.game.queues[0], &mut windows, &[&drawn], is_chosen)[0], drawn);
    }
    windows.into_iter().for_each(|window| rig.game.close(window));
}
