//! One call of `Render`: the clip that it gives, and its answers to requests for frames.

use crate::arguments::Arguments;
use crate::engine::{Engine, Inputs};
use crate::host::{Clip, Core, Frame, Request, VideoInfo};
use crate::order::{Order, Plan};
use std::sync::{Mutex, MutexGuard, PoisonError};
use velatura::planar::Tracking;
use velatura_jobs::{Error, Result};

pub enum Answer {
    Done(Frame),
    /// It waits for the frames from this one to its own.
    AskedFrom(i32),
}

pub struct Filter {
    source: Clip,
    mask: Option<Clip>,
    vectors: Option<Clip>,
    info: VideoInfo,
    /// Is held only briefly, so that requests can begin while a frame is rendered.
    order: Mutex<Order<Frame>>,
    engine: Mutex<Engine>,
}

/// What these locks guard is whole even after a panic: an engine that lacks its renderer builds another.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Filter {
    pub fn new(arguments: Arguments, core: Core) -> Result<Self> {
        let Arguments { source, mask, vectors, settings, tracking } = arguments;
        let order = match tracking {
            Tracking::None => Order::without_history(),
            _ => Order::new(settings.warm_up, core.threads()),
        };
        let mut info = source.info();
        let engine = Engine::new(settings, tracking, &info, core)?;
        info.width = engine.output_size().0 as i32;
        info.height = engine.output_size().1 as i32;
        Ok(Self { source, mask, vectors, info, order: Mutex::new(order), engine: Mutex::new(engine) })
    }

    pub fn info(&self) -> VideoInfo {
        self.info
    }

    pub fn clips(&self) -> impl Iterator<Item = &Clip> {
        [Some(&self.source), self.mask.as_ref(), self.vectors.as_ref()].into_iter().flatten()
    }

    /// The first step of a request. [`Self::end`] must be its last.
    pub fn begin(&self, number: i32, request: &Request) -> Answer {
        let mut order = lock(&self.order);
        order.begin(number);
        match order.plan(number) {
            Plan::Kept(frame) => Answer::Done(frame),
            Plan::From(first) => self.ask(first, number, request),
        }
    }

    /// The next step of a request that holds the frames from `held_from` to its own.
    pub fn resume(&self, number: i32, held_from: i32, request: &Request) -> Result<Answer> {
        let mut engine = lock(&self.engine);
        let plan = lock(&self.order).plan(number);
        let first = match plan {
            Plan::Kept(frame) => return Ok(Answer::Done(frame)),
            // Another request has taken the renderer elsewhere in the meantime.
            Plan::From(first) if first < held_from => return Ok(self.ask(first, held_from - 1, request)),
            Plan::From(first) => first,
        };
        for earlier in first..number {
            self.render(&mut engine, earlier, request)?;
        }
        self.render(&mut engine, number, request).map(Answer::Done)
    }

    pub fn end(&self, number: i32) {
        lock(&self.order).end(number);
    }

    fn ask(&self, first: i32, last: i32, request: &Request) -> Answer {
        for number in first..=last {
            self.clips().for_each(|clip| request.ask_for(clip, number));
        }
        Answer::AskedFrom(first)
    }

    fn render(&self, engine: &mut Engine, number: i32, request: &Request) -> Result<Frame> {
        let fetch = |clip| request.frame(clip, number).ok_or_else(|| Error::file("a frame is missing, which is a bug"));
        let inputs = Inputs {
            number,
            source: fetch(&self.source)?,
            mask: self.mask.as_ref().map(fetch).transpose()?,
            vectors: self.vectors.as_ref().map(fetch).transpose()?,
        };
        let result = engine.render(&inputs);
        match &result {
            Ok(frame) => lock(&self.order).rendered(number, frame),
            Err(_) => lock(&self.order).lose_history(),
        }
        result
    }
}
