//! Cuts, the look ahead at a shot's start, and the seed.

use super::files::{
    Planes, SIZE, channel, flat, noisy, planes, rmse, set, truth, user, with_noise, write_changed, write_frames,
};
use crate::user::User;

const CUT: &str = "found a cut";
const SEED: &str = "Use Animated Seed";

fn green(user: &User, folder: &str, number: u32) -> Vec<f32> {
    channel(&user.path(&format!("{folder}/f{number:02}.exr")), "G")
}

/// As Cycles writes a slide of these pixels a frame, with y down: since the last frame, and until the next.
fn set_slides(planes: &mut Planes, since: [f32; 2], until: [f32; 2]) {
    for (letter, value) in [("X", -since[0]), ("Y", since[1]), ("Z", -until[0]), ("W", until[1])] {
        set(planes, "Vector", letter, flat(value));
    }
}

/// The frames of 1 to 4 before which a cut is found.
fn cuts(user: &User, change: impl Fn(u32, &mut Planes)) -> Vec<u32> {
    write_changed(user, "shot", 1..=4, change);
    let notes = user.run(0, "reconstruct shot -o out --overwrite --no-denoise").err;
    let cuts = notes.lines().filter(|line| line.contains(CUT));
    cuts.map(|line| (1..=4).find(|number| line.contains(&format!("f{number:02}.exr"))).unwrap()).collect()
}

#[test]
fn nothing_crosses_a_cut_in_either_direction() {
    let Some(user) = user() else { return };
    // The second camera sees another texture in a brighter light, at the same depth.
    write_changed(&user, "shot", 1..=4, |number, planes| {
        if number >= 3 {
            set(planes, "DiffCol", "RGB", flat(0.4));
            set(planes, "Combined", "RGB", with_noise(flat(2.0), number));
        }
    });
    user.run(0, "reconstruct shot/f01.exr shot/f02.exr -o apart");
    user.run(0, "reconstruct shot/f03.exr shot/f04.exr -o apart");
    let silent = r#"{"frames": {"1": {}, "2": {}, "3": {}, "4": {}}}"#;
    std::fs::write(user.path("silent.json"), silent).unwrap();
    std::fs::write(user.path("marked.json"), silent.replace(r#""3": {"#, r#""3": {"reset": true"#)).unwrap();
    for (flags, found) in [("", 1), ("--cameras silent.json", 1), ("--cameras marked.json", 0)] {
        let notes = user.run(0, &format!("reconstruct shot -o all --overwrite {flags}")).err;
        assert_eq!(notes.matches(CUT).count(), found, "{notes}");
        assert!((1..=4).all(|number| green(&user, "all", number) == green(&user, "apart", number)), "{flags}");
    }
}

#[test]
fn any_one_guide_shows_a_cut_and_so_does_a_jump() {
    let Some(user) = user() else { return };
    for (pass, letters, value) in [("Depth", "Z", 8.0), ("Depth", "Z", 3.0), ("Depth", "Z", 1e10), ("Normal", "X", 2.0)]
    {
        let found = cuts(&user, |number, planes| {
            if number >= 3 {
                set(planes, pass, letters, flat(value));
                set(planes, "Normal", "Z", flat(if value < 1e9 { 1.0 } else { 0.0 }));
            }
        });
        assert_eq!(found, [3], "{pass} at {value}");
    }
    // The wall stands still but for one step, which is within the frame or past it.
    for step in [12.0, 60.0] {
        let found = cuts(&user, |number, all| {
            *all = planes(0);
            let slide = |into: u32| if into == 3 { [step, 0.0] } else { [0.0; 2] };
            set_slides(all, slide(number), slide(number + 1));
        });
        assert_eq!(found, [3], "a step of {step}");
    }
}

#[test]
fn a_fast_pan_a_dolly_noise_and_a_passing_card_are_no_cuts() {
    let Some(user) = user() else { return };
    // From rest to half of the frame's height in a frame.
    let pan = cuts(&user, |number, all| {
        *all = planes(9 * number.saturating_sub(2));
        let slide = |into: u32| if into >= 3 { [9.0, 18.0] } else { [0.0; 2] };
        set_slides(all, slide(number), slide(number + 1));
    });
    // A plain wall comes a fifth nearer in each frame.
    let dolly = cuts(&user, |number, planes| {
        let from_centre = |at: usize, side: usize| 0.2 * (at as f32 + 0.5 - side as f32 / 2.0);
        let pixels = 0..SIZE[0] * SIZE[1];
        set(planes, "DiffCol", "RGB", flat(0.4));
        set(planes, "Depth", "Z", flat(5.0 * 0.8_f32.powi(number as i32)));
        set(planes, "Vector", "X", pixels.clone().map(|index| -from_centre(index % SIZE[0], SIZE[0])).collect());
        set(planes, "Vector", "Y", pixels.map(|index| from_centre(index / SIZE[0], SIZE[1])).collect());
    });
    // As in fur at one sample a pixel.
    let noise = cuts(&user, |number, planes| {
        let random = |seed: u32, scale: f32| with_noise(flat(scale), 10 * number + seed);
        set(planes, "Depth", "Z", random(0, 5.0));
        set(planes, "DiffCol", "RGB", random(1, 0.5));
        set(planes, "Normal", "X", random(2, 3.0).iter().map(|x| x - 3.0).collect());
    });
    // It is a third of the frame wide, and moves by its width until it has left.
    let card = cuts(&user, |number, planes| {
        let on_card = |card: f32, wall: f32| -> Vec<f32> {
            (0..SIZE[0] * SIZE[1])
                .map(|index| if index % SIZE[0] / 16 + 1 == number as usize { card } else { wall })
                .collect()
        };
        set(planes, "DiffCol", "RGB", on_card(0.9, 0.4));
        set(planes, "Depth", "Z", on_card(1.0, 5.0));
        set(planes, "Vector", "X", on_card(-16.0, 0.0));
        set(planes, "Vector", "Y", flat(0.0));
    });
    assert!([&pan, &dolly, &noise, &card].iter().all(|cuts| cuts.is_empty()), "{pan:?} {dolly:?} {noise:?} {card:?}");
}

#[test]
fn the_first_frame_is_the_last_of_the_same_shot_played_backwards() {
    let Some(user) = user() else { return };
    write_frames(&user, "shot", 1..=6);
    write_changed(&user, "backwards", 1..=6, |number, all| {
        *all = planes(7 - number);
        set_slides(all, [-1.0, -2.0], [-1.0, -2.0]);
    });
    let notes = user.run(0, "reconstruct shot -o ahead").err;
    assert!(!notes.contains(CUT) && !notes.contains(SEED), "{notes}");
    user.run(0, "reconstruct backwards -o behind --no-look-ahead");
    assert!(green(&user, "ahead", 1) == green(&user, "behind", 6));
    // The turn costs the later frames nothing.
    let ratio = |number| rmse(&green(&user, "ahead", number), &truth(number)) / rmse(&noisy(number), &truth(number));
    let ratios: Vec<_> = (1..=6).map(ratio).collect();
    assert!(ratios.iter().all(|&ratio| ratio < 0.25), "{ratios:?}");
}

#[test]
fn the_motion_toward_the_next_frame_is_taken_only_where_it_is_true() {
    let Some(user) = user() else { return };
    let first_frame = |until: Option<[f32; 2]>| {
        write_changed(&user, "shot", 1..=2, |_, planes| {
            if let Some(until) = until {
                set_slides(planes, [1.0, 2.0], until);
            }
        });
        user.run(0, "reconstruct shot -o out --overwrite --no-denoise --upscale 1.25");
        green(&user, "out", 1)
    };
    let inverted = first_frame(None);
    // True, left at 0, with the other sign, and a little off, which shows that it is read.
    let is_same = [[1.0, 2.0], [0.0; 2], [-1.0, -2.0], [1.1, 2.2]].map(|until| first_frame(Some(until)) == inverted);
    assert_eq!(is_same, [true, true, true, false]);
}

#[test]
fn looking_ahead_stops_at_a_bad_frame_and_after_16() {
    let Some(user) = user() else { return };
    write_frames(&user, "shot", 1..=17);
    let first_frame = |status: i32, last: u32| {
        let files: String = (1..=last).map(|number| format!("shot/f{number:02}.exr ")).collect();
        user.run(status, &format!("reconstruct {files} -o out --overwrite --no-denoise --upscale 1.25"));
        green(&user, "out", 1)
    };
    assert!(first_frame(0, 17) == first_frame(0, 16));
    std::fs::write(user.path("shot/f03.exr"), "damaged").unwrap();
    assert!(first_frame(1, 4) == first_frame(0, 2) && first_frame(0, 2) != first_frame(0, 1));
}

#[test]
fn a_fixed_seed_is_named_once_and_a_clean_picture_is_not_taken_for_one() {
    let Some(user) = user() else { return };
    let notes = |change: &dyn Fn(u32, &mut Planes)| {
        write_changed(&user, "shot", 1..=3, change);
        user.run(0, "reconstruct shot -o out --overwrite --no-look-ahead").err.matches(SEED).count()
    };
    let still = |colour: Vec<f32>, all: &mut Planes| {
        *all = planes(0);
        set_slides(all, [0.0; 2], [0.0; 2]);
        set(all, "Combined", "RGB", colour);
    };
    let moving_fixed = notes(&|number, planes| {
        set(planes, "DiffCol", "RGB", flat(0.4));
        set(planes, "Combined", "RGB", with_noise(flat(1.0 + 0.1 * number as f32), 7));
    });
    let still_fixed = notes(&|_, planes| still(noisy(0), planes));
    let still_animated = notes(&|number, planes| still(with_noise(truth(0), number), planes));
    let still_clean = notes(&|_, planes| still(truth(0), planes));
    assert_eq!([moving_fixed, still_fixed, still_animated, still_clean], [1, 1, 0, 0]);
}
