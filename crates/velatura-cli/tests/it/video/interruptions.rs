//! Jobs that do not get to their end.

use super::y4m::{FRAME_BYTES, clip};
use super::{assert_times, psnr};
use crate::user::{User, run};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

const RENDER: &str = "render --stand-in in.y4m -o out.mp4";
const FRAMES: usize = 250;

/// Puts an ffmpeg on the user's path that records its process, and runs `script` before it encodes or joins.
pub fn wrapped(user: &User, step: &str, script: &str) -> Command {
    let wrapper = format!(
        "#!/bin/bash\necho $$ >> pids\nPATH=${{PATH#*:}}\n[[ $* == *{step}* ]] && {{ {script}; }}\nexec ffmpeg \"$@\"\n"
    );
    std::fs::create_dir_all(user.path("bin")).unwrap();
    std::fs::write(user.path("bin/ffmpeg"), wrapper).unwrap();
    std::fs::set_permissions(user.path("bin/ffmpeg"), PermissionsExt::from_mode(0o755)).unwrap();
    let mut command = user.command(RENDER);
    command.env("PATH", format!("{}:{}", user.path("bin").display(), std::env::var("PATH").unwrap()));
    command
}

#[track_caller]
fn assert_nothing_broken(user: &User) {
    assert_eq!(user.names("."), ["bin", "in.y4m", "media", "out.mp4.partial", "pids"]);
    for pid in std::fs::read_to_string(user.path("pids")).unwrap().lines() {
        let alive = Command::new("bash").args(["-c", "kill -0 $0", pid]).stderr(Stdio::null()).status().unwrap();
        assert!(!alive.success(), "process {pid} was left");
    }
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn an_interrupt_a_dying_encoder_and_a_full_disk_are_all_resumed() {
    let user = user_or_skip!();
    std::fs::write(user.path("in.y4m"), clip(FRAMES)).unwrap();

    run(1, &mut wrapped(&user, "-crf", "kill -INT $PPID")).says(&["interrupted", "--resume continues"]);
    assert_nothing_broken(&user);
    user.run(1, RENDER).says(&["an unfinished render is here; resuming continues it"]);
    user.run(1, &format!("{RENDER} --resume --tone 0.5")).says(&["other settings"]);

    // The limit on a file's size kills the encoder in the middle of a packet.
    let before = user.names("out.mp4.partial").len();
    let dies = "set -- \"${@:1:$#-1}\" -flush_packets 1 \"${@: -1}\"; ulimit -c 0 -f 12";
    run(1, wrapped(&user, "-crf", dies).arg("--resume")).says(&[
        "resuming after",
        "encoding failed",
        "--resume continues",
    ]);
    assert_nothing_broken(&user);
    assert_eq!(user.names("out.mp4.partial").len(), before + 1);

    // With its signal ignored, the same limit makes writes fail, as on a full disk.
    run(1, wrapped(&user, "faststart", "trap '' XFSZ; ulimit -f 4").arg("--resume"))
        .says(&["ffmpeg says", "--resume continues"]);
    assert_nothing_broken(&user);

    user.run(0, &format!("{RENDER} --resume"));
    assert!(!user.path("out.mp4.partial").exists());
    assert_times(&user.frame_times("out.mp4"), &Vec::from_iter((0..FRAMES).map(|frame| frame as f64 / 25.0)), 1e-6);
    user.render(0, "in.y4m -o whole.y4m");
    let [whole, resumed] = ["whole.y4m", "out.mp4"].map(|file| user.frames(file, "yuv420p"));
    let worst = whole.chunks(FRAME_BYTES).zip(resumed.chunks(FRAME_BYTES)).map(|(a, b)| psnr(a, b)).reduce(f64::min);
    assert!(worst > Some(38.0), "{worst:?} dB");
}

/// The `job.txt` that release 0.1.0 wrote for `RENDER` on `clip`. The source's length and time go in place of STAMP.
const FIRST_RELEASES_JOB: &str = include_str!("job-0.1.0.txt");

#[test]
#[ignore = "slow: .ci/run runs it"]
fn an_unfinished_render_of_the_first_release_is_resumed() {
    let mut user = user_or_skip!();
    user.model = "";
    std::fs::write(user.path("in.y4m"), clip(FRAMES)).unwrap();
    run(1, &mut wrapped(&user, "-crf", "kill -INT $PPID")).says(&["interrupted"]);
    user.run(1, &format!("{RENDER} --resume --model built-in-1")).says(&["other settings"]);
    let source = user.path("in.y4m").metadata().unwrap();
    let job = FIRST_RELEASES_JOB.replace("STAMP", &format!("{:?}", (source.len(), source.modified().ok())));
    std::fs::write(user.path("out.mp4.partial/job.txt"), job).unwrap();
    for other in ["--upscale 2", "--gamma 0.1", "--matrix bt709", "--model test-small"] {
        user.run(1, &format!("{RENDER} --resume {other}")).says(&["other settings"]);
    }
    user.run(0, &format!("{RENDER} --resume")).says(&["resuming after", "began with the model built-in-1"]);
    assert_eq!(user.frame_times("out.mp4").len(), FRAMES);
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn an_upscaled_render_is_resumed_at_its_own_size_alone() {
    let user = user_or_skip!();
    std::fs::write(user.path("in.y4m"), clip(FRAMES)).unwrap();
    run(1, wrapped(&user, "-crf", "kill -INT $PPID").args(["--upscale", "1.5"])).says(&["interrupted"]);
    for other in ["", "--upscale 2", "--size 72x50"] {
        user.run(1, &format!("{RENDER} --resume {other}")).says(&["other settings"]);
    }
    user.run(0, &format!("{RENDER} --resume --size 72x48")).says(&["resuming after"]);
    assert_eq!(user.frames("out.mp4", "yuv420p").len(), FRAMES * 72 * 48 * 3 / 2);
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn a_dying_decoder_gives_no_output() {
    let user = user_or_skip!();
    std::fs::copy(user.path("media/base.mp4"), user.path("in.y4m")).unwrap();
    let dies = "ffmpeg \"$@\" 2>/dev/null | head -c 500000; kill -KILL $$";
    let seen = run(1, wrapped(&user, "rawvideo", dies).arg("--json"));
    assert_eq!(seen.says(&["in.y4m: ffmpeg died", "--resume continues"]).json()["files"][0]["error_kind"], "died");
    assert_nothing_broken(&user);
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn a_resume_knows_the_model_by_its_weights_and_takes_no_other_look() {
    let user = user_or_skip!();
    std::fs::write(user.path("in.y4m"), clip(60)).unwrap();
    user.run(0, "model generate small -o mine");
    run(1, wrapped(&user, "-crf", "kill -INT $PPID").args(["--model", "mine"])).says(&["interrupted"]);
    for (flag, value) in [("--precision", "exact"), ("--warm-up", "3")] {
        user.run(1, &format!("{RENDER} --resume --model mine {flag} {value}")).says(&[&format!("differs is {flag}")]);
    }
    std::fs::rename(user.path("mine"), user.path("moved")).unwrap();
    user.run(0, "model generate small --seed 9 -o mine");
    user.run(1, &format!("{RENDER} --resume --model mine")).says(&["differs is --model"]);
    user.run(0, &format!("{RENDER} --resume --model moved --backend cpu --motion estimate")).says(&["resuming after"]);
    assert_eq!(user.run(0, &format!("{RENDER} --resume --json")).json()["skipped"], 1);
}
