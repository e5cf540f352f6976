//! Encoders that are named, and their quality.

use velatura_media::ErrorKind;
use velatura_media::video::{Codec, Quality};

use super::{Job, picture, psnr};

fn arguments(text: &str) -> Vec<String> {
    text.split(' ').map(String::from).collect()
}

#[test]
fn a_lower_quality_gives_a_smaller_and_worse_file() {
    let folder = folder_or_skip!();
    folder.ffmpeg(&format!("{} -c:v ffv1 in.mkv", picture(0.2)));
    let source = folder.frames("in.mkv", "yuv420p");
    for encoder in ["libx264", "libaom-av1"] {
        let [usual, low] = [None, Some(40)].map(|level| {
            let quality = Quality { encoder: Some(encoder.into()), level, ..Quality::default() };
            assert_eq!(folder.pass_with("in.mkv", "out.mp4", &Job::with(quality)).unwrap(), [""; 0]);
            (folder.read("out.mp4").len(), psnr(&source, &folder.frames("out.mp4", "yuv420p")))
        });
        assert!(usual.1 > 40.0 && low.1 < usual.1 - 3.0 && low.0 < usual.0, "{encoder}: {usual:?} and {low:?}");
    }
}

#[test]
fn an_encoder_among_the_arguments_gets_its_own_options() {
    let folder = folder_or_skip!();
    folder.ffmpeg(&format!("{} -c:v ffv1 in.mkv", picture(0.2)));
    for (given, codec) in [("-c:v libx265", "hevc"), ("-vcodec mpeg4 -q:v 2", "mpeg4")] {
        let job = Job::with(Quality { arguments: arguments(given), ..Quality::default() });
        folder.pass_with("in.mkv", "out.mp4", &job).unwrap();
        assert_eq!(folder.track("out.mp4")["codec_name"], codec);
        folder.assert_steady("out.mp4", 5);
    }
}

#[test]
fn an_encoder_that_cannot_work_is_refused_before_the_first_frame() {
    let folder = folder_or_skip!();
    folder.ffmpeg(&format!("{} -c:v ffv1 in.mkv", picture(0.2)));
    let named = |name: &str| Quality { encoder: Some(name.into()), ..Quality::default() };
    let cases = [
        (named("nonsense"), "lacks the encoder nonsense"),
        (named("ffv1"), "mp4 cannot hold ffv1"),
        (Quality { codec: Some(Codec::Av1), ..named("libx264") }, "does not write av1"),
        // It takes only the sizes of television.
        (named("h261"), "h261 fails on a trial frame"),
    ];
    for (quality, words) in cases {
        let error = folder.pass_with("in.mkv", "out.mp4", &Job::with(quality)).unwrap_err();
        assert!(error.kind == ErrorKind::Codec && error.cause.contains(words), "{error}");
    }
}
