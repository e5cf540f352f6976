// What both pages share: finding WebGPU, loading the module, and saying why not.

const BROWSERS = "Use a current Chrome, Edge, Firefox or Safari, with hardware acceleration on. On Linux, Chrome may " +
  "need chrome://flags/#enable-unsafe-webgpu. The command `velatura` does the same work without a browser.";

/** Covers the page with a message. The first stays, since later ones follow from it. */
export function stop(title, text) {
  if (document.body.dataset.state === "stopped") return;
  document.body.dataset.state = "stopped";
  document.querySelector("#notice h2").textContent = title;
  document.querySelector("#notice p").textContent = text;
}

/** The module calls this when it panics. */
export function crashed(message) {
  console.error(message);
  stop("Velatura has stopped", `${message}\nReload the page to start again.`);
}

async function findAdapter() {
  if (!isSecureContext) {
    return stop("WebGPU needs a secure page", "Browsers offer it only over https, or from localhost.");
  }
  if (!navigator.gpu) return stop("This browser has no WebGPU", BROWSERS);
  const adapter = await navigator.gpu.requestAdapter({ powerPreference: "high-performance" });
  return adapter ?? stop("This browser's WebGPU has no GPU to offer", BROWSERS);
}

/** Runs `start(module, adapter)` if this browser can, and then uncovers the page. */
export async function launch(start) {
  document.querySelector("#notice p").textContent = "It runs on your own GPU. Nothing is uploaded.";
  try {
    const adapter = await findAdapter();
    if (!adapter) return;
    const module = await import("./velatura.js");
    await module.default();
    await start(module, adapter);
    document.body.dataset.state ??= "ready";
  } catch (error) {
    stop("Velatura could not start", error?.message ?? String(error));
  }
}
