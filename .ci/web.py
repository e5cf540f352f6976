"""Uses the built site in headless Chromium, from a server on localhost. Usage: web.py SITE SCREENSHOTS [CHECK]..."""

import functools
import http.server
import shutil
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

# SwiftShader, which comes with Chromium, stands in for a GPU.
FLAGS = ["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader", "--disable-quic"]
PATIENCE_MS = 600_000
GOLDEN = Path(__file__).parent.parent / "crates/velatura-net/golden/small-33x33.txt"


def parity_matches(page: Page) -> None:
    page.goto("parity.html")
    page.wait_for_selector("#summary[data-verdict=pass], #summary[data-verdict=fail], [data-state=stopped]")
    print(page.inner_text("#summary"))
    rows = [row.split("\n") for row in page.locator("#verdicts li").all_inner_texts()]
    assert page.get_attribute("#summary", "data-verdict") == "pass", [row for row in rows if "differs" in row]
    assert [f"{name} {found}" for name, _, found in rows[:-2]] == GOLDEN.read_text().splitlines()
    print(*rows[-2:], sep="\n")


def an_unknown_case_stays_text(page: Page) -> None:
    page.goto("parity.html?case=<b>huge</b>")
    expect(page.locator("#summary")).to_contain_text("there is no such case: use small-33x33", timeout=PATIENCE_MS)


def without_webgpu_pages_say_so(page: Page) -> None:
    for change, title in [
        ("GPU.prototype.requestAdapter = async () => null", "This browser's WebGPU has no GPU to offer"),
        ("delete Navigator.prototype.gpu", "This browser has no WebGPU"),
    ]:
        page.add_init_script(change)
        for name in ["parity.html"]:
            page.goto(name)
            expect(page.get_by_role("heading", name=title)).to_be_visible()


def a_refused_shader_is_told(page: Page) -> None:
    page.add_init_script("""
        const create = GPUDevice.prototype.createShaderModule;
        GPUDevice.prototype.createShaderModule = function ({ code }) {
            return create.call(this, { code: code + "nonsense" });
        };
    """)
    page.goto("parity.html")
    expect(page.locator("#summary[data-verdict=fail]")).to_contain_text("nonsense", timeout=PATIENCE_MS)


CHECKS = [parity_matches, an_unknown_case_stays_text, without_webgpu_pages_say_so, a_refused_shader_is_told]


class Quiet(http.server.SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


def run(check: Callable[[Page], None], page: Page, site: str, screenshots: Path) -> None:
    """Runs a check, during which the page may only fetch the site's files, and may log no error."""
    faults: list[str] = []
    page.set_default_timeout(PATIENCE_MS)
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda line: faults.append(line.text) if line.type == "error" else print(line.text))
    page.on("request", lambda it: None if it.method == "GET" and it.url.startswith(site) else faults.append(it.url))
    start = time.monotonic()
    try:
        check(page)
    finally:
        print(*faults, f"{check.__name__}: {time.monotonic() - start:.0f} s", sep="\n", flush=True)
        page.screenshot(path=screenshots / f"{check.__name__}.png")
        page.close()
    assert not faults


def main(folder: str, screenshots: str, *chosen: str) -> None:
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Quiet, directory=folder))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    site = f"http://127.0.0.1:{server.server_port}/"
    by_name = {check.__name__: check for check in CHECKS}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium") or "chromium", args=FLAGS)
        context = browser.new_context(base_url=site, viewport={"width": 1280, "height": 800})
        for name in chosen or by_name:
            run(by_name[name], context.new_page(), site, Path(screenshots))


if __name__ == "__main__":
    main(*sys.argv[1:])
