"""Uses the built site in headless Chromium, from a server on localhost.

Usage: web.py SITE SCREENSHOTS [--digests | --full]
"""

import functools
import http.server
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

from PIL import Image, ImageChops, ImageStat
from playwright.sync_api import Page, expect, sync_playwright

# SwiftShader, which comes with Chromium, stands in for a GPU. A canvas shows only if the compositor uses it too.
SOFTWARE = ["--use-webgpu-adapter=swiftshader", "--use-angle=swiftshader", "--use-vulkan=swiftshader"]
FLAGS = [*SOFTWARE, "--enable-unsafe-webgpu", "--enable-features=Vulkan", "--disable-quic"]
PATIENCE_MS = 1_500_000
# The records, the lanes and the first block. Software takes minutes for the rest.
FIRST_DIGESTS = 3
GOLDEN = Path(__file__).parent.parent / "crates/velatura-net/golden/small-33x33.txt"


def verdicts(page: Page, until: str, count: int | None = None) -> list[list[str]]:
    """The page's rows, of which the first `count` digests, or all, must match."""
    page.goto("parity.html")
    page.wait_for_selector(f"{until}, #summary[data-verdict=fail], [data-state=stopped]")
    rows = [row.split("\n") for row in page.locator("#verdicts li").all_inner_texts()]
    expected = [[name, "matches", digest] for name, digest in map(str.split, GOLDEN.read_text().splitlines())]
    assert rows[:-2][:count] == expected[:count], page.inner_text("body")
    print(f"{len(expected[:count])} digests match")
    return rows


def the_first_digests_match(page: Page) -> None:
    verdicts(page, f"#verdicts li:nth-child({FIRST_DIGESTS}):not([data-verdict=open])", FIRST_DIGESTS)


def the_digests_match(page: Page) -> None:
    verdicts(page, "#verdicts li:nth-last-child(3):not([data-verdict=open])")


def the_digests_and_the_frames_match(page: Page) -> None:
    frames = verdicts(page, "#summary[data-verdict=pass]")[-2:]
    print(*frames, sep="\n")
    assert page.get_attribute("#summary", "data-verdict") == "pass"


def an_unknown_case_stays_text(page: Page) -> None:
    page.goto("parity.html?case=<b>huge</b>")
    expect(page.locator("#summary")).to_contain_text("there is no such case: use small-33x33", timeout=PATIENCE_MS)


def without_webgpu_pages_say_so(page: Page) -> None:
    for change, title in [
        ("GPU.prototype.requestAdapter = async () => null", "This browser's WebGPU has no GPU to offer"),
        ("delete Navigator.prototype.gpu", "This browser has no WebGPU"),
    ]:
        page.add_init_script(change)
        for name in ["parity.html", "index.html"]:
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


def settle(page: Page) -> None:
    """Waits until the studio has taken in what it was given, and has nothing left to do."""
    quiet = 0
    while quiet < 8:
        page.evaluate("new Promise((next) => requestAnimationFrame(() => setTimeout(next, 50)))")
        quiet = 0 if page.evaluate("studio.is_busy()") else quiet + 1


def distance(first: Path, second: Path) -> float:
    """The mean difference in codes. Rounding to 8 bits would inflate the root mean square of a small one."""
    difference = ImageChops.difference(*(Image.open(path).convert("RGB") for path in [first, second]))
    return sum(ImageStat.Stat(difference).mean) / 3


def draw(source: Path) -> None:
    grey = Image.effect_mandelbrot((96, 64), (-2, -1, 1, 1), 20)
    Image.merge("RGB", [grey, Image.linear_gradient("L").resize(grey.size), ImageChops.invert(grey)]).save(source)


def start_studio(page: Page) -> None:
    # Software draws every repaint, so a small window is much quicker.
    page.set_viewport_size({"width": 640, "height": 400})
    # Playwright intercepts file dialogs only while one is listened for, and does not wait for that to take effect.
    # A dialog that opens sooner is cancelled by the headless browser, so this listens from the start.
    page.on("filechooser", lambda _: None)
    page.goto("index.html?size=96x64&paused")
    page.wait_for_selector("body[data-state]", state="attached")
    assert page.get_attribute("body", "data-state") == "ready", page.inner_text("#notice")


def pick_and_save(page: Page, source: Path, found: Path) -> None:
    # While software compiles shaders, a repaint can come too long after the key for the browser to show a dialog.
    settle(page)
    with page.expect_file_chooser() as chooser:
        page.keyboard.press("Control+o")
    chooser.value.set_files(source)
    settle(page)
    page.keyboard.press("Control+s")
    settle(page)
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    assert download.value.suggested_filename == "a picture-grade.png"
    download.value.save_as(found)


def swipe(page: Page) -> None:
    """Moves a finger over the picture. A browser logs an error if the page mishandles that."""
    browser = page.context.new_cdp_session(page)
    browser.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    for x, kind in [(100, "touchStart"), (130, "touchMove"), (160, "touchMove")]:
        browser.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": 200}]})
    browser.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def without_a_model_the_studio_saves_its_source(page: Page) -> None:
    with tempfile.TemporaryDirectory() as folder:
        source, found = Path(folder) / "a picture.png", Path(folder) / "found.png"
        draw(source)
        start_studio(page)
        page.evaluate("""() => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File(["words"], "broken.dll"));
            document.querySelector("canvas").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }""")
        pick_and_save(page, source, found)
        assert distance(found, source) == 0
        swipe(page)
        settle(page)


def the_studio_renders_a_picked_image(page: Page) -> None:
    with tempfile.TemporaryDirectory() as folder:
        source, expected, found = (Path(folder) / name for name in ["a picture.png", "expected.png", "found.png"])
        draw(source)
        command = [os.environ.get("VELATURA", "target/debug/velatura"), "render", str(source), "-o", str(expected)]
        subprocess.run([*command, "--model", "built-in", "--backend", "cpu", "--precision", "exact"], check=True)

        start_studio(page)
        pick_and_save(page, source, found)
        error, edit = distance(found, expected), distance(source, expected)
        print(f"the still lies {error:.2f} codes from the command's, whose edit is {edit:.2f}")
        assert error < edit / 4


MESSAGES = [without_webgpu_pages_say_so, an_unknown_case_stays_text, a_refused_shader_is_told]
QUICK = [*MESSAGES, without_a_model_the_studio_saves_its_source, the_first_digests_match]
FULL = [*QUICK[:-1], the_studio_renders_a_picked_image, the_digests_and_the_frames_match]
CHECKS = {"": QUICK, "--digests": [the_digests_match], "--full": FULL}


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


def main(folder: str, screenshots: str, option: str = "") -> None:
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Quiet, directory=folder))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    site = f"http://127.0.0.1:{server.server_port}/"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium") or "chromium", args=FLAGS)
        context = browser.new_context(base_url=site, viewport={"width": 1280, "height": 800})
        for check in CHECKS[option]:
            run(check, context.new_page(), site, Path(screenshots))


if __name__ == "__main__":
    main(*sys.argv[1:])
