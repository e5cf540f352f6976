//! One frame from the source to the panels. The window and recordings share this.

use crate::engine::{Engine, FrameRequest, Output};
use crate::gpu::{Gpu, size_of};
use crate::mask::Painted;
use crate::picture::Look;
use crate::source::Source;
use anyhow::{Context, Result};
use std::cell::{Cell, RefCell};
use std::time::Duration;
use velatura::Controls;
use velatura_scenes::{Moment, Shot};
use wgpu::Texture;

/// All that a frame depends on, apart from the source and the engine.
#[derive(Clone, PartialEq)]
pub struct Request {
    pub size: [u32; 2],
    pub moment: Moment,
    pub controls: Controls,
    pub history: bool,
    pub mask: Option<Painted>,
}

#[derive(Clone)]
pub struct Layer {
    pub texture: Texture,
    pub look: Look,
}

/// The pictures of one run. They are copies, which the next run replaces all at once.
#[derive(Clone)]
pub struct Shown {
    pub source: Layer,
    /// Missing where the network did not run.
    pub nr: Option<Layer>,
    pub grade: Layer,
    pub weight: Option<Layer>,
    /// What the engine took.
    pub time: Duration,
    /// A scene with motion also has a camera to orbit.
    pub has_motion: bool,
}

impl Shown {
    /// The size of the results. Under an upscale, the source is smaller.
    pub fn size(&self) -> [u32; 2] {
        size_of(&self.grade.texture)
    }

    pub fn source_size(&self) -> [u32; 2] {
        size_of(&self.source.texture)
    }

    /// Source, NR and grade, with their labels. Without the network, the source stands in the middle too.
    pub fn panels(&self) -> [(&'static str, &Layer); 3] {
        let source = ("SOURCE", &self.source);
        [source, self.nr.as_ref().map_or(source, |nr| ("NR", nr)), ("GRADE", &self.grade)]
    }
}

/// No cell is borrowed across an await.
pub struct Rig {
    pub gpu: Gpu,
    pub source: RefCell<Option<Source>>,
    pub shown: RefCell<Option<Shown>>,
    /// How far the frame under way has come, if its engine can tell.
    pub progress: Cell<Option<f32>>,
    last_shot: Cell<Option<Shot>>,
    frames: Cell<u64>,
    frames_shown: Cell<u64>,
}

impl Rig {
    pub fn new(gpu: Gpu) -> Self {
        let (source, shown, progress, last_shot, frames, frames_shown) = Default::default();
        Self { gpu, source, shown, progress, last_shot, frames, frames_shown }
    }

    pub fn frames_shown(&self) -> u64 {
        self.frames_shown.get()
    }

    /// Makes the next frame owe nothing to those before it.
    pub fn cut(&self) {
        self.last_shot.set(None);
    }

    pub async fn render(&self, engine: &mut Engine, request: &Request) -> Result<Shown> {
        let Request { size: size @ [width, height], moment, ref controls, history, ref mask } = *request;
        let last = self.last_shot.get().filter(|last| [last.width, last.height] == size);
        let shot = last.map_or(Shot::first(width, height, moment), |last| last.next(moment));
        let drawing = self.source.borrow_mut().as_mut().context("there is no source")?.draw(&self.gpu, &shot, history);
        // A cut may come while the frame is awaited, and must outlast it.
        self.last_shot.set(Some(shot));
        let mut inputs = drawing.await?;
        let previous = self.frames.replace(self.frames.get() + 1);
        let reset = engine.last_frame.replace(previous + 1) != Some(previous) || shot.reset || inputs.is_cut;
        let has_motion = inputs.motion.is_some();
        if !history {
            (inputs.motion, inputs.depth) = (None, None);
        }
        self.progress.set(None);
        let job = FrameRequest { inputs: &inputs, controls, mask: mask.as_ref(), reset, progress: &self.progress };
        let outputs = engine.run(&self.gpu, job).await?;

        let (old, look) = (self.shown.borrow().clone(), Look::new(inputs.encoding, controls));
        let keep = |output, spare: fn(&Shown) -> Option<&Layer>| {
            let spare = old.as_ref().and_then(spare).map(|layer| layer.texture.clone());
            anyhow::Ok(match output {
                Output::Linear(texture) => Layer { texture: self.gpu.copy(&texture, spare), look: look.linear() },
                Output::Pixels(picture) => Layer { texture: self.gpu.upload(&picture, spare)?, look },
            })
        };
        let shown = Shown {
            source: Layer { look, ..keep(Output::Linear(inputs.color), |old| Some(&old.source))? },
            nr: outputs.nr.map(|nr| keep(nr, |old| old.nr.as_ref())).transpose()?,
            grade: keep(outputs.grade, |old| Some(&old.grade))?,
            weight: outputs.weight.map(|weight| keep(weight, |old| old.weight.as_ref())).transpose()?,
            time: outputs.time,
            has_motion,
        };
        self.shown.replace(Some(shown.clone()));
        self.frames_shown.update(|count| count + 1);
        Ok(shown)
    }
}
