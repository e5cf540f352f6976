//! Looks after the user's work: settings and strokes can be undone, and a source's shader and mask wait for its return.

use super::{Session, Shader};
use crate::mask::Mask;
use crate::options::{Origin, Settings};
use crate::picture::Picture;
use crate::source::{SAMPLE_UPSCALE, Source};
use std::sync::Arc;

/// A mask has up to 16 MiB, so fewer changes of it are remembered than of the settings.
const MOST_MASKS: usize = 16;

/// All that an undo brings back.
#[derive(Clone)]
pub struct State {
    pub settings: Settings,
    pub mask: Option<Arc<Picture>>,
}

impl State {
    fn has_mask_of(&self, other: &Self) -> bool {
        self.mask.as_ref().map(Arc::as_ptr) == other.mask.as_ref().map(Arc::as_ptr)
    }
}

impl PartialEq for State {
    fn eq(&self, other: &Self) -> bool {
        self.settings == other.settings && self.has_mask_of(other)
    }
}

/// The work on one source.
pub struct Edits {
    shader: Shader,
    mask: Mask,
}

impl Session {
    /// Ends a step that can be undone. The interface calls this whenever nothing is being dragged or typed.
    pub fn end_step(&mut self) {
        self.steps.note(State { settings: self.settings.clone(), mask: self.mask.picture() });
        let masks = |states: &[State]| states.chunk_by(State::has_mask_of).count();
        self.steps.forget_while(|states| masks(states) > MOST_MASKS);
    }

    pub fn undo(&mut self) {
        self.end_step();
        let state = self.steps.undo().cloned();
        self.restore(state);
    }

    pub fn redo(&mut self) {
        self.end_step();
        let state = self.steps.redo().cloned();
        self.restore(state);
    }

    fn restore(&mut self, state: Option<State>) {
        let Some(State { settings, mask }) = state else { return };
        self.settings = settings;
        if let Err(error) = self.mask.set(&self.rig.gpu, mask) {
            self.notices.push(error.into());
        }
    }

    /// Puts the work on the present source aside, and brings back any that was done on `next`.
    pub(super) fn swap_edits(&mut self, next: &mut Source) {
        self.end_step();
        if let Some(origin) = self.origin() {
            let edits = Edits { shader: std::mem::take(&mut self.shader), mask: std::mem::take(&mut self.mask) };
            if edits.shader.is_changed() || edits.shader.watched().is_some() || edits.mask.painted().is_some() {
                self.kept.put(&origin, edits);
            }
        }
        match self.kept.take(&next.origin) {
            Some(Edits { shader, mask }) => (self.shader, self.mask) = (shader, mask),
            None => self.shader = Shader::new(next.scene().map_or("", |scene| scene.source())),
        }
        if let Some(scene) = next.scene() {
            self.shader.resume(scene);
        }
        // Settings can still be undone, but the strokes were on another picture.
        let mask = self.mask.picture();
        self.steps.rewrite(|state| state.mask.clone_from(&mask));
        self.suit_upscale(next.origin == Origin::Sample);
    }

    /// The sample is shown enlarged. That would make a large photograph slow, so it ends with the sample.
    fn suit_upscale(&mut self, is_sample: bool) {
        let (from, to) = match (is_sample, self.has_sample_upscale) {
            (true, false) if self.settings.upscale == 1.0 => (1.0, SAMPLE_UPSCALE),
            (false, true) => (SAMPLE_UPSCALE, 1.0),
            _ => return,
        };
        let change = |settings: &mut Settings| {
            if settings.upscale == from {
                settings.upscale = to;
            }
        };
        change(&mut self.settings);
        self.steps.rewrite(|state| change(&mut state.settings));
        self.has_sample_upscale = is_sample;
    }

    /// Names each shader and mask that is in no file.
    pub fn unsaved(&self) -> Vec<String> {
        let origin = self.origin();
        let present = origin.iter().map(|origin| (origin, &self.shader, &self.mask));
        let kept = self.kept.iter().map(|(origin, edits)| (origin, &edits.shader, &edits.mask));
        let mut names = Vec::new();
        for (origin, shader, mask) in present.chain(kept) {
            if shader.is_unsaved() {
                names.push(format!("the shader of {}", origin.name()));
            }
            if mask.painted().is_some() && mask.path().is_none() {
                names.push(format!("the mask of {}", origin.name()));
            }
        }
        names
    }
}
