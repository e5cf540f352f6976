//! Pixel formats, codecs, containers and names.

use super::{UNCHANGED, assert_times, psnr};
use crate::user::run;

const SMALL: &str = "-f lavfi -i testsrc2=s=64x64:r=25:d=0.2";

#[test]
#[ignore = "slow: .ci/run runs it"]
fn lossless_keeps_every_pixel_format() {
    let user = user_or_skip!();
    let formats = "gray gray16le nv12 yuv411p yuv422p10le yuv444p12le yuva420p rgb24 rgba gbrp10le rgba64le";
    std::fs::create_dir(user.path("in")).unwrap();
    let outputs = formats.split(' ').map(|format| format!("-pix_fmt {format} -c:v rawvideo in/{format}.nut"));
    user.ffmpeg(&format!("{SMALL} {}", outputs.collect::<Vec<_>>().join(" ")));
    user.render(0, &format!("in -o out --lossless {UNCHANGED}"));
    for format in formats.split(' ') {
        let [before, after] = [format!("in/{format}.nut"), format!("out/{format}.mkv")];
        assert!(user.frames(&before, format) == user.frames(&after, format), "{format}");
    }
    user.ffmpeg("-i in/rgba.nut -vf colorchannelmixer=aa=0.5 -pix_fmt rgba -c:v rawvideo clear.nut");
    user.render(1, &format!("clear.nut -o alpha.mp4 --lossless {UNCHANGED}")).says(&["h264 cannot hold alpha"]);
    user.render(0, &format!("clear.nut -o alpha.mp4 {UNCHANGED}")).says(&["note: clear.nut: h264 cannot hold alpha"]);
    // Matroska keeps all the chroma, which RGB needs if it is to be compared so.
    user.render(0, &format!("in/rgba.nut -o alpha.mkv --codec h264 {UNCHANGED}"));
    assert!(psnr(&user.frames("in/rgba.nut", "rgb24"), &user.frames("alpha.mkv", "rgb24")) > 35.0);
    assert_eq!(user.track("alpha.mp4")["pix_fmt"], "yuv420p");
}

#[test]
fn each_codec_goes_into_its_containers() {
    let user = user_or_skip!();
    user.ffmpeg(&format!("{SMALL} -vf setsar=3/2 -c:v ffv1 in.mkv"));
    let cases = [
        ("a.webm", "vp9"),
        ("b.mov --codec prores", "prores"),
        ("c.mp4 --codec av1", "av1"),
        ("d.mkv --codec hevc", "hevc"),
    ];
    for (arguments, codec) in cases {
        user.render(0, &format!("in.mkv {UNCHANGED} -o {arguments}"));
        let file = arguments.split(' ').next().unwrap();
        let track = user.track(file);
        assert_eq!([&track["codec_name"], &track["sample_aspect_ratio"]], [codec, "3:2"]);
        assert!(psnr(&user.frames("in.mkv", "yuv420p"), &user.frames(file, "yuv420p")) > 35.0, "{codec}");
        assert_times(&user.frame_times(file), &user.frame_times("in.mkv"), 0.0);
    }
    user.render(1, "in.mkv -o e.webm --codec h264").says(&["webm cannot hold h264"]);
    user.render(1, "in.mkv -o e.mov --codec prores --lossless").says(&["never lossless"]);
    user.render(1, "in.mkv -o e.mp4 --encoder-args -nonsense").says(&["encoding failed"]);
    user.render(1, "in.mkv in.mkv -o e_#.png").says(&["in.mkv: has no frame number"]);
    user.render(1, "in.mkv -o e.mp4 --from 9").says(&["has no frames in the time"]);
    assert!(user.names(".").iter().all(|name| !name.starts_with(['e', '.'])), "{:?}", user.names("."));
}

#[test]
fn chapters_titles_fields_and_hdr10_metadata_survive() {
    let user = user_or_skip!();
    let chapters = ";FFMETADATA1\ntitle=Film\n[CHAPTER]\nTIMEBASE=1/1000\nSTART=80\nEND=200\ntitle=Two\n";
    std::fs::write(user.path("meta.txt"), chapters).unwrap();
    let hdr10 = "master-display=G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50):max-cll=900,300";
    let pq = "-pix_fmt yuv420p10le -vf setparams=color_trc=smpte2084 -color_trc smpte2084";
    let hdr = format!("{pq} -c:v libx265 -x265-params log-level=none:{hdr10}");
    user.ffmpeg(&format!("{SMALL} -i meta.txt -map_metadata 1 -metadata:s:v language=ita {hdr} hdr.mkv"));
    user.render(0, "hdr.mkv -o out.mp4 --paper-white 2 --json").says(&["\"warnings\": []"]);
    let all = user.probe("out.mp4", "-show_chapters -show_format -show_streams");
    assert_eq!([&all["format"]["tags"]["title"], &all["chapters"][0]["tags"]["title"]], ["Film", "Two"]);
    assert_eq!(all["streams"][0]["tags"]["language"], "ita");
    let side = user.probe("out.mp4", "-select_streams v -show_frames")["frames"][0]["side_data_list"].to_string();
    assert!(side.contains("\"max_luminance\":\"10000000/10000\"") && side.contains("\"max_content\":900"), "{side}");

    user.ffmpeg(&format!(
        "{SMALL} -f lavfi -i sine=d=0.2 -vf setfield=bff -flags +ildct -c:v mpeg2video -c:a mp2 tv.ts"
    ));
    user.render(0, &format!("tv.ts -o tv.mkv {UNCHANGED}")).says(&["interlaced"]);
    let first = &user.probe("tv.mkv", "-select_streams v -show_frames")["frames"][0];
    assert_eq!([&first["interlaced_frame"], &first["top_field_first"]], [1, 0]);
    let lead = |file| user.frame_times(file)[0] - user.times(file, "packet", "a")[0];
    assert!((lead("tv.ts") - lead("tv.mkv")).abs() < 0.002 && user.frame_times("tv.mkv")[0] < 0.1);
}

#[test]
fn names_are_only_names_and_odd_sizes_are_kept() {
    let user = user_or_skip!();
    user.ffmpeg("-f lavfi -i testsrc=s=33x17:d=0.12 -pix_fmt yuv420p -c:v ffv1 odd.mkv -f apng moving.png");
    let names = ["-dash.mkv", "pipe:0.mkv", "100%d a:b.png", "テスト ♥ it's [1].mkv"];
    for name in names {
        std::fs::copy(user.path(if name.ends_with("png") { "moving.png" } else { "odd.mkv" }), user.path(name))
            .unwrap();
    }
    run(0, user.command(&format!("render {UNCHANGED} -o concat:out%d --format mp4 --")).args(names));
    assert_eq!(user.names("concat:out%d").len(), 4);
    for name in user.names("concat:out%d") {
        std::fs::rename(user.path("concat:out%d").join(name), user.path("plain.mp4")).unwrap();
        assert_eq!(user.frames("plain.mp4", "gray").len(), 33 * 17 * 3);
    }
}

#[test]
fn a_comparison_is_a_video_too() {
    let user = user_or_skip!();
    user.ffmpeg(&format!("{SMALL} -vf lutyuv=u=128:v=128 in.y4m"));
    user.render(0, "in.y4m -o result.y4m --gamma 0.5");
    user.render(0, "in.y4m -o side.mkv --gamma 0.5 --compare side --lossless");
    let last_row = |file: &str, width: usize| user.frames(file, "yuv420p")[63 * width..64 * width].to_vec();
    let side = last_row("side.mkv", 192);
    assert!(
        psnr(&side[..64], &last_row("in.y4m", 64)) > 50.0 && psnr(&side[128..], &last_row("result.y4m", 64)) > 45.0
    );
    assert!(side[64..128] != side[128..] && side[64..128] != side[..64]);
}

#[test]
fn a_late_segment_has_its_own_frames_sound_and_chapters() {
    let user = user_or_skip!();
    let chapters = ";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/1\nSTART=0\nEND=9\n[CHAPTER]\nTIMEBASE=1/1\nSTART=9\nEND=12\n";
    std::fs::write(user.path("meta.txt"), chapters).unwrap();
    let inputs = "-f lavfi -i testsrc2=s=64x48:r=25:d=12 -f lavfi -i sine=d=12 -i meta.txt";
    user.ffmpeg(&format!("{inputs} -map_chapters 2 -g 60 -c:a pcm_s16le long.mov"));
    let expected = &user.frames("long.mov", "gray")[200 * 64 * 48..250 * 64 * 48];
    // Matroska copies this sound, and WebM converts it.
    for file in ["copied.mkv", "converted.webm"] {
        user.render(0, &format!("long.mov -o {file} --from 8 --to 10 --lossless {UNCHANGED}"));
        assert!(user.frames(file, "gray") == expected, "{file}");
        let sound = user.times(file, "packet", "a");
        assert!(sound[0].abs() < 0.03 && (sound[sound.len() - 1] - 2.0).abs() < 0.04, "{file}: {sound:?}");
        let chapters = user.probe(file, "-show_chapters")["chapters"].take();
        assert_eq!([&chapters[1]["start_time"], &chapters[1]["end_time"]], ["1.000000", "2.000000"]);
    }
}

#[test]
fn a_folder_fails_for_a_picture_that_cannot_be_read_and_says_what_changed_on_the_way() {
    let user = user_or_skip!();
    std::fs::create_dir(user.path("in")).unwrap();
    let later = "-s 32x64 -output_ts_offset 0.2 -c:v libx264 -bf 0 two.ts";
    user.ffmpeg(&format!("{SMALL} -frames:v 1 in/a.gif -frames:v 1 in/a.bmp -c:v libx264 -bf 0 one.ts {later}"));
    let pieces = ["one.ts", "two.ts"].map(|name| std::fs::read(user.path(name)).unwrap());
    std::fs::write(user.path("in/c.ts"), pieces.concat()).unwrap();
    std::fs::write(user.path("in/d.psd"), "8BPS").unwrap();
    std::fs::write(user.path("in/e.txt"), "words").unwrap();
    let seen = user.render(1, &format!("in -o out {UNCHANGED}"));
    seen.says(&["skipped e.txt", "d.psd: is in the Photoshop format", "c.ts: its size changes", "1 of 4 files failed"]);
    assert_eq!(user.names("out"), ["a.bmp.png", "a.gif.png", "c.mkv"]);
    user.render(1, &format!("in/c.ts -o exact.mkv --lossless {UNCHANGED}")).says(&["no lossless output can hold"]);
}
