use crate::rig::*;
use velatura_frame::{Alpha, Controls, Encoding, Format, Grade, Style};
use velatura_net::f16;

const HEAD: [f32; 4] = [0.25, -0.125, 0.0625, 0.0];

fn edited(c: [f64; 3]) -> [f64; 3] {
    each(|i| sat(c[i] + f64::from(HEAD[i]) / 4.0))
}

fn render(source: &Picture, set: impl FnOnce(&mut Controls)) -> Picture {
    Rig::new(source, HEAD).render(&source.frame(), &controls(set))
}

#[test]
fn the_result_is_cut_to_half_unless_the_output_holds_more() {
    let source = Picture::flat(1, 1, [0.7003, 0.9, 0.0, 0.3]);
    let mut rig = Rig::new(&source, HEAD);
    let mut render = |format| rig.render_as(&source.frame(), &Controls::default(), format);
    // 0.7628 is 1562.2 steps of 2^-11, and 0.86875 is 1779.2.
    let halves = [1562.0 / 2048.0, 1779.0 / 2048.0, 0.015625, 0.3].map(f16::from_f32);
    assert_eq!(render(Format::RgbaF16), bytemuck::bytes_of(&halves));
    assert_eq!(render(Format::Rgb8), [194, 222, 4]);
    assert_eq!(render(Format::Bgra8), [4, 222, 194, 77]);
    assert_eq!(render(Format::Rgb16), bytemuck::bytes_of(&[49990_u16, 56934, 1024]));
}

#[test]
fn intensity_and_the_mask_mix_source_and_result() {
    let (source, mask) = (Picture::speckled(16, 8), Picture::from_fn(16, 8, |x, _| [x as f32 / 8.0, 1.0, 1.0, 1.0]));
    let mut frame = source.frame();
    frame.mask = Some(mask.image());
    Rig::new(&source, HEAD).render(&frame, &controls(|c| c.intensity = 0.75)).assert_is(1e-6, |x, y| {
        let (c, k) = (source.at(x, y), sat(0.75 * x as f64 / 8.0));
        each(|i| c[i] + k * (edited(c)[i] - c[i]))
    });
}

fn to_hsl([r, g, b]: [f64; 3]) -> [f64; 3] {
    let (most, least) = (r.max(g).max(b), r.min(g).min(b));
    let (chroma, l) = (most - least, (most + least) / 2.0);
    if chroma == 0.0 {
        return [0.0, 0.0, l];
    }
    let sector = [(r, (g - b) / chroma), (g, (b - r) / chroma + 2.0), (b, (r - g) / chroma + 4.0)];
    [60.0 * sector.iter().find(|(channel, _)| *channel == most).unwrap().1, chroma / (1.0 - (2.0 * l - 1.0).abs()), l]
}

fn from_hsl([h, s, l]: [f64; 3]) -> [f64; 3] {
    [0.0, 8.0, 4.0]
        .map(|n: f64| (n + h / 30.0).rem_euclid(12.0))
        .map(|k| l - s * l.min(1.0 - l) * (k - 3.0).min(9.0 - k).clamp(-1.0, 1.0))
}

fn graded(g: &Grade, x: [f64; 3]) -> [f64; 3] {
    let (wide, smooth) = (f64::from, |x: f64| sat(x).powi(2) * (3.0 - 2.0 * sat(x)));
    let mut x = x.map(|x| sat((x - wide(g.black)) / (wide(g.white) - wide(g.black) + 1e-10)));
    for (k, hues) in [(g.temperature, [22.0, 202.0]), (g.tint, [112.0, 292.0])] {
        let target = from_hsl([hues[usize::from(k < 0.0)], 1.0, to_hsl(x)[2]]);
        x = each(|i| sat(x[i] + wide(k).abs() * (target[i] - x[i])));
    }
    let x = x.map(|x| sat(x * wide(g.exposure).exp2())).map(|x| sat(x + wide(g.contrast) * (smooth(x) - x))).map(|x| {
        let zone = |i: usize| match i {
            0 => smooth(1.0 - 4.0 * x),
            4 => smooth(4.0 * x - 3.0),
            _ => smooth(4.0 * x - i as f64 + 1.0) * smooth(i as f64 + 1.0 - 4.0 * x),
        };
        x.powf((-(0..5).map(|i| zone(i) * wide(g.zones[i])).sum::<f64>()).exp2()).powf(wide(-g.gamma).exp2())
    });
    let [h, s, l] = to_hsl(x);
    from_hsl([h, sat(sat(s * (1.0 + wide(g.saturation))).powf(wide(-g.vibrance).exp2())), l])
}

#[test]
fn each_grade_control_and_all_together_follow_their_formulas() {
    let source = Picture::speckled(24, 24);
    let with = |v: [f32; 14]| {
        let mut g = Grade::default();
        [g.black, g.white, g.temperature, g.tint, g.exposure, g.contrast, g.gamma, g.saturation, g.vibrance] =
            [v[0], 1.0 + v[1], v[2], v[3], v[4], v[5], v[6], v[7], v[8]];
        g.zones.copy_from_slice(&v[9..]);
        g
    };
    let single = (0..14).flat_map(|at| [0.3, -0.2].map(|k| std::array::from_fn(|i| if i == at { k } else { 0.0 })));
    for grade in single.chain([std::array::from_fn(|i| (i as f32 * 2.1).sin() * 0.3)]).map(with) {
        let result = render(&source, |c| c.grade = grade);
        assert_ne!(result, render(&source, |_| {}));
        result.assert_is(2e-5, |x, y| graded(&grade, edited(source.at(x, y))));
    }
}

#[test]
fn a_style_is_a_grade_scaled_by_tone() {
    let source = Picture::speckled(16, 16);
    for (style, tone, amounts) in [
        (Style::One, 3.0, [-0.1, -0.25, -0.1]),
        (Style::One, 0.5, [-0.05, -0.125, -0.05]),
        (Style::Two, 1.0, [0.0, 0.0, -0.15]),
        (Style::One, -1.0, [0.0; 3]),
    ] {
        let mut grade = Grade::default();
        [grade.exposure, grade.contrast, grade.saturation] = amounts;
        render(&source, |c| (c.style, c.tone) = (style, tone))
            .assert_is(1e-5, |x, y| graded(&grade, edited(source.at(x, y))));
    }
}

#[test]
fn gain_multiplies_linear_light() {
    let source = Picture::speckled(16, 16);
    let expected = |x, y| each(|i| encode(sat(decode(edited(source.at(x, y))[i]) * [0.5, 1.0, 2.0][i])));
    render(&source, |c| c.gain = [0.5, 1.0, 2.0]).assert_is(1e-5, expected);
}

#[test]
fn without_colour_strength_only_brightness_changes() {
    let source = Picture::from_fn(8, 8, |x, y| [0.2 + x as f32 / 16.0, 0.4, 0.2 + y as f32 / 16.0, 1.0]);
    render(&source, |c| c.color_strength = 0.0).assert_is(1e-5, |x, y| {
        let (c, v) = (source.at(x, y).map(decode), edited(source.at(x, y)).map(decode));
        c.map(|channel| encode(channel * luminance(v) / luminance(c)))
    });
}

#[test]
fn ui_correction_adds_the_edit_to_the_back_buffer_outside_the_interface() {
    let (source, back) = (Picture::speckled(5, 1), Picture::flat(5, 1, [0.5, 0.25, 0.75, 1.0]));
    let ui = Picture::from_fn(5, 1, |x, _| [1.0 - x as f32 / 4.0, 0.0, 0.0, x as f32 / 4.0]);
    let (mut rig, mut frame, on) = (Rig::new(&source, HEAD), source.frame(), controls(|c| c.ui_correction = true));
    let shielded = |x: usize, cover: f64| {
        each(|i| back.at(x, 0)[i] + (1.0 - cover) * (edited(source.at(x, 0))[i] - source.at(x, 0)[i]))
    };
    frame.back_buffer = Some(back.image());
    rig.render(&frame, &on).assert_is(1e-6, |x, y| edited(back.at(x, y)));
    frame.ui = Some(ui.image());
    rig.render(&frame, &on).assert_is(1e-6, |x, _| shielded(x, x as f64 / 4.0));
    frame.ui_alpha = Some(ui.image());
    rig.render(&frame, &on).assert_is(1e-6, |x, _| shielded(x, 1.0 - x as f64 / 4.0));
    rig.render(&frame, &Controls::default()).assert_is(1e-6, |x, y| edited(source.at(x, y)));
    assert_eq!(rig.render(&frame, &controls(|c| c.enabled = false)), back);
}

#[test]
fn linear_and_premultiplied_colour_are_undone_and_redone() {
    let straight = Picture::speckled(8, 8);
    let source = Picture::from_fn(8, 8, |x, y| straight.pixels[y * 8 + x].map(|c| c * (x + 1) as f32 / 8.0));
    let mut frame = source.frame();
    (frame.encoding, frame.alpha) = (Encoding::Linear, Alpha::Premultiplied);
    let result = Rig::new(&source, HEAD).render(&frame, &Controls::default());
    result.assert_is(1e-5, |x, y| edited(straight.at(x, y).map(encode)).map(|c| decode(c) * (x + 1) as f64 / 8.0));
    assert!(result.pixels.iter().zip(&source.pixels).all(|(new, old)| new[3] == old[3]));
}

fn hdr_scene() -> Picture {
    let base = Picture::speckled(24, 16);
    Picture::from_fn(24, 16, |x, y| base.pixels[y * 24 + x].map(|c| (c - 0.05) * (x as f32 - 12.0).exp2()))
}

#[test]
fn hdr_comes_back_whole_when_the_network_changes_nothing() {
    let source = hdr_scene();
    let mut frame = source.frame();
    frame.encoding = Encoding::Hdr;
    for (scale, passes) in [(1.0, 1), (0.5, 2)] {
        assert_eq!(Rig::with(&source, scale, passes, |_| [0.0; 4]).render(&frame, &Controls::default()), source);
    }
}

#[test]
fn hdr_carries_the_edit_back_to_the_scene() {
    let (source, white) = (hdr_scene(), 3.0 / 2.0);
    let (mut rig, mut frame) = (Rig::new(&source, HEAD), source.frame());
    frame.encoding = Encoding::Hdr;
    let result =
        rig.render(&frame, &controls(|c| (c.paper_white, c.hdr_exposure, c.color_strength) = (3.0, 1.0, 0.75)));
    let shoulder = |o: f64| if o > 0.75 { 0.75 + 0.25 * (1.0 - (-5.770780 * (o - 0.75)).exp()) } else { o };
    result.assert_is(1e-4, |x, y| {
        let (scene, o) = (source.at(x, y), source.at(x, y).map(|s| s.max(0.0) / white));
        let proxy = o.map(|o| velatura_net::number::round(encode(shoulder(o))).to_f64());
        let f = |out: [f64; 3]| {
            let n = out.map(decode);
            let (yo, yx, yn) = (luminance(o), luminance(proxy.map(decode)), luminance(n));
            let gain = if yo < yx { yo / yx.max(1e-6) } else { (yn + (yo - yx).max(0.0)) / yn };
            let u = if yn <= 1e-5 { o } else { n.map(|n| n * gain) };
            let l = if yo == 0.0 { o } else { o.map(|o| o * (luminance(u) / yo).clamp(0.0, 4.0)) };
            each(|i| (l[i] + (u[i] - l[i]) * 0.75) * white)
        };
        each(|i| (scene[i] + f(edited(proxy))[i] - f(proxy)[i]).max(scene[i].min(0.0)))
    });
}
