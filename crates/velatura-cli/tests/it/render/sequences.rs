use super::{painted, texture};
use crate::user::User;
use exr::prelude::{AnyChannel, AnyChannels, FlatSamples, Image, WritableImage};
use velatura_media::Depth;

const SIZE: (usize, usize) = (64, 32);
const UNREAL: &str = "FinalImageMovieRenderQueue_MotionVectors";

/// Frames of a texture that moves 4 pixels right and 2 up, with that motion as each program writes it.
fn shot(user: &User, numbers: &[u64]) {
    let passes = [
        // As Blender 3.4 rendered such a scene.
        ("ViewLayer.Vector.X", -4.0),
        ("ViewLayer.Vector.Y", -2.0),
        (&format!("{UNREAL}.R"), 0.5 + 4.0 / 64.0),
        (&format!("{UNREAL}.G"), 0.5 + 2.0 / 32.0),
        ("motion.x", -4.0),
        ("motion.y", 2.0),
        ("forward.u", 4.0 / 64.0),
        ("forward.v", -2.0 / 32.0),
    ];
    for &number in numbers {
        let step = number as f32;
        let frame = painted(SIZE.0, SIZE.1, Depth::F32, |x, y| texture(x - 4.0 * step, y + 2.0 * step)).samples;
        let channel = |name: &str, value: &dyn Fn(usize) -> f32| {
            AnyChannel::new(name, FlatSamples::F32((0..frame.count()).map(value).collect()))
        };
        let colour = ["R", "G", "B"].into_iter().enumerate().map(|(c, name)| channel(name, &|i| frame.get(i)[c]));
        let others = passes.iter().copied().chain([("ViewLayer.Depth.Z", step.exp2())]);
        let channels = colour.chain(others.map(|(name, value)| channel(name, &|_| value))).collect();
        let path = user.path(&format!("shot_{number}.exr"));
        Image::from_channels(SIZE, AnyChannels::sort(channels)).write().non_parallel().to_file(path).unwrap();
        user.put(&format!("vec/v{number:04}.tif"), painted(SIZE.0, SIZE.1, Depth::F32, |_, _| [-4.0, 2.0, 0.0, 1.0]));
    }
}

#[test]
fn every_convention_gives_the_same_history() {
    let user = User::new();
    shot(&user, &[9, 10]);
    let second = |flags: &str| {
        let seen = user.render(0, &format!("shot_#.exr -o out/###.exr --overwrite {flags}"));
        (user.image("out/010.exr").samples, seen.err)
    };
    let (expected, _) = second("--motion pixels");
    let forward = "uv --motion-channels forward.u,forward.v --motion-scale -1,-1";
    for source in ["blender", "unreal", "vec", "vec/v####.tif", "shot_#.exr --motion-preset blender", forward] {
        let (result, messages) = second(&format!("--motion {source}"));
        assert!(result == expected && !messages.contains("warning"), "{source}: {messages}");
    }
    let (without, _) = second("");
    assert!(without != expected && second("--motion still").0 != expected);
    let distance = |other| velatura_media::compare::mean_change(&expected, other, true);
    let estimated = second("--motion estimate").0;
    assert!(distance(&estimated) < 0.2 * distance(&without), "{} of {}", distance(&estimated), distance(&without));
    assert!(second("--motion blender --depth auto").0 == without, "the depth doubles, so no history is kept");
    assert!(second("--motion blender --depth Depth.Z --depth-tolerance 2").0 == expected);
    assert!(second("--motion blender --advance-seed").0 != expected);
    assert!(second("--motion blender --off-screen clamp").0 != expected);
    assert!(second("--motion pixels --motion-scale 0.5,-0.5").1.contains("--motion-scale 1,1 fits much better"));
}

#[test]
fn gaps_and_bad_frames_restart_history() {
    let user = User::new();
    shot(&user, &[1, 2, 4, 5, 6, 7]);
    std::fs::write(user.path("shot_5.exr"), "").unwrap();
    let seen = user.render(1, "shot_7.exr shot_#.exr -o out --motion blender --json");
    let history: Vec<_> =
        seen.json()["files"].as_array().unwrap().iter().map(|file| file["history"].as_bool()).collect();
    assert_eq!(history, [Some(false), Some(true), Some(false), None, Some(false), Some(true)]);
    seen.says(&["frames are missing"]);
    user.render(0, "shot_6.exr -o alone.exr");
    assert!(user.image("alone.exr").samples == user.image("out/shot_6.exr").samples);
}

#[test]
fn a_missing_pass_is_named() {
    let user = User::new();
    shot(&user, &[1]);
    user.put_photo("plain_2.png");
    user.render(1, "plain_2.png -o out --motion blender").says(&["turn the Vector pass on", "B, G, R"]);
    user.render(1, "plain_2.png -o out --motion vec").says(&["--motion has no file for frame 2"]);
    user.render(1, "shot_1.exr -o out --motion blendr").says(&["--motion is none of the words"]);
    user.render(1, "shot_1.exr -o vec/v0001.tif --motion vec --overwrite").says(&["never replaced"]);
}

#[test]
fn a_resumed_sequence_builds_its_history_up_again() {
    let user = User::new();
    shot(&user, &[1, 2, 3]);
    user.render(0, "shot_#.exr -o out --motion blender");
    let whole = user.image("out/shot_3.exr").samples;
    std::fs::remove_file(user.path("out/shot_3.exr")).unwrap();
    let json = user.render(0, "shot_#.exr -o out --motion blender --resume --json").json();
    assert_eq!([&json["skipped"], &json["done"]], [2, 1]);
    assert!(user.image("out/shot_3.exr").samples == whole);
}
