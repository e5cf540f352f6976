//! One steady clock for a file whose own clock starts again or jumps, as where recordings are joined.
//!
//! Each track falls into *runs* of packets whose times follow one another. The video's runs are laid end to end. A run
//! of another track moves with the video's run that it was recorded with, so sound stays with its pictures.

use std::collections::BTreeMap;

use super::survey::{Extent, Packet, Survey};

/// A step back of more seconds than this starts a run. A smaller one is jitter.
const BACK: f64 = 0.1;
/// A step forward of more seconds than this starts a run. A smaller one is a gap, and is kept.
const FORWARD: f64 = 10.0;
/// Tracks of one recording start within this many seconds of each other.
const TOGETHER: f64 = 2.0;
/// Sound may overlap by this many seconds at a join, as codecs' padding does. For more, the last picture is held.
const OVERLAP: f64 = 0.1;

/// A track's packets, cut wherever their time jumps.
fn runs(packets: &[Packet]) -> Vec<&[Packet]> {
    let (mut runs, mut start, mut before) = (Vec::new(), 0, None);
    for (at, packet) in packets.iter().enumerate().filter(|(_, packet)| !packet.hidden) {
        let Some(time) = packet.dts else { continue };
        if before.is_some_and(|before: f64| !(-BACK..=FORWARD).contains(&(time - before))) {
            runs.push(&packets[start..at]);
            start = at;
        }
        before = Some(time);
    }
    runs.extend(before.map(|_| &packets[start..]));
    runs
}

#[derive(Clone, Copy, Debug)]
struct Run {
    /// The places in the file of its first and last packets.
    places: [usize; 2],
    extent: Extent,
    /// The video's run that it belongs with.
    partner: Option<usize>,
    /// Seconds to add to its times.
    offset: f64,
}

impl Run {
    fn all(packets: &[Packet]) -> Vec<Self> {
        let run = |packets: &[Packet]| {
            let places = [packets.first()?.place, packets.last()?.place];
            Some(Self { places, extent: Extent::of(packets)?, partner: None, offset: 0.0 })
        };
        runs(packets).into_iter().filter_map(run).collect()
    }

    fn holds(&self, seconds: f64, margin: f64) -> bool {
        (self.extent.first - margin..=self.extent.end + margin).contains(&seconds)
    }

    fn mended_end(&self) -> f64 {
        self.extent.end + self.offset
    }
}

#[derive(Clone, Debug)]
pub(super) struct Clock {
    video: u64,
    tracks: BTreeMap<u64, Vec<Run>>,
}

impl Clock {
    /// None if the file's own clock is steady. `sound` lists the audio tracks, and `frame` is a frame's usual seconds.
    pub fn new(survey: &Survey, video: u64, sound: &[u64], frame: f64) -> Option<Self> {
        let mut tracks: BTreeMap<_, _> = survey.0.iter().map(|(&track, packets)| (track, Run::all(packets))).collect();
        let mut pictures = tracks.remove(&video).filter(|runs| !runs.is_empty())?;
        for run in pictures.iter_mut().filter(|run| run.extent.end <= run.extent.last) {
            run.extent.end += frame;
        }
        tracks.values_mut().for_each(|runs| find_partners(runs, &pictures));
        let sound_runs: Vec<Run> = sound.iter().filter_map(|track| tracks.get(track)).flatten().copied().collect();
        for at in 1..pictures.len() {
            pictures[at].offset = offset_of(at, &pictures, &sound_runs);
        }
        for runs in tracks.values_mut() {
            let mut end = pictures[0].extent.first;
            for run in runs {
                run.offset = run.partner.map_or(end - run.extent.first, |partner| pictures[partner].offset);
                end = run.mended_end();
            }
        }
        tracks.insert(video, pictures);
        let moves = |track: &u64| tracks.get(track).is_some_and(|runs| runs.iter().any(|run| run.offset != 0.0));
        (moves(&video) || sound.iter().any(moves)).then_some(Self { video, tracks })
    }

    fn pictures(&self) -> &[Run] {
        &self.tracks[&self.video]
    }

    /// The seconds from the first frame to the end of the last.
    pub fn length(&self) -> f64 {
        self.pictures().iter().map(Run::mended_end).fold(f64::MIN, f64::max) - self.pictures()[0].extent.first
    }

    /// Puts the packets that this clock was made from on it.
    pub fn mend(&self, survey: &mut Survey) {
        for (track, runs) in &self.tracks {
            for packet in survey.0.get_mut(track).into_iter().flatten() {
                let run = runs.partition_point(|run| run.places[0] <= packet.place).saturating_sub(1);
                let offset = runs.get(run).map_or(0.0, |run| run.offset);
                (packet.pts, packet.dts) = (packet.pts.map(|pts| pts + offset), packet.dts.map(|dts| dts + offset));
            }
        }
    }

    /// An expression for ffmpeg's `setts` and `asetpts` that puts a track on this clock. It counts runs as `runs` does.
    pub fn expression(&self, track: u64) -> Option<String> {
        let offsets: Vec<f64> = self.tracks.get(&track)?.iter().map(|run| run.offset).collect();
        let count = format!("st(0,ld(0)+if(N,not(between((PTS-PREV_INPTS)*TB,-{BACK},{FORWARD}))))");
        (!offsets.is_empty()).then(|| format!("{count};PTS+round({}/TB)", look_up(&offsets, 0)))
    }

    /// What follows the video's frames as they are decoded.
    pub fn follower(&self) -> Follower {
        Follower { runs: self.pictures().to_vec(), current: 0, before: f64::MIN }
    }
}

/// Gives each run of a track the video's run that starts with it, or else the one that it lies in.
fn find_partners(runs: &mut [Run], pictures: &[Run]) {
    let mut free = 0;
    for run in runs {
        let current = pictures.partition_point(|picture| picture.places[0] <= run.places[0]).saturating_sub(1);
        let starts_with = |&at: &usize| (pictures[at].extent.first - run.extent.first).abs() <= TOGETHER;
        // A track may be stored a little ahead of its pictures.
        let started = (current.max(free)..pictures.len().min(current + 2)).find(starts_with);
        // With no jump before it, a track is where its own times say.
        let lies_in = pictures[current].holds(run.extent.first, FORWARD) || (free == 0 && current == 0);
        run.partner = started.or(lies_in.then_some(current));
        free = run.partner.map_or(free, |partner| partner + 1);
    }
}

/// The offset of the video's run `at`, given those before it.
fn offset_of(at: usize, pictures: &[Run], sound: &[Run]) -> f64 {
    let Run { places: [place, _], extent, .. } = pictures[at];
    let after_pictures = pictures[at - 1].mended_end() - extent.first;
    let earlier = || sound.iter().filter_map(|run| Some((run, pictures[run.partner.filter(|&of| of < at)?].offset)));
    let Some(sound_start) =
        sound.iter().filter(|run| run.partner == Some(at)).map(|run| run.extent.first).reduce(f64::min)
    else {
        // Where the sound goes on and reaches this time, the clock has not jumped: a picture was shown for long.
        let goes_on = earlier().find(|(run, _)| run.places[0] < place && run.holds(extent.first, TOGETHER));
        return goes_on
            .map(|(_, offset)| offset)
            .filter(|&offset| offset > after_pictures - TOGETHER / 2.0)
            .unwrap_or(after_pictures);
    };
    let after_sound = earlier().map(|(run, offset)| run.extent.end + offset - sound_start).fold(f64::MIN, f64::max);
    if after_sound > after_pictures + OVERLAP { after_sound } else { after_pictures }
}

/// An expression for the entry of `table` whose number, counted from `first`, is in the variable 0.
fn look_up(table: &[f64], first: usize) -> String {
    if table.iter().all(|&entry| entry == table[0]) {
        return format!("({:.6})", table[0]);
    }
    let (low, high) = table.split_at(table.len() / 2);
    let middle = first + low.len();
    format!("if(lt(ld(0),{middle}),{},{})", look_up(low, first), look_up(high, middle))
}

/// Finds the run of each frame in turn. Some frames may be missing, as those that do not decode are.
pub(super) struct Follower {
    runs: Vec<Run>,
    current: usize,
    before: f64,
}

impl Follower {
    /// The seconds to add to the next frame, whose own time is `seconds`.
    pub fn offset(&mut self, seconds: f64) -> f64 {
        let holds = |run: &Run| run.holds(seconds, TOGETHER);
        if seconds < self.before - BACK || !holds(&self.runs[self.current]) {
            self.current += self.runs[self.current + 1..].iter().position(holds).map_or(0, |skipped| skipped + 1);
        }
        self.before = seconds;
        self.runs[self.current].offset
    }
}
