use crate::rig::*;
use velatura_frame::{Controls, Frame, Motion, OffScreen, Style};

/// A head that changes nothing and takes no history, so that the kept image is the source.
const INERT: [f32; 4] = [0.0, 0.0, 0.0, -100.0];

fn moving<'a>(source: &'a Picture, motion: Motion<'a>) -> Frame<'a> {
    let mut frame = source.frame();
    frame.motion = Some(motion);
    frame
}

/// A rig that has seen `first`, and then a black frame with what `set` gives it.
fn after<'a>(first: Frame, black: &'a Picture, controls: &Controls, set: impl FnOnce(&mut Frame<'a>)) -> Rig {
    let (mut rig, mut frame) = (Rig::new(black, INERT), moving(black, Motion::still()));
    set(&mut frame);
    rig.render(&first, controls);
    rig.render(&frame, controls);
    rig
}

#[test]
fn history_lands_where_the_geometry_says_in_every_convention() {
    // Red and green are a point's own coordinates, and the camera turns, zooms and pans.
    let ramp = Picture::from_fn(64, 48, |x, y| [(x as f32 + 0.5) / 64.0, (y as f32 + 0.5) / 48.0, 0.5, 1.0]);
    let was = |x: f32, y: f32| (0.9 * x + 0.1 * y + 2.3, -0.1 * x + 0.9 * y + 4.6);
    type Convention = fn(&Picture) -> Motion;
    let conventions: [(f32, [f32; 2], Convention); 6] = [
        (1.0, [1.0, 1.0], |m| Motion::pixels(m.image())),
        (1.0, [-1.0, -1.0], |m| Motion::pixels(m.image()).scaled(-1.0, -1.0)),
        (1.0, [1.0, -1.0], |m| Motion::pixels(m.image()).scaled(1.0, -1.0)),
        (1.0, [1.0 / 64.0, 1.0 / 48.0], |m| Motion::uv(m.image())),
        (3.0, [-2.0 / 64.0, 2.0 / 48.0], |m| Motion::uv(m.image()).scaled(-0.5, 0.5)),
        (3.0, [3.0, 3.0], |m| Motion::pixels(m.image())),
    ];
    for (scale, (zoom, unit, convention)) in [1.0, 0.5].into_iter().flat_map(|scale| conventions.map(|c| (scale, c))) {
        let motion = Picture::from_fn(64 * zoom as usize, 48 * zoom as usize, |x, y| {
            let (x, y) = ((x as f32 + 0.5) / zoom, (y as f32 + 0.5) / zoom);
            [(was(x, y).0 - x) * unit[0], (was(x, y).1 - y) * unit[1], 0.0, 0.0]
        });
        let mut rig = Rig::with(&ramp, scale, 1, |_| INERT);
        rig.render(&ramp.frame(), &Controls::default());
        rig.render(&moving(&ramp, convention(&motion)), &Controls::default());
        for (x, y) in [(10, 10), (41, 7), (23, 37), (50, 30)].map(|(x, y)| (x as f32 * scale, y as f32 * scale)) {
            let (px, py) = was((x.floor() + 0.5) / scale, (y.floor() + 0.5) / scale);
            // Halves cost 0.04 pixels. At half scale a motion texel is half a pixel off centre, which costs 0.1.
            let pixels = if scale == 1.0 { 0.04 } else { 0.14 };
            assert_near(
                rig.history(x as usize, y as usize),
                [f64::from(px) / 64.0, f64::from(py) / 48.0, 0.5],
                pixels / 48.0,
            );
        }
    }
}

fn five_taps(image: &Picture, position: [f64; 2]) -> [f64; 3] {
    let [h, v] = position.map(|p| {
        let base = (p - 0.5).floor() + 0.5;
        let f = p - base;
        let (w0, w1, w3) =
            (f * f - (f + f.powi(3)) / 2.0, 1.5 * f.powi(3) - 2.5 * f * f + 1.0, (f.powi(3) - f * f) / 2.0);
        let w2 = 1.0 - w0 - w1 - w3;
        [(base - 1.0, w0), (base + w2 / (w1 + w2), w1 + w2), (base + 2.0, w3)]
    });
    let tent =
        |at: f64, i: usize, size: usize| (1.0 - (at.clamp(0.5, size as f64 - 0.5) - i as f64 - 0.5).abs()).max(0.0);
    let bilinear = |px, py, c: usize| -> f64 {
        let weight = |x, y| tent(px, x, image.size.width) * tent(py, y, image.size.height);
        image.places().map(|(x, y)| weight(x, y) * image.at(x, y)[c]).sum()
    };
    let taps = [(h[0], v[1]), (h[1], v[0]), (h[1], v[1]), (h[1], v[2]), (h[2], v[1])];
    let total: f64 = taps.iter().map(|(h, v)| h.1 * v.1).sum();
    each(|c| taps.iter().map(|(h, v)| h.1 * v.1 * bilinear(h.0, v.0, c)).sum::<f64>() / total)
}

#[test]
fn the_head_blends_in_catmull_rom_history_by_confidence() {
    let (first, second) = (Picture::speckled(9, 7), Picture::flat(9, 7, [0.5; 4]));
    let motion = Picture::from_fn(9, 7, |x, y| [y as f32 * 0.83 - 2.6, x as f32 * 0.57 - 2.1, 0.0, 0.0]);
    let confidence = Picture::from_fn(9, 7, |x, _| [(x % 3) as f32 / 2.0; 4]);
    let (mut rig, clamp) = (Rig::new(&first, [0.0, 0.0, 0.0, 1.5]), controls(|c| c.off_screen = OffScreen::Clamp));
    let mut frame = moving(&second, Motion::pixels(motion.image()));
    frame.confidence = Some(confidence.image());
    rig.render(&first.frame(), &clamp);
    rig.render(&frame, &clamp).assert_is(1e-5, |x, y| {
        let (trust, [dx, dy, _]) = (confidence.at(x, y)[0], motion.at(x, y));
        let history = five_taps(&first, [x as f64 + 0.5 + dx, y as f64 + 0.5 + dy]);
        assert_near(rig.history(x, y), history.map(|h| 0.5 + trust * (h - 0.5)), 1e-3);
        history.map(|h| sat(0.5 + trust * f64::from(BLEND_SCALE) / (1.0 + (-1.5_f64).exp()) * (h - 0.5)))
    });
}

#[test]
fn positions_off_screen_or_not_finite_have_no_history() {
    let (white, black) = (Picture::flat(6, 1, [1.0; 4]), Picture::flat(6, 1, [0.0; 4]));
    let motion = Picture::from_fn(6, 1, |x, _| [[-0.6, -1.4, f32::NAN, f32::INFINITY, 1e30, 0.4][x], 0.0, 0.0, 0.0]);
    for (off_screen, expected) in [(OffScreen::Reject, [0, 1, 0, 0, 0, 1]), (OffScreen::Clamp, [1, 1, 0, 0, 1, 1])] {
        let set = controls(|c| c.off_screen = off_screen);
        let rig = after(white.frame(), &black, &set, |frame| frame.motion = Some(Motion::pixels(motion.image())));
        assert_eq!(std::array::from_fn(|x| u8::from(rig.has_history(x, 0))), expected);
    }
}

#[test]
fn depth_rejects_history_from_another_surface() {
    let (white, black) = (Picture::flat(6, 1, [1.0; 4]), Picture::flat(6, 1, [0.0; 4]));
    let [then, now] =
        [[1e-7, 1e9, 5.0, f32::INFINITY, f32::INFINITY, 1.0], [1.05e-7, 1.05e9, 6.0, f32::INFINITY, 9.0, f32::NAN]]
            .map(|depths| Picture::from_fn(6, 1, |x, _| [depths[x]; 4]));
    for (had_depth, expected) in [(true, [1, 1, 0, 1, 0, 0]), (false, [1; 6])] {
        let mut first = white.frame();
        first.depth = had_depth.then(|| then.image());
        let rig = after(first, &black, &Controls::default(), |frame| frame.depth = Some(now.image()));
        assert_eq!(std::array::from_fn(|x| u8::from(rig.has_history(x, 0))), expected);
    }
}

#[test]
fn the_reset_rules() {
    let (white, black) = (Picture::flat(1, 1, [1.0; 4]), Picture::flat(1, 1, [0.0; 4]));
    type Change = fn(&mut Frame, &mut Controls);
    let keeping: [Change; 5] = [
        |_, _| {},
        |_, c| (c.intensity, c.seed, c.grade.gamma) = (0.5, 7, 1.0),
        |_, c| c.tone += 5e-6,
        |f, _| f.index = Some(8),
        |f, _| f.mask = Some(f.color),
    ];
    let dropping: [Change; 11] = [
        |f, _| f.reset = true,
        |f, _| f.motion = None,
        |f, _| f.index = Some(9),
        |f, _| f.index = Some(7),
        |f, _| f.source = 1,
        |f, _| f.revision = 1,
        |_, c| c.style = Style::One,
        |_, c| c.auto_mask = true,
        |_, c| c.tone += 2e-5,
        |_, c| c.structure -= 2e-5,
        |_, c| c.skin = 0.5,
    ];
    for (i, change) in keeping.iter().chain(&dropping).enumerate() {
        let (mut rig, mut first) = (Rig::new(&white, INERT), white.frame());
        first.index = Some(7);
        rig.render(&first, &Controls::default());
        let (mut frame, mut controls) = (moving(&black, Motion::still()), Controls::default());
        change(&mut frame, &mut controls);
        rig.render(&frame, &controls);
        assert_eq!(rig.has_history(0, 0), i < keeping.len(), "change {i}");
    }
    let mut rig = Rig::new(&white, INERT);
    for (source, enabled) in [(&white, true), (&white, false), (&black, true)] {
        rig.render(&moving(source, Motion::still()), &controls(|c| c.enabled = enabled));
    }
    assert!(!rig.has_history(0, 0));
}

#[test]
fn an_advancing_seed_follows_the_index_or_else_the_last_reset() {
    let source = Picture::speckled(1, 1);
    let noise = |rig: &mut Rig, seed, advance, index, reset| {
        let mut frame = source.frame();
        (frame.index, frame.reset) = (index, reset);
        rig.render(&frame, &controls(|c| (c.seed, c.advance_seed) = (seed, advance)));
        rig.lanes(0, 0, 0)
    };
    let (mut rig, mut fixed) = (Rig::new(&source, INERT), Rig::new(&source, INERT));
    for (index, reset, seed) in
        [(None, false, 5), (None, false, 6), (None, true, 5), (Some(90), false, 95), (Some(91), true, 96)]
    {
        assert_eq!(noise(&mut rig, 5, true, index, reset), noise(&mut fixed, seed, false, None, false));
    }
}
