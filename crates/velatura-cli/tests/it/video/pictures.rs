//! From video to pictures, and back.

use super::psnr;
use super::y4m::clip;
use crate::render::{painted, texture};
use crate::user::User;
use velatura_media::Depth;
use velatura_media::compare::mean_change;

#[test]
fn a_video_gives_one_picture_or_numbered_ones() {
    let user = User::new();
    std::fs::write(user.path("in.y4m"), clip(5)).unwrap();
    assert_eq!(user.render(0, "in.y4m -o all/f_##.png --json").json()["files"][0]["frames"], 5);
    assert_eq!(user.names("all"), ["f_00.png", "f_01.png", "f_02.png", "f_03.png", "f_04.png"]);
    user.render(0, "in.y4m -o first.png").says(&["its first frame; --from chooses another"]);
    user.render(0, "in.y4m -o third.png --from 0.08");
    user.render(0, "in.y4m -o part/f_##.png --from 0.08 --to 0.16");
    assert_eq!(user.names("part"), ["f_02.png", "f_03.png"]);
    for (picture, frame) in [("first.png", 0), ("third.png", 2), ("part/f_03.png", 3)] {
        assert!(user.image(picture).samples == user.image(&format!("all/f_0{frame}.png")).samples, "{picture}");
    }
    user.render(1, "in.y4m -o late.png --from 9").says(&["has no frames in the time"]);
    user.render(1, "in.y4m -o all/f_##.png").says(&["f_00.png: already exists"]);
    user.render(1, "in.y4m -o all/f_##.png --overwrite --mask all/f_03.png").says(&["never replaced"]);
    user.render(0, "in.y4m -o part/f_##.png --resume");
    assert_eq!(user.names("part"), user.names("all"));
}

#[test]
fn a_frames_colours_are_those_that_ffmpeg_shows() {
    let user = user_or_skip!();
    std::fs::write(user.path("in.y4m"), clip(2)).unwrap();
    user.ffmpeg("-i in.y4m -pix_fmt yuv444p -colorspace bt709 -c:v ffv1 in.mkv");
    user.ffmpeg("-i in.mkv -vf scale=in_color_matrix=bt709 -frames:v 1 theirs.png");
    user.render(0, "in.mkv -o ours.png --intensity 0");
    let difference = mean_change(&user.image("theirs.png").samples, &user.image("ours.png").samples, false);
    assert!(difference < 0.3, "{difference}");
}

#[test]
fn numbered_pictures_give_a_video_of_the_same_frames() {
    let user = user_or_skip!();
    for number in [8, 9, 10] {
        user.put(&format!("in/f{number}.png"), painted(48, 32, Depth::U8, |x, y| texture(x + number as f32, y)));
    }
    user.render(0, "in -o each --motion estimate");
    let json = user.render(0, "in/f#.png -o out.mkv --lossless --fps 29.97 --json").json();
    assert_eq!(json["files"][0]["frames"], 3);
    assert_eq!(json["warnings"], serde_json::json!([]));
    let expected = [8, 9, 10].map(|number| user.frames(&format!("each/f{number}.png"), "rgb24")).concat();
    assert!(user.frames("out.mkv", "rgb24") == expected);

    user.render(0, "in -o out.mp4 --fps 30000/1001");
    let track = user.track("out.mp4");
    assert_eq!([&track["r_frame_rate"], &track["nb_frames"]], ["30000/1001", "3"]);
    assert!(psnr(&user.frames("out.mp4", "rgb24"), &expected) > 28.0);
    user.render(0, "in -o out.y4m").says(&["24 frames a second; --fps"]);
    assert!(psnr(&user.frames("out.y4m", "rgb24"), &expected) > 45.0);
    let json = user.render(0, "in -o out.y4m --overwrite --intensity 0 --json").json();
    assert_eq!(json["warnings"], serde_json::json!([]), "nobody asked for motion");
    user.render(1, "in -o out.mp4").says(&["already exists"]);

    user.put("in/f11.png", painted(8, 8, Depth::U8, texture));
    user.render(1, "in -o uneven.mp4").says(&["f11.png: gives 8x8, and the frames before it gave 48x32"]);
    user.put("in/cover.png", painted(8, 8, Depth::U8, texture));
    user.render(2, "in -o mixed.mp4").says(&["not one numbered sequence"]);
    assert_eq!(user.names("."), ["each", "in", "media", "out.mkv", "out.mp4", "out.y4m"]);
}

#[test]
fn y4m_at_the_rate_of_television_keeps_its_first_frame() {
    let user = user_or_skip!();
    user.ffmpeg("-f lavfi -i testsrc2=s=48x32:r=30000/1001 -frames:v 3 in.y4m");
    user.render(0, "in.y4m -o out.mp4 --intensity 0");
    super::assert_times(&user.frame_times("out.mp4"), &[0.0, 1.001 / 30.0, 2.002 / 30.0], 1e-5);
}
