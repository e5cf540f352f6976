//! Which frames to render for a request, so that history is right in whatever order they are asked for.
//!
//! A renderer must see frames one after another, but several threads ask at once, and overtake each other. So a request
//! that lies a little ahead of the renderer has the frames between rendered too, and they are kept for their own
//! requests. Any other is a jump: rendering starts some frames earlier, and their results are dropped.

use std::collections::VecDeque;

/// What a request should do.
#[derive(Debug, PartialEq, Eq)]
pub enum Plan<T> {
    /// Take this result.
    Kept(T),
    /// Render every frame from this one to its own.
    From(i32),
}

/// Where a renderer stands, who waits for it, and its latest results.
#[derive(Debug)]
pub struct Order<T> {
    warm_up: i32,
    /// How many frames may lie between two that belong to one run.
    reach: i32,
    /// The frame that follows the renderer's history.
    next: Option<i32>,
    /// The first frame since the last jump that has enough history.
    first_warm: i32,
    /// The frame of each open request, sorted.
    wanted: Vec<i32>,
    kept: VecDeque<(i32, T)>,
}

impl<T: Clone> Order<T> {
    /// For frames with history, which `threads` ask for at once.
    pub fn new(warm_up: u16, threads: i32) -> Self {
        let warm_up = i32::from(warm_up);
        let reach = warm_up.saturating_add(threads);
        Self { warm_up, reach, next: Some(0), first_warm: 0, wanted: Vec::new(), kept: VecDeque::new() }
    }

    /// For frames that are each rendered alone.
    pub fn without_history() -> Self {
        Self::new(0, 0)
    }

    /// Notes that a request has begun.
    pub fn begin(&mut self, number: i32) {
        self.wanted.insert(self.wanted.partition_point(|&other| other < number), number);
    }

    /// Notes that it has its answer, or has failed.
    pub fn end(&mut self, number: i32) {
        if let Ok(index) = self.wanted.binary_search(&number) {
            self.wanted.remove(index);
        }
    }

    /// What the request for this frame should do now.
    pub fn plan(&self, number: i32) -> Plan<T> {
        if let Some((_, result)) = self.kept.iter().find(|(kept, _)| *kept == number) {
            return Plan::Kept(result.clone());
        }
        // Requests shortly before this one are served on the way, or each of them would be a jump back.
        let mut first = number;
        for &other in self.wanted.iter().rev().skip_while(|&&other| other >= number) {
            if first - other > self.reach {
                break;
            }
            first = other;
        }
        match self.next {
            Some(next) if (first - self.reach..=number).contains(&next) => Plan::From(next),
            _ => Plan::From((first - self.warm_up).max(0)),
        }
    }

    /// Notes that a frame was rendered.
    pub fn rendered(&mut self, number: i32, result: &T) {
        if self.next != Some(number) {
            self.first_warm = if number == 0 { 0 } else { number.saturating_add(self.warm_up) };
        }
        self.next = Some(number + 1);
        if number >= self.first_warm && !self.kept.iter().any(|(kept, _)| *kept == number) {
            self.kept.push_back((number, result.clone()));
        }
        let is_spare = |(kept, _): &(i32, T)| self.wanted.binary_search(kept).is_err();
        let mut excess = self.kept.iter().filter(|entry| is_spare(entry)).count().saturating_sub(self.reach as usize);
        self.kept.retain(|entry| {
            let goes = excess > 0 && is_spare(entry);
            excess -= usize::from(goes);
            !goes
        });
    }

    /// Notes that the renderer's history is lost.
    pub fn lose_history(&mut self) {
        self.next = None;
    }
}
