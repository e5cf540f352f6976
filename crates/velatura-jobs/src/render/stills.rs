//! Many pictures: later ones are decoded, and earlier ones encoded, while a few are rendered.

use super::context::Context;
use super::memory::{self, Footprint};
use super::overlays::Overlays;
use super::passes::PassFiles;
use super::picture::{self, Company, Loaded, PictureRenderer, Rendered, Shape, Started};
use super::plan::PlannedFile;
use super::session::Session;
use crate::Result;
use std::collections::VecDeque;
use std::thread::{self, Scope, ScopedJoinHandle};
use velatura::Renderer;

/// Where rendered pictures go.
pub trait Sink {
    type Prepared: Send + 'static;

    /// The slow part, which runs for several pictures at once.
    fn prepare(context: &Context, file: &PlannedFile, rendered: Rendered) -> Result<Self::Prepared>;

    /// Gets what came of each picture, in order. An error ends the job.
    fn take(&mut self, file: &PlannedFile, prepared: Result<Self::Prepared>) -> Result<()>;
}

/// Renders `files` into `sink`. One that is finished already is rendered for its history alone.
pub fn render_all(
    context: &Context,
    session: &mut Session,
    passes: &PassFiles,
    overlays: &Overlays,
    files: &[&PlannedFile],
    sink: &mut impl Sink,
) -> Result<()> {
    if files.iter().any(|file| file.is_due()) {
        session.wake_device();
        session.model()?;
    }
    thread::scope(|scope| {
        let mut line = Line {
            scope,
            context,
            passes,
            renderer: PictureRenderer::new(context, overlays),
            ample_pixels: memory::ample_pixels(),
            waiting_pixels: memory::waiting_pixels(),
            workers: memory::workers(),
            loading: VecDeque::new(),
            rendering: VecDeque::new(),
            shape: None,
            saving: VecDeque::new(),
        };
        let outcome = (0..files.len()).try_for_each(|index| {
            context.check_not_cancelled()?;
            line.step(session, sink, files[index], &files[index + 1..])
        });
        let outcome = outcome.and(line.render_until_fewer_than(1, session, sink));
        // Giving this memory back takes a while, so it is done while the GPU closes.
        scope.spawn(|| context.spares.clear());
        session.end_pictures();
        let outcome = outcome.and(line.save_until_fewer_than(1, sink));
        context.spares.clear();
        outcome
    })
}

fn join<T>(worker: ScopedJoinHandle<'_, T>) -> T {
    worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// The pictures that are under way, oldest first.
struct Line<'scope, 'env, S: Sink> {
    scope: &'scope Scope<'scope, 'env>,
    context: &'env Context<'env>,
    passes: &'env PassFiles<'env>,
    renderer: PictureRenderer<'env>,
    /// A picture with more than these is rendered alone.
    ample_pixels: u64,
    waiting_pixels: u64,
    workers: usize,
    loading: VecDeque<(u64, ScopedJoinHandle<'scope, Result<Loaded>>)>,
    rendering: VecDeque<(&'env PlannedFile, u64, Started)>,
    /// That of the pictures in `rendering`.
    shape: Option<Shape>,
    saving: VecDeque<(&'env PlannedFile, ScopedJoinHandle<'scope, Result<S::Prepared>>)>,
}

impl<'env, S: Sink> Line<'_, 'env, S> {
    /// Gives one file to the renderer, and starts on some of those that follow it.
    fn step(
        &mut self,
        session: &mut Session,
        sink: &mut S,
        file: &'env PlannedFile,
        following: &[&'env PlannedFile],
    ) -> Result<()> {
        let context = self.context;
        let (pixels, loaded) = match self.loading.pop_front() {
            Some((pixels, worker)) => (pixels, join(worker)),
            None => {
                self.render_until_fewer_than(1, session, sink)?;
                self.save_until_fewer_than(1, sink)?;
                context.spares.clear();
                self.load_now(session, file)
            }
        };
        let is_alone = pixels > self.ample_pixels;
        if !is_alone {
            self.load_ahead(following);
        }

        let shape = loaded.as_ref().ok().map(|loaded| loaded.shape(context));
        if std::mem::replace(&mut self.shape, shape) != shape {
            self.render_until_fewer_than(1, session, sink)?;
        }
        let company = if is_alone {
            Company::Barred
        } else if self.rendering.is_empty() && self.loading.is_empty() {
            Company::Absent
        } else {
            Company::Present
        };
        match loaded.and_then(|loaded| self.renderer.start(session, loaded, company)) {
            Ok(started) if started.is_in_flight() => {
                self.rendering.push_back((file, pixels, started));
                self.render_until_fewer_than(Renderer::MAX_IN_FLIGHT, session, sink)
            }
            started => {
                // The device has failed for those in flight too, if it has for this one.
                if let Err(error) = &started {
                    session.recover(error);
                }
                self.render_until_fewer_than(1, session, sink)?;
                let rendered = started.and_then(|started| started.wait(session));
                self.save(session, sink, file, pixels, rendered)
            }
        }
    }

    /// Waits for the oldest pictures in flight, and starts to save them.
    fn render_until_fewer_than(&mut self, count: usize, session: &mut Session, sink: &mut S) -> Result<()> {
        // A failure may have cost the renderer, and a new one must not be asked for the old one's frames.
        let mut has_failed = false;
        while (has_failed || self.rendering.len() >= count)
            && let Some((file, pixels, started)) = self.rendering.pop_front()
        {
            let rendered = started.wait(session);
            has_failed |= rendered.is_err();
            if let Err(error) = self.save(session, sink, file, pixels, rendered) {
                // The job ends here, and the renderer is left with nothing in flight.
                self.rendering.drain(..).for_each(|(.., started)| drop(started.wait(session)));
                return Err(error);
            }
        }
        Ok(())
    }

    /// Starts to save what came of a file, or saves it now if it must be alone.
    fn save(
        &mut self,
        session: &mut Session,
        sink: &mut S,
        file: &'env PlannedFile,
        pixels: u64,
        rendered: Result<Rendered>,
    ) -> Result<()> {
        let context = self.context;
        match &rendered {
            Err(error) if error.is_fatal() => return Err(error.clone()),
            Err(error) => session.recover(error),
            Ok(_) => {}
        }
        if file.is_finished {
            context.observer.advance();
            return Ok(());
        }
        if pixels > self.ample_pixels {
            // Another thread would take memory of its own.
            context.observer.advance();
            return sink.take(file, context.on_file_threads(|| S::prepare(context, file, rendered?)));
        }
        let room = (self.waiting_pixels / pixels.max(1)).clamp(1, self.workers as u64);
        self.save_until_fewer_than(room as usize, sink)?;
        let worker = self.scope.spawn(move || context.on_file_threads(|| S::prepare(context, file, rendered?)));
        self.saving.push_back((file, worker));
        Ok(())
    }

    /// The pixels of a file's result.
    fn pixels(&self, footprint: Footprint) -> u64 {
        memory::pixels(self.context.output_size(footprint.size).unwrap_or(footprint.size))
    }

    fn load_now(&self, session: &mut Session, file: &PlannedFile) -> (u64, Result<Loaded>) {
        let (context, passes) = (self.context, self.passes);
        let footprint = Footprint::of(&file.input.path);
        let pixels = self.pixels(footprint);
        let mut room = file.check();
        if pixels <= self.ample_pixels {
            // The picture before may have left a large renderer.
            session.give_way(self.ample_pixels * memory::AMPLE_BYTES_PER_PIXEL / 2);
        } else if room.is_ok() && memory::pixels(footprint.size) <= picture::MAX_PIXELS {
            // A size past the limits is left to the decoder, which names them.
            room = session.make_room("decoding it", footprint.decoding_bytes);
        }
        (pixels, room.and_then(|()| context.on_file_threads(|| picture::load(context, passes, file))))
    }

    /// Starts to decode the next files, up to one that must be alone.
    fn load_ahead(&mut self, following: &[&'env PlannedFile]) {
        let (context, passes) = (self.context, self.passes);
        for &file in following.iter().take(self.workers).skip(self.loading.len()) {
            let pixels = self.pixels(Footprint::of(&file.input.path));
            let waiting: u64 = self.loading.iter().map(|(pixels, _)| pixels).sum();
            if pixels > self.ample_pixels || (waiting > 0 && waiting + pixels > self.waiting_pixels) {
                return;
            }
            let load = move || Ok(picture::load(context, passes, file)?.with_room_for_the_result(context));
            let worker = self.scope.spawn(move || context.on_file_threads(load));
            self.loading.push_back((pixels, worker));
        }
    }

    /// Also hands on those that are done already.
    fn save_until_fewer_than(&mut self, count: usize, sink: &mut S) -> Result<()> {
        while self.saving.front().is_some_and(|(_, worker)| self.saving.len() >= count || worker.is_finished())
            && let Some((file, worker)) = self.saving.pop_front()
        {
            self.context.observer.advance();
            // After a failure the sink takes no more.
            sink.take(file, join(worker)).inspect_err(|_| self.saving.clear())?;
        }
        Ok(())
    }
}
