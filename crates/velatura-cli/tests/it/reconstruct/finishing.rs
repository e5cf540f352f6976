//! What an artist takes away: the other passes, a view, a video, a plain enlargement and the script.

use super::files::{SIZE, channel, flat, planes, rmse, set, truth, user, write_changed, write_frames};
use crate::user::User;
use exr::prelude::{
    AnyChannel, AnyChannels, Encoding, FlatSamples, Image, ImageAttributes, Layer, LayerAttributes, WritableImage,
};
use std::fs;

#[test]
fn the_other_passes_are_kept_in_one_part_or_in_many() {
    let Some(user) = user() else { return };
    write_frames(&user, "one", [1]);
    // Blender 5 gives each pass a part.
    let planes = planes(1);
    let pass_of = |name: &str| name.rsplit_once('.').unwrap().0.to_owned();
    let part = |pass: &[(String, Vec<f32>)]| {
        let channels = pass.iter().map(|(name, values)| AnyChannel::new(&**name, FlatSamples::F32(values.clone())));
        let attributes = LayerAttributes::named(&*pass_of(&pass[0].0));
        Layer::new((SIZE[0], SIZE[1]), attributes, Encoding::UNCOMPRESSED, AnyChannels::sort(channels.collect()))
    };
    let parts: Vec<_> = planes.chunk_by(|a, b| pass_of(&a.0) == pass_of(&b.0)).map(part).collect();
    Image::from_layers(ImageAttributes::with_size((SIZE[0], SIZE[1])), parts)
        .write()
        .to_file(user.path("many.exr"))
        .unwrap();

    let results = ["one/f01.exr", "many.exr"].map(|input| {
        user.run(0, &format!("reconstruct {input} -o out.exr --overwrite --float"));
        let read = |name: &str| channel(&user.path("out.exr"), name);
        for (name, values) in planes.iter().filter(|(name, _)| !name.contains("Combined")) {
            assert!(read(name) == *values, "{name} of {input}");
        }
        let file = exr::prelude::read_all_flat_layers_from_file(user.path("out.exr")).unwrap();
        let plain = file.layer_data[0].channel_data.list.iter().find(|channel| channel.name.eq("G")).unwrap();
        assert!(plain.sample_data == FlatSamples::F32(read("ViewLayer.Combined.G")));
        // A result can be read again.
        user.run(0, "reconstruct out.exr -o again.exr --overwrite --float --no-denoise");
        assert!(channel(&user.path("again.exr"), "G") == read("G"));
        read("G")
    });
    assert!(results[0] == results[1] && results[0] != channel(&user.path("many.exr"), "Combined.G"));
    user.run(0, "reconstruct many.exr -o big.exr --upscale 1.5").says(&["the other passes are left out"]);
    user.run(0, "reconstruct many.exr -o out.png").says(&["the other passes are left out"]);
}

#[test]
fn enlarging_alone_needs_no_surfaces_and_takes_blenders_own_denoising() {
    let Some(user) = user() else { return };
    write_changed(&user, "shot", 1..=2, |number, planes| {
        planes.retain(|(name, _)| !name.contains("Col.") && !name.contains("Normal"));
        set(planes, "Combined", "RGB", truth(number));
        set(planes, "Noisy Image", "RGB", flat(9.0));
    });
    user.run(1, "reconstruct shot -o out").says(&[
        "Normal, Diffuse Color, Glossy Color",
        "Denoising Data",
        "--no-denoise",
    ]);
    user.run(0, "reconstruct shot -o same --no-denoise --float");
    assert!(channel(&user.path("same/f02.exr"), "G") == truth(2));
    user.run(0, "reconstruct shot -o big --no-denoise --upscale 2").says(&["(96x72)"]);
    let big = channel(&user.path("big/f02.exr"), "G");
    let block_mean = |index: usize| {
        let corner = index / SIZE[0] * 4 * SIZE[0] + index % SIZE[0] * 2;
        [0, 1, 2 * SIZE[0], 2 * SIZE[0] + 1].map(|offset| big[corner + offset]).iter().sum::<f32>() / 4.0
    };
    let error = rmse(&(0..SIZE[0] * SIZE[1]).map(block_mean).collect::<Vec<_>>(), &truth(2));
    assert!(error < 0.1 * rmse(&truth(2), &flat(0.0)), "{error}");
}

/// Opaque frames of 4 times white, which Blender's AgX shows as 233 of 255.
fn write_bright_frames(user: &User) {
    write_changed(user, "shot", 1..=3, |_, planes| {
        set(planes, "Combined", "RGB", flat(4.0));
        set(planes, "Combined", "A", flat(1.0));
    });
}

#[test]
fn a_view_shows_what_the_standard_one_clips() {
    let Some(user) = user() else { return };
    write_bright_frames(&user);
    let shown = |name: &str| (255.0 * user.image(name).samples.get(0)[1]).round();
    user.run(0, "reconstruct shot/f01.exr -o clipped.png --no-denoise").says(&["clipped at 1"]);
    assert!(!user.run(0, "reconstruct shot/f01.exr -o agx.png --no-denoise --view agx").err.contains("clipped"));
    assert_eq!([shown("clipped.png"), shown("agx.png")], [255.0, 233.0]);
    user.run(0, "reconstruct shot/f01.exr -o out.exr --no-denoise --view agx --fps 25")
        .says(&["--view has no effect", "--fps has no effect"]);
    assert!(channel(&user.path("out.exr"), "G") == flat(4.0));
}

#[test]
fn frames_become_the_video_that_their_pictures_would() {
    let Some(user) = user() else { return };
    write_changed(&user, "shot", 1..=3, |_, planes| set(planes, "Combined", "A", flat(1.0)));
    user.run(0, "reconstruct shot -o out.y4m --view agx --fps 29.97").says(&["shot -> out.y4m (48x36)"]);
    user.run(0, "reconstruct shot -o each/#.png --view agx");
    user.render(0, "each -o joined.y4m --fps 29.97 --intensity 0");
    let video = fs::read(user.path("out.y4m")).unwrap();
    assert!(video.starts_with(b"YUV4MPEG2 W48 H36 F30000:1001") && video == fs::read(user.path("joined.y4m")).unwrap());
    user.run(1, "reconstruct shot -o out.y4m").says(&["already exists"]);

    fs::write(user.path("shot/f03.exr"), "damaged").unwrap();
    user.run(1, "reconstruct shot -o broken.y4m --no-denoise").says(&["f03.exr"]);
    assert_eq!(user.names("."), ["each", "joined.y4m", "out.y4m", "shot"]);
}

#[test]
fn a_video_is_encoded_as_a_preset_says() {
    let Some(user) = user() else { return };
    if std::process::Command::new("ffmpeg").arg("-version").output().is_err() {
        return crate::video::say_skipped();
    }
    write_bright_frames(&user);
    user.run(0, "reconstruct shot -o out.mp4 --no-denoise --view agx").says(&["24 frames a second; --fps"]);
    let levels = user.frames("out.mp4", "rgb24");
    assert!(levels.len() == 3 * 3 * SIZE[0] * SIZE[1] && levels.iter().all(|level| level.abs_diff(233) <= 2));

    fs::write(user.path("p.toml"), "codec = 'ffv1'\nfps = 25\nencoder_args = '-g 1'\nupscale = 2").unwrap();
    user.run(0, "reconstruct shot -o out.mkv --no-denoise --preset p.toml")
        .says(&["options: -g 1", "--upscale has no effect"]);
    let track = user.track("out.mkv");
    assert_eq!([&track["codec_name"], &track["r_frame_rate"]], ["ffv1", "25/1"]);

    fs::write(user.path("shot/f03.exr"), "damaged").unwrap();
    user.run(1, "reconstruct shot -o broken.mp4 --no-denoise").says(&["f03.exr"]);
    assert_eq!(user.names("."), ["out.mkv", "out.mp4", "p.toml", "shot"]);
}

#[test]
fn the_command_writes_out_its_script() {
    let user = User::new();
    user.run(0, "reconstruct --blender-script -o render.py").says(&["--python render.py"]);
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/../velatura-rays/blender/render.py");
    assert!(fs::read(user.path("render.py")).unwrap() == fs::read(source).unwrap());
    user.run(1, "reconstruct --blender-script -o render.py").says(&["--overwrite"]);
    user.run(2, "reconstruct --blender-script -o scene.blend --overwrite").says(&["such as render.py"]);
    user.run(2, "reconstruct shot --blender-script -o other.py").says(&["cannot be used with"]);
}
