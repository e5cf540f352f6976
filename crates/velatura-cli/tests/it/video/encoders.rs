//! Other builds of ffmpeg, played by a script in front of the real one.

use super::UNCHANGED;
use super::interruptions::wrapped;
use super::y4m::clip;
use crate::user::run;

#[test]
fn without_x264_and_x265_another_encoder_is_used() {
    let user = user_or_skip!();
    std::fs::write(user.path("in.y4m"), clip(3)).unwrap();
    let lacking = || wrapped(&user, "libx26", "exit");
    run(0, lacking().args(UNCHANGED.split(' ')).arg("--lossless")).says(&["lacks the encoder libx264, so libvpx-vp9"]);
    assert!(user.frames("out.mp4", "yuv420p") == user.frames("in.y4m", "yuv420p"));
    run(1, lacking().args(["--overwrite", "--encoder", "libx264"])).says(&["lacks the encoder libx264", "--encoder"]);
}

#[test]
fn a_gpu_gets_its_own_options_and_a_format_that_it_takes() {
    let user = user_or_skip!();
    user.ffmpeg("-f lavfi -i testsrc2=s=64x48:d=0.12 -pix_fmt yuv444p in.y4m");
    let gpu = r#"[[ $* == *encoder=* ]] && { echo $'Encoder x\n Supported pixel formats: yuv420p yuv444p'; exit; }
        [[ $* == *yuv444p* ]] && { echo 'No capable devices found' >&2; exit 1; }
        echo "$*" > asked
        set -- -v error -y -copyts -i - -fps_mode passthrough -c:v libx264 -pix_fmt yuv420p -f nut "${@: -1}""#;
    let cases = [(["--encoder", "nvenc"], "-qp 20"), (["--encoder-args", "-c:v h264_nvenc -cq 19"], "yuv420p -bf 0")];
    for (flags, options) in cases {
        let mut command = wrapped(&user, "h264_nvenc", gpu);
        command.args(UNCHANGED.split(' ')).args(["--overwrite", "--quality", "80"]).args(flags);
        run(0, &mut command).says(&["h264_nvenc cannot hold this much chroma"]);
        let asked = std::fs::read_to_string(user.path("asked")).unwrap();
        assert!(asked.contains(options) && !asked.contains("film"), "{asked}");
        assert_eq!(user.frame_times("out.mp4").len(), 3);
    }
}
