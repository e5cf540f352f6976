//! One swapchain: which engine it should have, and whether this frame goes through it.

use crate::budget::Budget;
use crate::config::Config;
use crate::engine::{Design, Engine, Wishes};
use crate::hooks::device::Device;
use crate::panel::{Panel, WindowId};
use crate::transfer::{Images, Transfer};
use crate::trip::Presented;
use crate::workshop::{Tray, Workshop};
use anyhow::Context;
use std::sync::Arc;
use velatura_remote::Window;

pub struct Screen {
    device: Arc<Device>,
    images: Images,
    /// It is made for the first frame that is to be rendered, so that a failure can be tried again.
    transfer: Option<Transfer>,
    engine: Option<Engine>,
    ordered: Option<Arc<Tray>>,
    /// The settings that failed. Nothing is tried again until they are edited.
    failed: Option<Arc<Config>>,
    retired: bool,
    budget: Budget,
    status: Window,
    id: WindowId,
    panel: &'static Panel,
    workshop: Arc<Workshop>,
}

impl Screen {
    /// # Safety
    /// As for [`Transfer::new`], with the workshop's guest and with [`Self::finish`] for `wait`.
    pub unsafe fn new(device: &Arc<Device>, workshop: Arc<Workshop>, images: Images) -> anyhow::Result<Self> {
        let extent = images.extent;
        let panel = Panel::get().context("the layer is not meant for this program")?;
        Ok(Self {
            device: device.clone(),
            images,
            transfer: None,
            engine: None,
            ordered: None,
            failed: None,
            retired: false,
            budget: Budget::default(),
            status: Window { size: [extent.width, extent.height], ..Window::default() },
            id: panel.add_window(),
            panel,
            workshop,
        })
    }

    /// Renders the image, if all is ready for that. Otherwise it is left as it is.
    pub fn present(&mut self, presented: Presented) {
        let view = self.panel.view();
        let has_failed = self.failed.as_ref().is_some_and(|failed| Arc::ptr_eq(failed, &view.config));
        let resumes = !std::mem::take(&mut self.status.active);
        let is_wanted = view.on && view.config.settings.controls.enabled && !has_failed && !self.retired;
        if is_wanted {
            let rendered = crate::guarded(|| {
                self.renew_engine(&view.config)?;
                self.render(presented, &view.config, view.split, resumes)
            });
            // A lost device explains any other failure.
            let rendered = self.workshop.guest.check().and(rendered);
            if let Err(error) = rendered {
                Panel::complain(&error);
                self.status.active = false;
                self.failed = Some(view.config);
                if let Some(engine) = self.engine.take() {
                    self.workshop.discard(engine);
                }
            }
        }
        self.status.loading = is_wanted && self.ordered.is_some();
        self.panel.show_window(self.id, &self.status);
    }

    /// Takes delivery of an engine, and orders another if the settings have moved on. The old one serves meanwhile.
    fn renew_engine(&mut self, config: &Config) -> anyhow::Result<()> {
        if let Some(built) = self.ordered.as_ref().and_then(|tray| tray.lock().take()) {
            self.ordered = None;
            let engine = built?;
            let [width, height] = self.status.size;
            self.panel.note(format!("{width}x{height} at scale {}: {}", engine.design.scale, engine.description));
            self.status.renderer = Some(engine.description.clone());
            self.status.scale = Some(engine.design.scale);
            self.budget.begin(engine.design.scale);
            if let Some(old) = self.engine.replace(engine) {
                self.workshop.discard(old);
            }
        }
        let wanted = Design::new(&config.settings, self.budget.scale(config.budget, config.settings.scale));
        if self.ordered.is_none() && self.engine.as_ref().is_none_or(|engine| engine.design != wanted) {
            self.ordered = Some(self.workshop.order(wanted, self.status.size));
        }
        Ok(())
    }

    fn render(&mut self, presented: Presented, config: &Config, split: bool, resumes: bool) -> anyhow::Result<()> {
        let Some(engine) = &mut self.engine else { return Ok(()) };
        let transfer = match &mut self.transfer {
            Some(transfer) => transfer,
            // SAFETY: the caller of `new` vouched for the images.
            none => none.insert(unsafe { Transfer::new(&self.device, &self.workshop.guest, self.images.clone()) }?),
        };
        if let Some(milliseconds) = transfer.milliseconds() {
            self.budget.record(milliseconds);
            self.status.milliseconds = self.budget.typical();
        }
        // At no intensity the network's result would not be seen.
        let mut controls = config.settings.controls;
        controls.enabled = controls.intensity != 0.0;
        let wishes = Wishes {
            pixels: self.images.pixels,
            controls: &controls,
            follows_motion: config.follows_motion(),
            resumes,
            split,
            screenshot: self.panel.take_screenshot_wish(),
        };
        transfer.around(presented, self.workshop.copy_shaders(), |rows, trip| engine.render(rows, trip, &wishes))?;
        self.status.active = true;
        self.status.frames += 1;
        Ok(())
    }

    /// Hands its engine on to the swapchain that follows it.
    pub fn retire(&mut self) {
        self.retired = true;
        let delivered = self.ordered.take().and_then(|tray| tray.lock().take()?.ok());
        for engine in self.engine.take().into_iter().chain(delivered) {
            self.workshop.take_back(engine);
        }
    }

    /// Retires, and waits until nothing of ours uses its images.
    pub fn finish(&mut self) {
        self.retire();
        if let Some(transfer) = &self.transfer {
            transfer.wait();
        }
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        self.panel.remove_window(self.id);
    }
}
