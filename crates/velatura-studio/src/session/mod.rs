//! The studio without its widgets: what is open and set, and the work that follows from it.

mod edits;
mod frames;
mod kept;
mod notices;
mod presets;
mod saving;
mod shader;
mod time;
mod undo;

pub use frames::Network;
pub use notices::{Board, Notice};
pub use shader::Shader;

use crate::gpu::Gpu;
use crate::mask::{Mask, Painted};
use crate::options::{File, Options, Origin, Role, Settings};
use crate::rig::{Request, Rig, Shown};
use crate::source::Source;
use crate::task::Task;
use crate::video::Pace;
use anyhow::Result;
use edits::{Edits, State};
use frames::Frames;
use kept::Kept;
use std::rc::Rc;
use std::sync::{Arc, mpsc};
use std::task::Waker;
use undo::Undo;
use velatura_scenes::{Moment, Orbit};
use web_time::Instant;

/// What a piece of background work does to the session when it ends.
type Sequel = Box<dyn FnOnce(&mut Session)>;

pub struct Session {
    pub rig: Rc<Rig>,
    pub settings: Settings,
    pub scene_size: [u32; 2],
    pub moment: Moment,
    pub playing: bool,
    pub animation: Option<usize>,
    pub mask: Mask,
    pub shader: Shader,
    pub frames: Frames,
    /// The interface takes these.
    pub notices: Vec<Notice>,
    /// The last file of a source that was opened.
    pub last_file: Option<File>,
    pub steps: Undo<State>,
    kept: Kept<Edits>,
    /// Whether the upscale was set for the sample, and not by the user.
    has_sample_upscale: bool,
    opening: Task<Result<Source>>,
    /// A shader that waits for the first scene.
    first_shader: Option<File>,
    chores: Vec<Task<Result<Sequel>>>,
    device_errors: mpsc::Receiver<String>,
    last_tick: Instant,
    /// A count of frames shown, and the scene time that has passed since.
    ahead: (u64, f64),
    pace: Pace,
}

impl Session {
    pub fn new(gpu: Gpu, options: Options) -> Self {
        let (sender, device_errors) = mpsc::channel();
        gpu.device.on_uncaptured_error(Arc::new(move |error| drop(sender.send(error.to_string()))));
        let mut session = Self {
            scene_size: options.size.unwrap_or(gpu.live_size()),
            rig: Rc::new(Rig::new(gpu)),
            steps: Undo::new(State { settings: options.settings.clone(), mask: None }),
            kept: Kept::default(),
            has_sample_upscale: false,
            settings: options.settings,
            moment: Moment::new(options.time, Orbit::default()),
            playing: !options.paused,
            animation: Some(0),
            mask: Mask::default(),
            shader: Shader::default(),
            frames: Frames::default(),
            notices: Vec::new(),
            last_file: None,
            opening: Task::default(),
            first_shader: options.shader,
            chores: Vec::new(),
            device_errors,
            last_tick: Instant::now(),
            ahead: (0, 0.0),
            pace: Pace::default(),
        };
        session.open_source(options.origin);
        options.mask.into_iter().for_each(|file| session.open(Role::Mask, file));
        session
    }

    /// Takes in what has ended, and starts what is due.
    pub fn tick(&mut self, waker: &Waker) {
        let elapsed = std::mem::replace(&mut self.last_tick, Instant::now()).elapsed();
        self.play(elapsed.as_secs_f64());
        for mut chore in std::mem::take(&mut self.chores) {
            match chore.poll(waker) {
                Some(Ok(sequel)) => sequel(self),
                Some(Err(error)) => self.notices.push(error.into()),
                None => self.chores.push(chore),
            }
        }
        // A recording holds the source as it is.
        if self.frames.recording().is_none() {
            match self.opening.poll(waker) {
                Some(Ok(source)) => self.adopt(source),
                Some(Err(error)) => self.notices.push(error.into()),
                None => {}
            }
            if self.shader.tick(&self.rig, waker, &mut self.notices) {
                self.redraw();
            }
        }
        self.frames.tick(&self.rig, &self.settings, self.request(), waker, &mut self.notices);
        let failure = |error| Notice::from(anyhow::anyhow!("the GPU failed: {error}"));
        self.notices.extend(self.device_errors.try_iter().last().map(failure));
    }

    /// Whether something is being opened, prepared, rendered or saved.
    pub fn is_busy(&self) -> bool {
        self.opening.is_running() || !self.chores.is_empty() || self.frames.is_busy() || self.shader.is_busy()
    }

    pub fn is_opening(&self) -> bool {
        self.opening.is_running()
    }

    pub fn is_scene(&self) -> bool {
        self.rig.source.borrow().as_ref().is_some_and(|source| source.own_size().is_none())
    }

    pub fn origin(&self) -> Option<Origin> {
        self.rig.source.borrow().as_ref().map(|source| source.origin.clone())
    }

    pub fn shown(&self) -> Option<Shown> {
        self.rig.shown.borrow().clone()
    }

    /// Draws the source afresh, after a change that a request does not tell of.
    pub fn redraw(&mut self) {
        self.rig.cut();
        self.frames.invalidate();
    }

    fn request(&self) -> Option<Request> {
        let size = self.rig.source.borrow().as_ref()?.own_size().unwrap_or(self.scene_size);
        let Settings { controls, history, .. } = self.settings;
        Some(Request { size, moment: self.moment, controls, history, mask: self.mask.painted().cloned() })
    }

    pub fn open_source(&mut self, origin: Origin) {
        self.opening = Task::new(Source::open(self.rig.gpu.clone(), origin));
    }

    fn adopt(&mut self, mut source: Source) {
        self.notices.extend(source.notes.iter().map(Notice::new));
        if let Origin::File(file) = &source.origin {
            self.last_file = Some(file.clone());
        }
        self.swap_edits(&mut source);
        if let Some(file) = self.first_shader.take() {
            self.shader.watch(Some(file));
        }
        if self.rig.source.replace(Some(source)).is_some() {
            (self.moment, self.animation) = (Moment::default(), Some(0));
        }
        self.rig.cut();
        self.frames.new_source();
    }

    /// Opens a file as whatever its name says it is.
    pub fn open_any(&mut self, file: File) {
        if file.role() == Role::Model {
            let text = format!("{} is taken as the model. The Model menu, under ENGINE, has the others", file.name());
            self.notices.push(Notice::new(text));
        }
        self.open(file.role(), file);
    }

    pub fn open(&mut self, role: Role, file: File) {
        match role {
            Role::Source => self.open_source(Origin::File(file)),
            Role::Preset => self.open_preset(file),
            Role::Shader => self.shader.watch(Some(file)),
            Role::Model | Role::ModelFolder => self.choose_model(Some(file)),
            Role::Mask => self.start(Painted::open(self.rig.gpu.clone(), file.clone()), |session, painted| {
                session.mask.load(file.path, painted);
            }),
        }
    }

    pub fn choose_model(&mut self, file: Option<File>) {
        (self.settings.model, self.settings.variant) = (file, None);
        self.frames.retry();
    }

    /// Runs `work` beside the interface, and then `sequel`. A failure becomes a notice.
    pub fn start<T: 'static>(
        &mut self,
        work: impl Future<Output = Result<T>> + 'static,
        sequel: impl FnOnce(&mut Self, T) + 'static,
    ) {
        self.chores.push(Task::new(async {
            let result = work.await?;
            Ok(Box::new(|session: &mut Self| sequel(session, result)) as Sequel)
        }));
    }
}
