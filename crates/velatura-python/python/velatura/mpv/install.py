"""Puts Velatura's script, its plug-in and two keys into mpv's folder of settings, or takes them out again."""

# The release archive has this file outside the package, so it needs only the standard library.

import argparse
import codecs
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
SCRIPT = "velatura.vpy"
LIBRARY = {"win32": "velatura_vapoursynth.dll", "darwin": "libvelatura_vapoursynth.dylib"}.get(
    sys.platform, "libvelatura_vapoursynth.so"
)
LIBRARY_PLACES = ("../../vapoursynth/plugins", "../../../lib/vapoursynth")
"""From this file's folder: in the wheel, and in the release archive."""

FILTER = f"vapoursynth=~~/velatura/{SCRIPT}:concurrent-frames=2"
BINDINGS = {
    "Ctrl+n": f"no-osd vf remove @velatura-split; vf toggle @velatura:{FILTER}",
    "Ctrl+Shift+n": f"no-osd vf remove @velatura; vf toggle @velatura-split:{FILTER}:user-data=split",
}
MARK = "# Velatura's installer replaces this line"
"""Ends each line that is ours, so that no other is ever touched."""
PRESET = """\
# Velatura's settings in mpv, which are read again at each seek. `velatura render --save-preset` writes such a file.
# upscale = 2         # enlarge the picture ahead of the network
# scale = 0.5         # about a quarter of the work, if playing stutters
# structure = 0.5     # restore, and add no texture
"""


class Refusal(Exception):
    """Its text names the cause and the cure."""


def mpv_folder() -> Path:
    """Where mpv looks for the user's settings."""
    if home := os.environ.get("MPV_HOME"):
        return Path(home)
    if sys.platform == "win32":
        return Path(os.environ.get("APPDATA") or Path.home() / "AppData/Roaming") / "mpv"
    usual, old = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "mpv", Path.home() / ".mpv"
    return old if old.is_dir() and not usual.is_dir() else usual


def find_library(named: Path | None) -> Path:
    if named is not None:
        if not named.is_file():
            raise Refusal(f"{named} is no file: name {LIBRARY}")
        return named
    for place in LIBRARY_PLACES:
        if (library := HERE / place / LIBRARY).is_file():
            return library
    raise Refusal(
        f"{LIBRARY} was not found: use a release's wheel or archive, or build it with "
        "`cargo build --release -p velatura-vapoursynth --features wgpu`, and name it with --library"
    )


def replace(path: Path, content: bytes) -> None:
    """Writes under another name and renames, so a running mpv keeps its old file. A link stays a link."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        new = Path(scratch) / path.name
        new.write_bytes(content)
        if path.exists():
            shutil.copymode(path, new)
        new.replace(path)


def bind(path: Path, bindings: dict[str, str]) -> list[str]:
    """Makes these our lines of an input.conf, but for the keys that the user has bound, which it returns."""
    before = path.read_bytes() if path.exists() else b""
    if before.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise Refusal(f"{path} is in UTF-16, which mpv cannot read: save it as UTF-8")
    mark = codecs.BOM_UTF8 if before.startswith(codecs.BOM_UTF8) else b""
    lines = before.removeprefix(mark).splitlines(keepends=True)
    theirs = [line for line in lines if not line.rstrip().endswith(MARK.encode())]
    bound = {plain_key(line.split()[0].decode(errors="replace")) for line in theirs if line.split()}
    taken = [key for key in bindings if plain_key(key) in bound]
    end = "\r\n" if b"\r\n" in before else "\n"
    ours = "".join(f"{key} {command}  {MARK}{end}" for key, command in bindings.items() if key not in taken)
    # Of two bindings the later one counts, so ours go first.
    after = mark + ours.encode() + b"".join(theirs)
    if after != before:
        replace(path, after)
    return taken


def plain_key(key: str) -> str:
    """One spelling for a key with modifiers: these may have any case and order, and Shift makes a capital."""
    *modifiers, last = re.split(r"\+(?=.)", key)
    held = {modifier.lower() for modifier in modifiers}
    if "shift" in held and len(last) == 1:
        held.remove("shift")
        last = last.upper()
    return "+".join([*sorted(held), last])


def install(folder: Path, library: Path) -> None:
    own = folder / "velatura"
    replace(own / LIBRARY, library.read_bytes())
    replace(own / SCRIPT, (HERE / SCRIPT).read_bytes())
    if not (own / "preset.toml").exists():
        replace(own / "preset.toml", PRESET.encode())
    taken = bind(folder / "input.conf", BINDINGS)
    print(f"installed in {folder}; the settings are in {own / 'preset.toml'}")
    for (key, command), purpose in zip(BINDINGS.items(), ("switches it on and off", "compares"), strict=True):
        if key in taken:
            print(f"{key} is bound already. For the key that {purpose}, add to input.conf:\n  KEY {command}")
        else:
            print(f"{key} {purpose}")
    print("mpv must have been built with VapourSynth: `mpv --vf=help` then lists it")


def remove(folder: Path) -> None:
    own = folder / "velatura"
    bind(folder / "input.conf", {})
    if not (own / SCRIPT).exists() and not (own / LIBRARY).exists():
        print(f"it is not installed in {folder}")
        return
    (own / SCRIPT).unlink(missing_ok=True)
    (own / LIBRARY).unlink(missing_ok=True)
    print(f"removed from {folder}; the settings stay in {own}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=("install", "remove"))
    parser.add_argument("--config-dir", type=Path, metavar="DIR", help="the folder of mpv.conf, if it is not the usual")
    parser.add_argument("--library", type=Path, metavar="FILE", help=f"{LIBRARY}, if it was built from source")
    arguments = parser.parse_args()
    try:
        folder = arguments.config_dir or mpv_folder()
        if arguments.action == "install":
            install(folder, find_library(arguments.library))
        else:
            remove(folder)
    except (Refusal, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
