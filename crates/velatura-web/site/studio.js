// The studio's page. `?scene=ink&size=640x480&paused` chooses how it starts.

import { launch } from "./page.js";

launch(async (module) => {
  const [canvas, query] = [document.querySelector("#studio"), new URLSearchParams(location.search)];
  // For scripts that drive the page.
  window.studio = await module.start_studio(canvas, query.get("scene"), query.get("size"), query.has("paused"));
  canvas.focus();
  addEventListener("beforeunload", (event) => {
    if (document.body.dataset.state === "ready" && window.studio.has_unsaved_work()) event.preventDefault();
  });
});
