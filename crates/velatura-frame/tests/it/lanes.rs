use crate::rig::*;
use velatura_frame::{MaskBlend, Style};

#[test]
fn colour_is_centred_and_mirrored_as_often_as_it_takes() {
    let source = Picture::speckled(4, 1);
    let mut rig = Rig::new(&source, [0.0; 4]);
    rig.render(&source.frame(), &controls(|c| c.style = Style::Two));
    for (x, from) in [0, 1, 2, 3, 2, 1, 0, 1, 2, 3, 2, 1, 0, 1].into_iter().enumerate() {
        let [r, g, b] = source.at(from, 0).map(|c| (c as f32 - 0.5) / 8.0);
        assert_eq!(rig.lanes(0, x, x)[3..], [1.0, r, g, b, r, g, b, 2.0 / 128.0, 1.0, 1.0, -1.0, -1.0, 0.0]);
    }
}

#[test]
fn noise_follows_the_hash_of_field_position_and_seed() {
    let source = Picture::speckled(40, 40);
    let mut rig = Rig::new(&source, [0.0; 4]);
    let low = |v: u128| v & 0xffff_ffff;
    let stir = |v: u128| low(((low(v) >> ((low(v) >> 28) + 4)) ^ low(v)) * 0x108EF2D9);
    for seed in [0, 1, u32::MAX] {
        rig.render(&source.frame(), &controls(|c| c.seed = seed));
        for (x, y) in (0..64 * 64).map(|i| (i % 64, i / 64)) {
            let m = stir((x * 0x8DA6B343) ^ (y * 0xD8163841) ^ (u128::from(seed) * 0x9E3779B9) ^ 0x243F6A88);
            let unit = |k: u128, c: u128| stir((m ^ (m >> 22)) * k + c);
            let unit = |k, c| (((unit(k, c) >> 30) ^ (unit(k, c) >> 8)) + 1) as f64 / 16777216.0;
            let [r0, r2] = [unit(0x2C9277B5, 0xAC564B05), unit(0xCAA5B80D, 0x21DD796B)].map(|u| (-2.0 * u.ln()).sqrt());
            let [a1, a3] =
                [unit(0xFA6DC5F9, 0x4712A88E), unit(0x83232C31, 0x3463E0AC)].map(|u| u * std::f64::consts::TAU);
            let lanes = rig.lanes(0, x as usize, y as usize);
            assert_near(each(|c| lanes[c].into()), [r0 * a1.cos(), r0 * a1.sin(), r2 * a3.cos()], 6e-4);
        }
    }
}

#[test]
fn strengths_follow_auto_mask_and_the_mask_blend() {
    let (source, mask) = (Picture::speckled(2, 2), Picture::flat(1, 1, [1.0, 0.5, 0.25, 1.0]));
    for (auto_mask, masked, blend, structure, skin, expected) in [
        (false, false, MaskBlend::None, 2.0, 3.0, [1.5, 2.0, -1.0, -1.0]),
        (false, true, MaskBlend::Mean, 2.0, 3.0, [0.75, 0.5, -1.0, -1.0]),
        (true, false, MaskBlend::None, 2.0, 3.0, [1.5, 1.0, 3.0, 2.0]),
        (true, false, MaskBlend::None, 2.0, -1.0, [1.5, 1.0, 2.0, 2.0]),
        (true, false, MaskBlend::None, -2.0, -1.0, [1.5, -2.0, -1.0, -1.0]),
        (true, false, MaskBlend::None, -2.0, 0.0, [1.5, 1.0, 0.0, -2.0]),
        (true, true, MaskBlend::None, 2.0, 3.0, [0.75, 0.5, -1.0, -1.0]),
        (true, true, MaskBlend::Mean, 2.0, 3.0, [0.75, 1.0, 1.75, 1.25]),
        (true, true, MaskBlend::Min, 2.0, 0.25, [0.75, 1.0, 0.25, 0.5]),
        (true, true, MaskBlend::Max, 2.0, 0.25, [0.75, 1.0, 0.5, 2.0]),
    ] {
        let (mut rig, mut frame) = (Rig::new(&source, [0.0; 4]), source.frame());
        frame.mask = masked.then(|| mask.image());
        let set = controls(|c| {
            (c.tone, c.auto_mask, c.mask_blend, c.structure, c.skin) = (1.5, auto_mask, blend, structure, skin)
        });
        rig.render(&frame, &set);
        assert_eq!(rig.lanes(0, 1, 1)[11..15], expected, "{set:?}");
    }
}

#[test]
fn a_mask_of_any_size_is_read_at_the_nearest_texel_and_keeps_lanes_finite() {
    let source = Picture::speckled(7, 1);
    let mask = Picture::from_fn(3, 5, |x, _| [1.0, [f32::NAN, 0.5, 1e30][x], 1.0, 1.0]);
    let (mut rig, mut frame) = (Rig::new(&source, [0.0; 4]), source.frame());
    frame.mask = Some(mask.image());
    rig.render(&frame, &controls(|_| {}));
    assert_eq!(
        [0, 1, 2, 3, 4, 5, 6, 8].map(|x| rig.lanes(0, x, 0)[11]),
        [0.0, 0.0, 0.5, 0.5, 0.5, 65504.0, 65504.0, 0.5]
    );
}
