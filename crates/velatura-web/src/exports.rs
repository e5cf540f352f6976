//! What the pages' scripts call.

use crate::parity::{self, Verdict};
use js_sys::{Array, Function};
use velatura_net::golden;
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
