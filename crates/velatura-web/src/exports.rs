//! What the pages' scripts call.

use crate::parity::{self, Verdict};
use anyhow::{Context, Result};
use js_sys::{Array, Function};
use velatura_net::check::golden;
use velatura_studio::{Options, Origin, Studio};
use velatura_wgpu::Adapter;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(raw_module = "./page.js")]
extern "C" {
    /// Puts a message in the place of the page's work.
    fn crashed(message: &str);
}

#[wasm_bindgen(start)]
fn start() {
    std::panic::set_hook(Box::new(|panic| crashed(&panic.to_string())));
}

fn thrown(error: impl Into<anyhow::Error>) -> JsError {
    JsError::new(&format!("{:#}", error.into()))
}

/// The studio at work in a canvas.
#[wasm_bindgen]
pub struct RunningStudio(eframe::WebRunner);

#[wasm_bindgen]
impl RunningStudio {
    /// Whether something is being opened, prepared, rendered or saved.
    pub fn is_busy(&self) -> bool {
        self.0.app_mut::<Studio>().is_some_and(|studio| studio.is_busy())
    }

    /// Whether there is a shader or a mask that has not been downloaded.
    pub fn has_unsaved_work(&self) -> bool {
        self.0.app_mut::<Studio>().is_some_and(|studio| studio.has_unsaved_work())
    }
}

/// `WIDTHxHEIGHT`, within what every WebGPU device can draw.
fn parse_size(text: &str) -> Result<[u32; 2]> {
    let side = |text: &str| text.parse().ok().filter(|side| (1..=8192).contains(side));
    let size = text.split_once('x').and_then(|(width, height)| Some([side(width)?, side(height)?]));
    size.with_context(|| format!("{text:?} is no size: give one like 960x720, with at most 8192 a side"))
}

/// Starts the studio, perhaps on a named scene of a given size.
#[wasm_bindgen]
pub async fn start_studio(
    canvas: web_sys::HtmlCanvasElement,
    scene: Option<String>,
    size: Option<String>,
    paused: bool,
) -> Result<RunningStudio, JsValue> {
    let mut options = Options::default();
    (options.size, options.paused) = (size.as_deref().map(parse_size).transpose().map_err(thrown)?, paused);
    match scene {
        Some(name) => options.origin = Origin::Scene(name),
        None => options.prefer_sample(),
    }
    let create: eframe::AppCreator = Box::new(|creation| {
        if let Some(state) = &creation.wgpu_render_state {
            state.device.set_device_lost_callback(|_, why| crashed(&format!("The GPU was lost. {why}")));
        }
        Ok(Box::new(Studio::in_window(creation, options)?))
    });
    let web = eframe::WebOptions {
        wgpu_options: velatura_studio::wgpu_configuration(),
        // eframe hears a finger move on the document, where a browser logs an error at every attempt to prevent the
        // default. The canvas's `touch-action` keeps the page from scrolling.
        should_prevent_default: Box::new(|event| !matches!(event, eframe::egui::Event::PointerMoved(_))),
        ..Default::default()
    };
    let runner = eframe::WebRunner::new();
    runner.start(canvas, web, create).await.map(|()| RunningStudio(runner))
}

/// The names of the sets of digests, such as `small-33x33`.
#[wasm_bindgen]
pub fn parity_cases() -> Vec<String> {
    golden::ALL.iter().map(parity::name).collect()
}

/// The names of all that a case checks, in order.
#[wasm_bindgen]
pub fn parity_checks(case: &str) -> Result<Vec<String>, JsError> {
    Ok(parity::checks(&parity::find(case).map_err(thrown)?).map(String::from).collect())
}

/// Runs a case, and calls `tell(name, passed, found, expected)` for each check.
#[wasm_bindgen]
pub async fn run_parity(case: String, tell: Function) -> Result<(), JsError> {
    let adapter = Adapter::list_async().await.into_iter().next().ok_or(JsError::new("WebGPU offers no adapter"))?;
    let tell = |Verdict { name, passed, found, expected }| {
        let arguments: [JsValue; 4] = [name.into(), passed.into(), found.into(), expected.into()];
        // A verdict that the page fails to take stays open there, and so fails.
        drop(tell.apply(&JsValue::NULL, &Array::from_iter(arguments)));
    };
    parity::run(&adapter, parity::find(&case).map_err(thrown)?, tell).await.map_err(thrown)
}
