//! Starting the studio, with a window or without one.

use super::{let_workers_end, next_text, open_model};
use crate::engine::{Engine, Plan};
use crate::export::{self, Export};
use crate::mask::Painted;
use crate::rig::{Request, Rig};
use crate::source::Source;
use crate::{Gpu, Options, Settings, Studio};
use anyhow::{Context, Result, anyhow, bail, ensure};
use eframe::egui::ViewportBuilder;
use eframe::egui_wgpu::WgpuSetup;
use std::any::Any;
use std::ops::ControlFlow;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, OnceLock};
use velatura::Backend;
use velatura_scenes::{Moment, Orbit};
use velatura_wgpu::Adapter;

const WITHOUT_WINDOW: &str = "`velatura studio --record OUT` and `velatura render` need no window";

/// The adapter that the user numbered, or the best one.
fn adapter(settings: &Settings) -> Result<wgpu::Adapter> {
    let (all, index) = (Adapter::list(), settings.device.filter(|_| settings.backend == Backend::Wgpu).unwrap_or(0));
    ensure!(
        !all.is_empty(),
        "the studio draws with Vulkan, Metal or DirectX 12, and there is no such device: install the GPU's driver, \
        or a software one (`apt install mesa-vulkan-drivers`)"
    );
    let found =
        all.get(index).with_context(|| format!("there is no wgpu device {index}; `velatura doctor` lists them"))?;
    Ok(found.inner().clone())
}

fn check_display() -> Result<()> {
    let named = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let needs_name = cfg!(all(unix, not(target_os = "macos")));
    if needs_name && !["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"].into_iter().any(named) {
        bail!("there is no display: neither DISPLAY nor WAYLAND_DISPLAY is set; {WITHOUT_WINDOW}");
    }
    Ok(())
}

/// The window system's bindings panic over this library if it is not installed. That becomes an error.
fn with_keyboard_library<T>(open: impl FnOnce() -> T) -> Result<T> {
    let is_missing = |cause: &dyn Any| cause.downcast_ref::<String>().is_some_and(|text| text.contains("libxkbcommon"));
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if !is_missing(info.payload()) {
            usual(info);
        }
    }));
    panic::catch_unwind(AssertUnwindSafe(open)).map_err(|cause| {
        if !is_missing(&*cause) {
            panic::resume_unwind(cause);
        }
        anyhow!("the window needs libxkbcommon (`apt install libxkbcommon-x11-0`); {WITHOUT_WINDOW}")
    })
}

/// Opens the window, and returns when it is closed.
pub fn run(options: Options) -> Result<()> {
    check_display()?;
    let (wanted, mut wgpu_options) = (adapter(&options.settings)?.get_info(), crate::wgpu_configuration());
    if let WgpuSetup::CreateNew(setup) = &mut wgpu_options.wgpu_setup {
        setup.native_adapter_selector = Some(Arc::new(move |all, surface| {
            let usable = all.iter().filter(|adapter| surface.is_none_or(|it| adapter.is_surface_supported(it)));
            let best = usable.min_by_key(|adapter| adapter.get_info() != wanted);
            best.cloned().ok_or_else(|| "no GPU can draw on this display".to_owned())
        }));
    }
    let viewport = ViewportBuilder::default().with_app_id("velatura").with_icon(crate::ui::icon());
    let viewport = viewport.with_inner_size([1440.0, 860.0]).with_min_inner_size([360.0, 360.0]);
    let native = eframe::NativeOptions { viewport, wgpu_options, ..Default::default() };
    let create: eframe::AppCreator = Box::new(|creation| Ok(Box::new(Studio::in_window(creation, options)?)));
    let ended = with_keyboard_library(|| eframe::run_native("Velatura Studio", native, create))?;
    let_workers_end();
    ended.map_err(|error| anyhow!("the window cannot be opened ({error}); {WITHOUT_WINDOW}"))
}

/// Records a clip with no window.
///
/// `say` hears what is in use and any notes. `done` hears the count of frames after each, and may end the clip there.
pub fn record(
    options: Options,
    clip: (&Export, u32),
    say: impl FnMut(&str),
    done: impl FnMut(u32) -> ControlFlow<()>,
) -> Result<u32> {
    let result = pollster::block_on(async {
        let gpu = Gpu::open(&adapter(&options.settings)?).await?;
        let failure = Arc::new(OnceLock::new());
        let first = failure.clone();
        gpu.device.on_uncaptured_error(Arc::new(move |error| drop(first.set(error.to_string()))));
        let (rig, mut engine, request) = prepare(gpu, options, say).await?;
        let mut done = done;
        let done = |count| if failure.get().is_some() { ControlFlow::Break(()) } else { done(count) };
        let count = export::clip(&rig, &mut engine, request, clip, done).await;
        failure.get().map_or(count, |failure| Err(anyhow!("the GPU failed: {failure}")))
    });
    let_workers_end();
    result
}

async fn prepare(gpu: Gpu, options: Options, mut say: impl FnMut(&str)) -> Result<(Rig, Engine, Request)> {
    let Options { origin, size, settings, mask, shader, time, .. } = options;
    let mut source = Source::open(gpu.clone(), origin).await?;
    ensure!(
        source.video().is_none(),
        "{}: a video is not recorded; `velatura render` renders it",
        source.origin.name()
    );
    if let Some(file) = shader {
        let (name, text) = (file.name(), next_text(file, None).await?);
        source.scene().context("an image has no shader")?.set_source(&text).context(name)?;
    }
    let mask = match mask {
        Some(file) => Some(Painted::open(gpu.clone(), file).await?),
        None => None,
    };
    if size.is_some() && source.own_size().is_some() {
        say("note: an image keeps its own size; --upscale enlarges it, and --scale makes the network's work smaller");
    }
    let size = source.own_size().or(size).unwrap_or(Gpu::USUAL_SIZE);
    let model = open_model(settings.model.as_ref(), settings.variant)?;
    let engine = Engine::build(gpu.clone(), model.clone(), Plan::new(&settings, size), None).await?;
    if let Some((_, about)) = &engine.built {
        say(&format!(
            "model {}, back end {} on {}, precision {}",
            model.name(),
            about.backend,
            about.device,
            about.precision
        ));
    }
    model.notes().iter().chain(&source.notes).for_each(|note| say(&format!("note: {note}")));
    let (rig, moment) = (Rig::new(gpu), Moment::new(time, Orbit::default()));
    rig.source.replace(Some(source));
    Ok((rig, engine, Request { size, moment, controls: settings.controls, history: settings.history, mask }))
}
