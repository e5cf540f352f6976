//! Video, on the stand-in for the network. ffmpeg makes the inputs and judges the outputs.

/// The user of a test that needs ffmpeg, with `media/` holding the videos of make-media.sh.
macro_rules! user_or_skip {
    () => {
        match crate::video::user_with_media() {
            Some(user) => user,
            None => return crate::video::say_skipped(),
        }
    };
}

#[cfg(unix)]
mod encoders;
mod formats;
mod hard_cases;
#[cfg(unix)]
mod interruptions;
mod pictures;
mod shares;
mod upscale;
mod y4m;

use crate::user::User;
use serde_json::Value;
use std::process::Command;
#[cfg(unix)]
use std::{path::Path, path::PathBuf, sync::LazyLock};

/// Tests of containers need no motion, and no change.
const UNCHANGED: &str = "--intensity 0 --motion none";

#[cfg(unix)]
static MEDIA: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    Command::new("ffmpeg").arg("-version").output().ok()?;
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("media");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/make-media.sh");
    crate::user::run(0, Command::new("bash").arg(script).arg(&folder).arg("videos"));
    Some(folder)
});

fn user_with_media() -> Option<User> {
    let user = User::new();
    #[cfg(unix)]
    std::os::unix::fs::symlink(MEDIA.as_ref()?, user.path("media")).unwrap();
    cfg!(unix).then_some(user)
}

pub fn say_skipped() {
    velatura_net::check::skip::say_skipped("it needs ffmpeg and a Unix shell");
}

impl User {
    fn tool(&self, program: &str, arguments: &str) -> std::process::Output {
        let mut command = Command::new(program);
        let output = command.args(arguments.split_whitespace()).current_dir(self.path(".")).output().unwrap();
        assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
        output
    }

    fn ffmpeg(&self, arguments: &str) -> Vec<u8> {
        self.tool("ffmpeg", &format!("-v error -nostdin {arguments}")).stdout
    }

    fn probe(&self, file: &str, what: &str) -> Value {
        serde_json::from_slice(&self.tool("ffprobe", &format!("-v error -of json {what} {file}")).stdout).unwrap()
    }

    pub fn track(&self, file: &str) -> Value {
        self.probe(file, "-select_streams v:0 -show_streams")["streams"][0].take()
    }

    /// The samples of every frame, as they are shown.
    pub fn frames(&self, file: &str, format: &str) -> Vec<u8> {
        self.ffmpeg(&format!("-i {file} -map 0:v:0 -fps_mode passthrough -pix_fmt {format} -f rawvideo -"))
    }

    /// The seconds of each frame, or of each packet, of a track.
    fn times(&self, file: &str, kind: &str, track: &str) -> Vec<f64> {
        let all = self.probe(file, &format!("-select_streams {track} -show_entries {kind}=pts_time"));
        let items = all[format!("{kind}s")].as_array().unwrap().iter();
        items.map(|item| item["pts_time"].as_str().unwrap().parse().unwrap()).collect()
    }

    fn frame_times(&self, file: &str) -> Vec<f64> {
        self.times(file, "frame", "v:0")
    }
}

fn psnr(a: &[u8], b: &[u8]) -> f64 {
    assert_eq!(a.len(), b.len());
    let squares: f64 = a.iter().zip(b).map(|(&a, &b)| (f64::from(a) - f64::from(b)).powi(2)).sum();
    10.0 * (255.0 * 255.0 * a.len() as f64 / squares).log10()
}

#[track_caller]
fn assert_times(found: &[f64], expected: &[f64], within: f64) {
    let close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= within);
    assert!(close && found.len() == expected.len(), "{found:?}\nis not\n{expected:?}");
}
