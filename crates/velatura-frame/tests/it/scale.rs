use crate::rig::*;
use velatura_frame::{Controls, Motion, Transfer};

#[test]
fn the_network_sees_the_mean_of_the_area_that_a_pixel_covers() {
    let source = Picture::speckled(10, 5);
    let mut rig = Rig::with(&source, 0.35, 1, |_| [0.0; 4]);
    assert_eq!(rig.render(&source.frame(), &Controls::default()), source);
    assert_eq!(rig.shape.working.to_string(), "4x2");
    for (x, y) in (0..8).map(|i| (i % 4, i / 4)) {
        // At twice the resolution, a working pixel is five by five whole ones.
        let mean =
            each(|c| (0..25).map(|i| source.at((5 * x + i % 5) / 2, (5 * y + i / 5) / 2)[c]).sum::<f64>() / 25.0);
        assert_near(rig.history(x, y), mean, 5e-4);
    }
}

#[test]
fn the_guided_transfer_keeps_detail_and_follows_edges() {
    // Only the bright side is edited. Its edge lies inside a working pixel.
    let grey = |x: usize, y: usize| if x < 17 { 0.2 } else { 0.7 + 0.004 * ((x + y) % 2) as f32 };
    let source = Picture::from_fn(32, 8, |x, y| [grey(x, y); 4]);
    let head = |lanes: &Lanes| {
        let c = f64::from(lanes[4]) * 8.0 + 0.5;
        [4.0 * (encode(decode(c) + 0.3 * (decode(c) - decode(0.2))) - c) as f32; 4]
    };
    let error = |transfer| {
        let result = Rig::with(&source, 0.25, 1, head).render(&source.frame(), &controls(|c| c.transfer = transfer));
        let ideal = |c: f64| encode(decode(c) + 0.3 * (decode(c) - decode(0.2)));
        assert!((result.at(29, 4)[0] - result.at(28, 4)[0]) > 0.003, "the detail is gone");
        result.places().map(|(x, y)| (result.at(x, y)[0] - ideal(source.at(x, y)[0])).abs()).fold(0.0, f64::max)
    };
    assert!(error(Transfer::Guided) < 0.01, "{}", error(Transfer::Guided));
    assert!(error(Transfer::Oklab) > 0.01);
}

#[test]
fn a_flat_edit_arrives_whole_by_either_transfer() {
    let source = Picture::flat(9, 6, [0.5, 0.375, 0.25, 1.0]);
    for transfer in [Transfer::Guided, Transfer::Oklab] {
        let mut rig = Rig::with(&source, 0.4, 1, |_| [0.5, -0.25, 0.25, 0.0]);
        rig.render(&source.frame(), &controls(|c| c.transfer = transfer))
            .assert_is(1e-5, |_, _| [0.625, 0.3125, 0.3125]);
    }
}

#[test]
fn the_oklab_transfer_leaves_black_black() {
    let source = Picture::from_fn(8, 8, |x, _| [0.5 * (x % 2) as f32; 4]);
    let result =
        Rig::with(&source, 0.5, 1, |_| [0.5; 4]).render(&source.frame(), &controls(|c| c.transfer = Transfer::Oklab));
    result.assert_is(1e-5, |x, _| [0.75 * (x % 2) as f64; 3]);
}

#[test]
fn passes_equal_renderers_in_a_chain() {
    let head = |l: &Lanes| [l[5] + l[11] / 8.0, l[0] / 16.0, l[9], 0.5];
    let sources = [Picture::speckled(8, 8), Picture::flat(8, 8, [0.5, 0.25, 0.125, 1.0])];
    let [mut both, mut first, mut second] = [2, 1, 1].map(|passes| Rig::with(&sources[0], 1.0, passes, head));
    for source in &sources {
        let mut frame = source.frame();
        frame.motion = Some(Motion::still());
        let (found, format) = (both.render(&frame, &Controls::default()), velatura_frame::Format::RgbaF16);
        let between = first.render_as(&frame, &Controls::default(), format);
        frame.color = velatura_frame::Image::new(&between, 8, 8, format).unwrap();
        assert_eq!(found, second.render(&frame, &controls(|c| c.tone = 0.0)));
    }
}
