"""The installer, and then its keys in a real mpv, which is driven through one end of a pair of sockets."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

from clips import pan, ycbcr
from conftest import Command
from test_plugin import read_y4m, write_y4m

INSTALLER = Path(__file__).parents[3] / "velatura-python/python/velatura/mpv/install.py"
FOLDER = Path("settings, of: mpv")
PATIENCE = 120
"""Seconds, on a busy machine."""


def installer(*arguments: str) -> subprocess.CompletedProcess[str]:
    environment = os.environ | {"MPV_HOME": str(FOLDER)}
    return subprocess.run([sys.executable, INSTALLER, *arguments], env=environment, capture_output=True, text=True)


def install() -> str:
    done = installer("install", "--library", os.environ["VELATURA_PLUGIN"])
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_installer_leaves_what_is_the_users() -> None:
    assert "name it with --library" in installer("install").stderr and not FOLDER.exists()
    FOLDER.mkdir()
    theirs = b"\xef\xbb\xbf# caf\xe9\r\nCTRL+N quit\r\nq stop"
    Path("dotfile").write_bytes(theirs)
    (FOLDER / "input.conf").symlink_to("../dotfile")
    assert "Ctrl+Shift+n is bound already" in install()
    once = Path("dotfile").read_bytes()
    assert once.startswith(b"\xef\xbb\xbfCtrl+n ") and once.endswith(theirs[3:]) and b"Ctrl+Shift" not in once
    (FOLDER / "velatura/preset.toml").write_text("style = 1")
    install()
    assert Path("dotfile").read_bytes() == once
    assert installer("remove").returncode == 0
    assert Path("dotfile").read_bytes() == theirs and (FOLDER / "input.conf").is_symlink()
    assert [(file.name, file.read_text()) for file in (FOLDER / "velatura").iterdir()] == [("preset.toml", "style = 1")]


class Player:
    def __init__(self, *arguments: str) -> None:
        ours, its = socket.socketpair()
        ours.settimeout(PATIENCE)
        options = [f"--config-dir={FOLDER}", f"--input-ipc-client=fd://{its.fileno()}", "--log-file=mpv.log"]
        options += [
            "--vo=image",
            "--vo-image-format=png",
            "--ao=null",
            "--pause",
            "--keep-open",
            "--msg-level=all=warn",
        ]
        self.process = subprocess.Popen(
            ["mpv", *options, *arguments], pass_fds=[its.fileno()], stdin=subprocess.DEVNULL
        )
        its.close()
        self.line = ours.makefile("rw")
        ours.close()

    def ask(self, *command: object) -> Any:
        print(json.dumps({"command": command}), file=self.line, flush=True)
        while "event" in (answer := json.loads(self.line.readline())):
            pass
        return answer.get("data")

    def wait_for(self, what: str, holds: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not holds():
            assert time.monotonic() < deadline, f"waited in vain for {what}"
            time.sleep(0.05)

    def shows(self, what: str, picture: bytes) -> None:
        self.wait_for(what, lambda: self.picture() == picture)

    def picture(self) -> bytes | None:
        """The frame on the screen, as mpv converts it."""
        shot = Path("shot.png")
        shot.unlink(missing_ok=True)
        self.ask("screenshot-to-file", str(shot), "video")
        return shot.read_bytes() if shot.exists() else None

    def close(self) -> None:
        self.line.close()
        try:
            assert self.process.wait(PATIENCE) == 0
        finally:
            self.process.kill()


@pytest.fixture
def start() -> Iterator[Callable[..., Player]]:
    players: list[Player] = []

    def start(*arguments: str) -> Player:
        players.append(Player(*arguments))
        return players[-1]

    yield start
    for player in players:
        player.close()


def film(frames: list[bytes], name: str, size: str = "32x24") -> str:
    """A file at 25 frames a second, in which mpv can seek straight to any frame."""
    options = f"-v error -f rawvideo -pix_fmt yuv420p -s {size} -i - -c:v ffv1 -g 1".split()
    subprocess.run(["ffmpeg", *options, name], input=b"".join(frames), check=True)
    return name


def pictures(start: Callable[..., Player], frames: list[bytes], size: str = "32x24") -> list[bytes]:
    """How mpv shows each of these frames, with no filter."""
    player, shown = start(film(frames, f"{size}.mkv", size)), []
    for number in range(len(frames)):
        player.wait_for("a frame", lambda n=number: player.ask("get_property", "estimated-frame-number") == n)
        player.wait_for("its picture", lambda: player.picture() not in [None, *shown])
        shown.append(player.picture())
        player.ask("frame-step")
    return shown


def split(left: bytes, right: bytes) -> bytes:
    """Of two frames of 32x24 in 4:2:0."""
    luma = [(left, right)[index % 32 >= 16][index] for index in range(32 * 24)]
    return bytes(luma + [(left, right)[index % 16 >= 8][index] for index in range(32 * 24, len(left))])


def test_play_seek_switch_and_compare(start: Callable[..., Player], command: Command) -> None:
    write_y4m(ycbcr(pan(4)), "in.y4m")
    look = {"style": 1, "structure": 2}
    command("in.y4m", "whole.y4m", **look)
    command("in.y4m", "alone.y4m", motion="none", **look, **{"from": 2 / 24, "to": 3 / 24})
    source, whole, [alone] = map(read_y4m, ("in.y4m", "whole.y4m", "alone.y4m"))
    expected = [source[0], whole[0], whole[3], alone, source[2], split(source[2], whole[2]), whole[2]]
    first_plain, first, last, sought, sought_plain, halves, switched = pictures(start, expected)

    install()
    model = FOLDER / "velatura/model"
    subprocess.run([os.environ["VELATURA"], "model", "export", "built-in-1", "-o", model], check=True)
    settings = "model = 'model'\nbackend = 'cpu'\nprecision = 'fast'\nstyle = 1\nstructure = 2\n"
    (FOLDER / "velatura/preset.toml").write_text(settings)
    player = start(film(source, "in.mkv"), "--framedrop=no")
    player.shows("the source", first_plain)
    player.ask("keypress", "Ctrl+n")
    player.shows("the first frame, rendered", first)

    # From here on, loading the model would fail. Only its files' lengths and times are as they were.
    manifest = model / "manifest.json"
    before = manifest.stat()
    manifest.write_bytes(bytes(before.st_size))
    os.utime(manifest, ns=(before.st_atime_ns, before.st_mtime_ns))

    player.ask("set_property", "pause", False)
    player.shows("the last frame, with the history of all", last)
    player.wait_for("the end", lambda: player.ask("get_property", "pause"))
    player.ask("seek", 2 / 25, "absolute+exact")
    player.shows("a frame after a seek", sought)
    # When its filters change, mpv starts half a second earlier, so these have history.
    player.ask("keypress", "Ctrl+N")
    player.shows("the split view", halves)
    player.ask("keypress", "Ctrl+n")
    player.shows("all of it rendered again", switched)
    player.ask("keypress", "Ctrl+n")
    player.shows("the source again", sought_plain)

    # A model that has changed is read again. This one is broken, and the film goes on without it.
    os.utime(manifest)
    player.ask("keypress", "Ctrl+n")
    player.wait_for("the error", lambda: "velatura.Render: " in Path("mpv.log").read_text())
    player.shows("the source after an error", sought_plain)


def test_an_enlarged_film_from_the_start(start: Callable[..., Player], command: Command) -> None:
    write_y4m(ycbcr(pan(1)), "in.y4m")
    command("in.y4m", "out.y4m", upscale=2)
    [expected] = pictures(start, read_y4m("out.y4m"), "64x48")
    install()
    (FOLDER / "velatura/preset.toml").write_text(
        "model = 'built-in-1'\nbackend = 'cpu'\nprecision = 'fast'\nupscale = 2\n"
    )
    (FOLDER / "mpv.conf").write_text("vf-append=@velatura:vapoursynth=~~/velatura/velatura.vpy:concurrent-frames=2\n")
    player = start(film(read_y4m("in.y4m"), "in.mkv"))
    player.shows("the enlarged frame", expected)
    player.ask("keypress", "Ctrl+N")
    player.wait_for("the split view", lambda: player.picture() not in (None, expected))
    assert [player.ask("get_property", f"video-out-params/{side}") for side in ("dw", "dh")] == [64, 48]
