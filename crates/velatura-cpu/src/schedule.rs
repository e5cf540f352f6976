//! The order in which the passes go over the field, and how much of each tensor that keeps alive.
//!
//! A window reaches at most one strip of tiles further down, so a pass can follow close behind the one before it. All
//! passes then move down the field together, and a tensor needs only the strips between its first writer and its last
//! reader. Only a global block waits for the whole of its input.
//!
//! Everything here counts strips: rows of tiles, which are 4 tokens high.

use std::ops::Range;
use velatura_net::{Attention, DEPTHS, Field, Segment, Sink, Source};

/// The windows at depth 0 that a step gives each thread. Fewer would leave threads idle at the end of each step.
const WINDOWS_PER_THREAD: usize = 256;
/// Below this depth a strip has so few windows that steps take twice as many strips at each depth.
const LAST_WIDE_DEPTH: usize = 3;

/// The tensors of a depth.
#[derive(Clone, Copy)]
pub enum Store {
    Codes,
    Pooled,
    Narrowed,
}

/// The part of a pass that a stage does.
#[derive(Clone, Copy, PartialEq)]
pub enum Task {
    /// Makes `u` for the pass's way up, at the depth below the pass.
    Narrow,
    /// The first half of a global block.
    Publish,
    /// All the rest. `stores` is whether it leaves its codes, and `sinks` whether it pools or makes the head.
    Main { stores: bool, sinks: bool },
}

/// What of the stage before it a stage needs for a strip.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    /// The same tokens.
    Token,
    /// Whole windows, whose grid starts this many strips above the field.
    Window(usize),
    /// Every token.
    Global,
}

/// One sweep down the strips of a depth.
#[derive(Clone)]
pub struct Stage {
    /// The number of its segment, which is that of its pass.
    pub pass: usize,
    pub task: Task,
    pub depth: usize,
    reach: Reach,
    /// Whether it is the first at its depth, and so sets the pace there.
    leads: bool,
    /// The tensors that it reads or writes, and their depths.
    touches: Vec<(Store, usize)>,
}

impl Stage {
    fn before_main(pass: usize, task: Task, depth: usize) -> Self {
        let mut touches = vec![(Store::Codes, depth)];
        if task == Task::Narrow {
            touches.push((Store::Narrowed, depth));
        }
        Self { pass, task, depth, reach: Reach::Token, leads: false, touches }
    }

    fn main(pass: usize, segment: &Segment<'_>, stores: bool, sinks: bool) -> Self {
        let depth = segment.depth;
        let mut touches = match segment.source {
            Source::Entry { .. } => vec![],
            Source::Down { .. } => vec![(Store::Pooled, depth)],
            Source::Previous | Source::Rejoin { .. } => vec![(Store::Codes, depth)],
            Source::Up { .. } => vec![(Store::Codes, depth), (Store::Narrowed, depth + 1)],
            Source::Surface { .. } => vec![(Store::Codes, depth), (Store::Codes, depth + 1)],
        };
        if stores {
            touches.push((Store::Codes, depth));
        }
        if sinks && matches!(segment.sink, Sink::Pool) {
            touches.push((Store::Pooled, depth + 1));
        }
        let reach = match segment.block.map(|block| &block.attention) {
            None => Reach::Token,
            Some(Attention::Window { shift, .. }) => Reach::Window(shift.1 / 4),
            Some(Attention::Global) => Reach::Global,
        };
        let leads = matches!(segment.source, Source::Down { .. });
        Self { pass, task: Task::Main { stores, sinks }, depth, reach, leads, touches }
    }
}

/// The stages of a network, whatever the field.
pub struct Outline {
    stages: Vec<Stage>,
    /// The same, but the first block keeps no lateral, and runs again just ahead of the last.
    forgetful: Option<Vec<Stage>>,
}

impl Outline {
    pub fn new(segments: &[Segment<'_>]) -> Self {
        let mut stages = Vec::new();
        for (pass, segment) in segments.iter().enumerate() {
            let stores = !matches!(segment.sink, Sink::Head(_)) || segment.boundary.is_some();
            let main = Stage::main(pass, segment, stores, true);
            if let Source::Up { .. } = segment.source {
                stages.push(Stage::before_main(pass, Task::Narrow, segment.depth + 1));
            }
            if main.reach == Reach::Global {
                stages.push(Stage::before_main(pass, Task::Publish, segment.depth));
            }
            stages.push(main);
        }
        let forgetful = match segments {
            [first, .., last] if has_global(&stages) && matches!(last.source, Source::Surface { .. }) => {
                let mut forgetful = stages.clone();
                forgetful[0] = Stage::main(0, first, false, true);
                forgetful.insert(stages.len() - 1, Stage::main(0, first, true, false));
                Some(forgetful)
            }
            _ => None,
        };
        Self { stages, forgetful }
    }

    pub fn has_global(&self) -> bool {
        has_global(&self.stages)
    }
}

fn has_global(stages: &[Stage]) -> bool {
    stages.iter().any(|stage| stage.reach == Reach::Global)
}

/// The choices that trade memory for time. None changes a bit of the result.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    /// The most rows of windows in a step.
    pub rows: usize,
    /// Whether a network with a global block runs its first block twice.
    pub forgets: bool,
}

impl Pace {
    pub fn new(field: Field, forgets: bool) -> Self {
        let rows = (WINDOWS_PER_THREAD * rayon::current_num_threads()).div_ceil(field.size().width / 8);
        Self { rows, forgets }
    }
}

/// Some strips of one stage, which all threads share.
pub struct Step {
    pub stage: usize,
    pub strips: Range<usize>,
}

/// The steps of a frame.
pub struct Schedule {
    pub stages: Vec<Stage>,
    pub steps: Vec<Step>,
}

impl Schedule {
    /// Each step goes to the last stage that can take one, so that strips die as early as they can.
    pub fn together(outline: &Outline, field: Field, pace: Pace) -> Self {
        let stages = outline.forgetful.as_ref().filter(|_| pace.forgets).unwrap_or(&outline.stages);
        let mut progress = Progress::new(stages, field, pace);
        let steps = std::iter::from_fn(|| (0..stages.len()).rev().find_map(|stage| progress.advance(stage))).collect();
        Self { stages: stages.clone(), steps }
    }

    /// Each stage ends before the next begins, so that every boundary can be seen whole.
    pub fn one_by_one(outline: &Outline, field: Field, pace: Pace) -> Self {
        let stages = &outline.stages;
        let mut progress = Progress::new(stages, field, pace);
        let steps = std::iter::from_fn(|| (0..stages.len()).find_map(|stage| progress.advance(stage))).collect();
        Self { stages: stages.clone(), steps }
    }

    /// For each depth and [`Store`], the most strips that are alive at once.
    pub fn live_strips(&self) -> [[usize; 3]; DEPTHS] {
        let mut live = [[0; 3]; DEPTHS];
        let mut reached = [[0; 3]; DEPTHS];
        for Step { stage, strips } in &self.steps {
            let stage = &self.stages[*stage];
            for &(store, depth) in &stage.touches {
                let covered =
                    if depth > stage.depth { strips.start / 2..strips.end.div_ceil(2) } else { strips.clone() };
                let (live, reached) = (&mut live[depth][store as usize], &mut reached[depth][store as usize]);
                *reached = covered.end.max(*reached);
                *live = (*reached - covered.start).max(*live);
            }
        }
        live
    }

    /// The most strips in a step at depth 0, which is the most of the lanes and of the head that is needed at once.
    pub fn band_strips(&self) -> usize {
        let at_the_top = self.steps.iter().filter(|step| self.stages[step.stage].depth == 0);
        at_the_top.map(|step| step.strips.len()).max().unwrap_or(0)
    }
}

/// How far down each stage has come.
struct Progress<'a> {
    stages: &'a [Stage],
    heights: [usize; DEPTHS],
    pace: Pace,
    done: Vec<usize>,
}

impl<'a> Progress<'a> {
    fn new(stages: &'a [Stage], field: Field, pace: Pace) -> Self {
        let heights = std::array::from_fn(|depth| field.at(depth).height / 4);
        Self { stages, heights, pace, done: vec![0; stages.len()] }
    }

    /// The strips of a stage whose input is there. A lateral always is, since the way down came through it.
    fn ready(&self, index: usize) -> usize {
        let stage = &self.stages[index];
        let Some(before) = index.checked_sub(1) else { return self.heights[stage.depth] };
        let (depth, done) = (self.stages[before].depth, self.done[before]);
        if done == self.heights[depth] {
            self.heights[stage.depth]
        } else if stage.reach == Reach::Global {
            0
        } else {
            (done << depth) >> stage.depth
        }
    }

    /// The next step of a stage, if it can take one now.
    fn advance(&mut self, index: usize) -> Option<Step> {
        let stage = &self.stages[index];
        let (start, height) = (self.done[index], self.heights[stage.depth]);
        let most = (2 * self.pace.rows) << stage.depth.saturating_sub(LAST_WIDE_DEPTH);
        let mut end = self.ready(index).min(start + most);
        if end < height {
            if stage.leads && end < start + most {
                return None;
            }
            if let Reach::Window(shift) = stage.reach {
                end = end.saturating_sub((end + shift) % 2);
            }
        }
        if end <= start {
            return None;
        }
        self.done[index] = end;
        Some(Step { stage: index, strips: start..end })
    }
}
