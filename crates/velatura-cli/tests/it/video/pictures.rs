//! From video to pictures, and back.

use super::y4m::clip;
use crate::user::User;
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
