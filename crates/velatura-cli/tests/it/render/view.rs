use super::painted;
use crate::user::User;
use velatura_media::Depth;
use velatura_media::colour::srgb_encode;

/// Linear Rec. 709, what Blender 5.0.1 saves for it with AgX in steps of 255, and how far we may be from that.
const BLENDER: [([f32; 3], [f32; 3], f32); 13] = [
    ([0.01; 3], [18.5; 3], 0.3),
    ([0.18; 3], [117.6; 3], 0.3),
    ([1.0; 3], [196.6; 3], 0.3),
    ([4.0; 3], [233.0; 3], 0.3),
    ([16.0; 3], [254.6; 3], 0.3),
    ([0.5, 0.3, 0.2], [171.4, 144.0, 126.2], 1.0),
    ([0.1, 0.3, 0.05], [93.6, 141.2, 60.2], 1.0),
    ([0.2, 0.4, 0.9], [135.3, 162.6, 196.5], 1.0),
    ([8.0, 3.0, 0.5], [251.3, 223.6, 202.4], 1.0),
    ([1.0, 0.0, 0.0], [218.8, 57.1, 32.9], 1.0),
    ([0.0, 1.0, 0.0], [110.3, 197.0, 81.2], 1.0),
    ([20.0, 0.0, 0.0], [255.0, 212.1, 205.5], 1.0),
    ([0.0, 0.0, 1.0], [20.2, 86.1, 209.5], 10.0),
];

fn put_colours(user: &User, name: &str, colours: &[[f32; 3]]) {
    let paint = |x: f32, _| {
        let [r, g, b] = colours[x as usize];
        [r, g, b, 1.0]
    };
    user.put(name, painted(colours.len(), 2, Depth::F32, paint));
}

#[test]
fn agx_is_blenders_and_the_default_is_clipped_srgb() {
    let user = User::new();
    put_colours(&user, "in.exr", &BLENDER.map(|(light, ..)| light));
    user.render(0, "in.exr -o plain.png --intensity 0").says(&["clipped at 1"]);
    assert!(!user.render(0, "in.exr -o agx.png --intensity 0 --view agx").err.contains("warning"));
    let [plain, agx] = ["plain.png", "agx.png"].map(|name| user.image(name).samples);
    for (index, (light, wanted, bound)) in BLENDER.into_iter().enumerate() {
        let found = agx.get(index).map(|code| 255.0 * code);
        assert!((0..3).all(|lane| (found[lane] - wanted[lane]).abs() <= bound), "{light:?}: {found:?}, not {wanted:?}");
        assert!((0..3).all(|lane| (plain.get(index)[lane] - srgb_encode(light[lane]).min(1.0)).abs() < 1e-5));
    }
}

#[test]
fn agx_takes_any_float() {
    let shown =
        |light| velatura_media::ViewTransform::Agx.show([light; 3]).map(|code| (255.0 * code).round().min(255.0));
    let found = [f32::NAN, f32::NEG_INFINITY, -1.0, 0.0, f32::MAX, f32::INFINITY].map(shown);
    assert_eq!(found, [0.0, 0.0, 0.0, 0.0, 255.0, 255.0].map(|code| [code; 3]));
}

#[test]
fn the_view_reaches_videos_and_comparisons_and_says_where_it_is_idle() {
    let user = User::new();
    for name in ["in/1.exr", "in/2.exr"] {
        put_colours(&user, name, &[[4.0; 3]; 64]);
    }
    user.render(0, "in -o each --format png --intensity 0 --view agx");
    user.render(0, "each -o joined.y4m --intensity 0");
    assert!(!user.render(0, "in -o direct.y4m --intensity 0 --view agx").err.contains("warning"));
    assert!(std::fs::read(user.path("direct.y4m")).unwrap() == std::fs::read(user.path("joined.y4m")).unwrap());

    user.put("tall.exr", painted(64, 64, Depth::F32, |_, _| [4.0, 4.0, 4.0, 1.0]));
    user.render(0, "tall.exr -o side.png --intensity 0 --view agx --compare side");
    assert_eq!((255.0 * user.image("side.png").samples.get(40 * 128 + 60)[0]).round(), 233.0);

    user.render(0, "in/1.exr -o out.tif --view agx").says(&["--view has no effect: no output is a PNG"]);
    user.render(0, "each/1.png -o out.png --view agx").says(&["--view has no effect: the picture is not linear"]);
}
