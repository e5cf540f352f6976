//! Keeps the panels up with the settings: loads the model, builds an engine for it, and runs one frame at a time.

use super::Notice;
use crate::engine::{About, Engine, Plan};
use crate::export::{self, Export};
use crate::options::{File, Settings};
use crate::platform;
use crate::rig::{Request, Rig};
use crate::task::Task;
use anyhow::Result;
use std::cell::Cell;
use std::ops::ControlFlow;
use std::rc::Rc;
use std::task::Waker;
use std::time::Duration;
use velatura::{Model, Variant};

/// A wait that a user notices. Past it, stale work is dropped, and the source is shown without the network.
const LONG: Duration = Duration::from_millis(400);

/// Whether the network runs.
#[derive(Clone, Default)]
pub enum Network {
    #[default]
    Preparing,
    Ready(About),
    Failed(String),
}

pub struct Recording {
    pub export: Export,
    pub frames: u32,
    pub done: Cell<u32>,
    /// Ends the clip after the frame under way.
    pub stop: Cell<bool>,
}

enum Ended {
    Frame(Result<()>),
    Clip(Result<u32>),
}

#[derive(Default)]
pub struct Frames {
    pub network: Network,
    pub model: Option<Model>,
    model_for: Option<(Option<File>, Option<Variant>)>,
    loading: Task<Result<Model>>,
    plan: Option<Plan>,
    building: Task<Result<Engine>>,
    /// Missing while it runs.
    engine: Option<Engine>,
    running: Task<(Engine, Ended)>,
    /// What the panels show or soon will, and whether that is with the network.
    drawn: Option<(Request, bool)>,
    /// Whether the panels hold nothing of this source yet.
    is_blank: bool,
    recording: Option<Rc<Recording>>,
}

impl Frames {
    pub fn is_busy(&self) -> bool {
        self.loading.is_running() || self.building.is_running() || self.running.is_running()
    }

    pub fn is_slow(&self) -> bool {
        self.running.has_run_for(LONG)
    }

    pub fn recording(&self) -> Option<&Recording> {
        self.recording.as_deref()
    }

    pub fn record(&mut self, export: Export, frames: u32) {
        self.recording = Some(Rc::new(Recording { export, frames, done: Cell::new(0), stop: Cell::new(false) }));
    }

    pub fn invalidate(&mut self) {
        self.drawn = None;
    }

    pub fn new_source(&mut self) {
        (self.drawn, self.is_blank) = (None, true);
        if self.running.has_run_for(4 * LONG) {
            // The engine goes with its frame.
            self.running.cancel();
            self.plan = None;
        }
    }

    /// Loads the model and builds its engine again.
    pub fn retry(&mut self) {
        self.model_for = None;
    }

    pub fn tick(
        &mut self,
        rig: &Rc<Rig>,
        settings: &Settings,
        request: Option<Request>,
        waker: &Waker,
        notices: &mut Vec<Notice>,
    ) {
        self.collect(waker, notices);
        if self.recording.is_none() {
            self.load(settings, waker);
        }
        let Some(request) = request else { return };
        self.build(rig, Plan::new(settings, request.size), waker);
        if !self.running.is_running() && self.start(rig, request) {
            // Its first step is the submission. A frame that ends at once is followed by another at the next repaint.
            self.collect(waker, notices);
            if !self.running.is_running() {
                waker.wake_by_ref();
            }
        }
    }

    fn fail(&mut self, error: &anyhow::Error) {
        self.network = Network::Failed(format!("{error:#}"));
    }

    fn collect(&mut self, waker: &Waker, notices: &mut Vec<Notice>) {
        let Some((engine, ended)) = self.running.poll(waker) else { return };
        match ended {
            Ended::Frame(Ok(())) => self.is_blank &= self.drawn.is_none(),
            Ended::Frame(Err(error)) if engine.built.is_some() => return self.fail(&error),
            Ended::Frame(Err(error)) => notices.push(error.into()),
            Ended::Clip(count) => {
                let path = self.recording.take().map(|it| platform::whereabouts(&it.export.path)).unwrap_or_default();
                notices.push(match count {
                    Ok(count) => Notice::new(format!("Saved {count} frames to {path}")),
                    Err(error) => error.into(),
                });
                self.invalidate();
            }
        }
        if engine.built.is_some() {
            self.engine = Some(engine);
        }
    }

    fn load(&mut self, settings: &Settings, waker: &Waker) {
        let wanted = (settings.model.clone(), settings.variant);
        if self.model_for.as_ref() != Some(&wanted) {
            let (drawn, is_blank, (file, variant)) = (self.drawn.take(), self.is_blank, wanted.clone());
            let loading = Task::new(platform::offload(move || platform::open_model(file.as_ref(), variant)));
            *self = Self { model_for: Some(wanted), loading, drawn, is_blank, ..Self::default() };
        }
        match self.loading.poll(waker) {
            Some(Ok(model)) => self.model = Some(model),
            Some(Err(error)) => self.fail(&error),
            None => {}
        }
    }

    /// One build runs at a time, and the next is for the latest plan.
    fn build(&mut self, rig: &Rig, plan: Plan, waker: &Waker) {
        loop {
            match self.building.poll(waker) {
                Some(Ok(engine)) => {
                    self.network = engine.built.clone().map_or(Network::Preparing, |(_, about)| Network::Ready(about));
                    (self.engine, self.drawn) = (Some(engine), None);
                }
                Some(Err(error)) => self.fail(&error),
                None => {}
            }
            let is_due = self.plan != Some(plan) && !self.building.is_running();
            let Some(model) = self.model.clone().filter(|_| is_due) else { return };
            if self.running.is_running() && !self.is_slow() {
                return;
            }
            self.running.cancel();
            (self.plan, self.network) = (Some(plan), Network::Preparing);
            self.building = Task::new(Engine::build(rig.gpu.clone(), model, plan, self.engine.take()));
        }
    }

    /// Starts a frame or a clip, if one is due.
    fn start(&mut self, rig: &Rc<Rig>, request: Request) -> bool {
        let is_brief = self.is_busy() && !self.loading.has_run_for(LONG) && !self.building.has_run_for(LONG);
        let had_network = self.drawn.as_ref().is_some_and(|(_, had)| *had);
        let was_slow = rig.shown.borrow().as_ref().is_none_or(|shown| shown.time > LONG || shown.nr.is_none());
        let uses_network = self.engine.is_some() && !(self.is_blank && was_slow && self.recording.is_none());
        let is_due = match self.recording {
            Some(_) => !self.is_busy(),
            None => self.drawn != Some((request.clone(), uses_network)) && !(is_brief && had_network),
        };
        if !is_due {
            return false;
        }
        let mut engine = self.engine.take_if(|_| uses_network).unwrap_or_else(Engine::grade_only);
        let (rig, recording) = (rig.clone(), self.recording.clone());
        self.drawn = Some((request.clone(), uses_network));
        self.running = Task::new(async move {
            let ended = match recording {
                None => Ended::Frame(rig.render(&mut engine, &request).await.map(drop)),
                Some(it) => {
                    let done = |count| {
                        it.done.set(count);
                        if it.stop.get() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
                    };
                    Ended::Clip(export::clip(&rig, &mut engine, request, (&it.export, it.frames), done).await)
                }
            };
            (engine, ended)
        });
        true
    }
}
