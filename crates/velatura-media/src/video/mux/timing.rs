//! Where an output lies on the source's clock, and which packets of the source fall within it.

use super::Span;
use crate::error::Failure;
use crate::video::parts::Contents;
use crate::video::probe::Probe;
use crate::video::survey::{Packet, Survey};
use crate::video::{Container, Stream};

/// Times that differ by less than this are the same, once Matroska has rounded both to milliseconds.
pub(super) const SAME_TIME: f64 = 0.0015;
/// The steps in a second of Matroska's time.
pub(super) const MILLISECONDS: u64 = 1000;
/// How many seconds apart the tracks of one moment may be stored.
const INTERLEAVING: f64 = 10.0;

/// Times are seconds on the source's steady clock.
pub(super) struct Timing {
    pub span: Span,
    /// What becomes 0 in the output.
    pub origin: f64,
    /// The starts of the first and last frames.
    pub first: f64,
    pub last: f64,
    /// How long the last frame is shown.
    pub hold: f64,
    /// The source's packets, at least to the end of the span.
    pub survey: Survey,
}

impl Timing {
    pub fn new(probe: Option<&Probe>, contents: &Contents, stream: &Stream, span: Span) -> Result<Self, Failure> {
        let (first, last) = (contents.first, contents.last);
        // Y4M starts with its first frame, which rounding may have put just before 0.
        let origin = if span.starts_late { first } else { probe.map_or(first, Probe::origin) };
        let survey = probe.map(|probe| survey(probe, span)).transpose()?.unwrap_or_default();
        let whole = probe.filter(|_| !span.damaged).and_then(|probe| survey.video_extent(&probe.listing));
        let hold = span.end.map(|end| end - last).or(whole.map(|video| video.end - video.last));
        let hold = hold.filter(|&hold| hold > SAME_TIME).unwrap_or(1.0 / stream.rate.value());
        Ok(Self { span, origin, first, last, hold, survey })
    }

    /// The packets of one of the source's tracks that are shown from `start` to the end of the span.
    pub fn packets(&self, track: u64, start: f64) -> Vec<Packet> {
        let within = start - SAME_TIME..self.span.end.unwrap_or(f64::MAX) - SAME_TIME;
        let is_shown = |packet: &&Packet| !packet.hidden && packet.time().is_none_or(|time| within.contains(&time));
        self.survey.track(track).iter().filter(is_shown).copied().collect()
    }

    /// The options that give the last frame its length, if that is not the usual one. The parts hold no lengths.
    pub fn hold_options(&self, contents: &Contents, stream: &Stream, container: Container) -> Vec<String> {
        if (self.hold - 1.0 / stream.rate.value()).abs() < SAME_TIME {
            return Vec::new();
        }
        let shown_last = contents.shown_last;
        let (mut stored_last, mut steps) = (shown_last, MILLISECONDS);
        if container.is_quicktime() {
            // MP4 has lengths in the order of decoding, and ffmpeg doubles its time scale until that is fine enough.
            (stored_last, steps) = (contents.frames - 1, contents.header.time_base.1);
            while steps < 10000 {
                steps *= 2;
            }
        }
        let duration = format!("if(eq(N,{shown_last})+eq(N,{stored_last}),round({:.6}/TB),DURATION)", self.hold);
        let filter = ["-bsf:0".to_owned(), format!("setts=pts=PTS:dts=DTS:duration='{duration}'")];
        [filter, time_base_option(0, steps)].concat()
    }
}

/// The option that counts a track's time in `steps` a second, which must be what the muxer would choose. Otherwise
/// ffmpeg 5 tells a bit stream filter one time base and gives it packets in another.
pub(super) fn time_base_option(place: usize, steps: u64) -> [String; 2] {
    [format!("-time_base:{place}"), format!("1:{steps}")]
}

fn survey(probe: &Probe, span: Span) -> Result<Survey, Failure> {
    match (&probe.clock, span.end) {
        (Some(clock), _) => {
            let mut survey = Survey::new(&probe.listing, &[])?;
            clock.mend(&mut survey);
            Ok(survey)
        }
        (None, Some(end)) => {
            let interval = format!("%{:.6}", end.max(0.0) + INTERLEAVING);
            Survey::new(&probe.listing, &["-read_intervals", &interval])
        }
        (None, None) => Survey::new(&probe.listing, &[]),
    }
}
