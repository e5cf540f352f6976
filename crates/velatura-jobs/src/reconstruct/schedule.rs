//! The frames in the order of filtering.
//!
//! A shot's first frame has no past, but it has a future. So the frames after it are filtered first, backwards and for
//! their history alone, and the shot then runs forwards. They are read anew each time, so only a few are ever in memory.

use super::cameras::Shot;
use super::layer::Pixels;
use super::passes::Passes;
use super::plan::PlannedFrame;
use super::request::FilterSettings;
use super::{cuts, reverse, seed};
use crate::Result;
use std::sync::Arc;
use std::sync::mpsc::SyncSender;

/// The most frames that a shot's first draws on, itself included.
const LOOK_AHEAD: usize = 16;

/// One frame for the filters.
pub struct Input {
    pub passes: Arc<Passes>,
    /// Its `reset` says that the filters start afresh.
    pub shot: Shot,
    /// In the place of the frame's own motion, if the filters saw the later frame last.
    pub reversed_motion: Option<Pixels>,
}

pub enum Step {
    /// A frame that only builds up history.
    WarmUp(Input),
    /// The frame that has this index in the plan, whose result is written.
    Frame { index: usize, input: Result<Input>, start: Option<Start>, notes: Vec<String> },
}

/// Why a frame is the first of a shot.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// The frame before it is missing or bad.
    Alone,
    /// The cameras' file says so.
    MarkedCut,
    FoundCut,
}

pub struct Schedule<'a> {
    pub frames: &'a [PlannedFrame],
    pub shots: &'a [Shot],
    pub settings: &'a FilterSettings,
    pub looks_ahead: bool,
    pub steps: SyncSender<Step>,
}

impl Schedule<'_> {
    /// Sends every step. This and the other methods that send give None when nobody takes them any more.
    pub fn run(self) -> Option<()> {
        let mut previous: Option<Arc<Passes>> = None;
        let mut watches_the_seed = self.settings.denoise;
        // Looking ahead has found no cut up to this frame.
        let mut reach = 0;
        for index in 0..self.frames.len() {
            let passes = match self.read(index) {
                Ok(passes) => passes,
                Err(error) => {
                    previous = None;
                    self.send(Step::Frame { index, input: Err(error), start: None, notes: Vec::new() })?;
                    continue;
                }
            };
            let mut notes = passes.notes.clone();
            let mut start = Some(Start::Alone);
            if let Some(before) = previous.replace(passes.clone()) {
                start = if index <= reach { None } else { self.start(index, &before, &passes) };
                if start.is_none() && watches_the_seed && seed::repeats_noise(&before, &passes) {
                    watches_the_seed = false;
                    notes.push(seed::NOTE.into());
                }
            }
            if start == Some(Start::FoundCut) {
                let name = self.frames[index].input.display();
                notes.push(format!("found a cut before {name}, so history starts afresh there"));
            }
            let input = match start {
                Some(_) if self.looks_ahead => {
                    reach = self.reach(index, passes.clone());
                    self.look_ahead(index, reach, passes)?
                }
                _ => {
                    Input { passes, shot: Shot { reset: start.is_some(), ..self.shots[index] }, reversed_motion: None }
                }
            };
            self.send(Step::Frame { index, input: Ok(input), start, notes })?;
        }
        Some(())
    }

    fn send(&self, step: Step) -> Option<()> {
        self.steps.send(step).ok()
    }

    fn read(&self, index: usize) -> Result<Arc<Passes>> {
        Passes::read(&self.frames[index].input, self.settings, self.shots[index].camera).map(Arc::new)
    }

    /// None if the frame at `index` goes on from the one before it in the plan.
    fn start(&self, index: usize, before: &Passes, now: &Passes) -> Option<Start> {
        let expected = self.frames[index - 1].number.and_then(|number| number.checked_add(1));
        if expected != self.frames[index].number {
            Some(Start::Alone)
        } else if self.shots[index].reset {
            Some(Start::MarkedCut)
        } else {
            cuts::is_cut(before, now).then_some(Start::FoundCut)
        }
    }

    /// The index of the last frame that a shot's first can draw on. A bad frame is reported when its turn comes.
    fn reach(&self, first: usize, mut before: Arc<Passes>) -> usize {
        let end = self.frames.len().min(first + LOOK_AHEAD);
        for index in first + 1..end {
            match self.read(index) {
                Ok(now) if now.size == before.size && self.start(index, &before, &now).is_none() => before = now,
                _ => return index - 1,
            }
        }
        end - 1
    }

    /// Sends the frames after a shot's first, from `last` back, and gives that one as it follows them.
    fn look_ahead(&self, first: usize, last: usize, passes: Arc<Passes>) -> Option<Input> {
        let mut later = None;
        for index in (first + 1..=last).rev() {
            match self.read(index) {
                Ok(now) => self.send(Step::WarmUp(self.reversed(index, now, &mut later)))?,
                Err(_) => later = None,
            }
        }
        Some(self.reversed(first, passes, &mut later))
    }

    /// A frame as it follows `later`, whose place it takes.
    fn reversed(&self, index: usize, passes: Arc<Passes>, later: &mut Option<Arc<Passes>>) -> Input {
        // A file may have been replaced since it was first read.
        let later = later.replace(passes.clone()).filter(|later| later.size == passes.size);
        let shot = Shot { reset: later.is_none(), ..self.shots[index] };
        let motion = match later {
            Some(later) => reverse::motion_toward(&later, &passes),
            None => reverse::motion_onward(&passes),
        };
        Input { passes, shot, reversed_motion: Some(motion) }
    }
}
