"""Makes the package for ComfyUI's registry: the nodes, their wheels, and the files that describe and install them."""

import argparse
import json
import re
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PLATFORMS = {
    r"linux\w*_x86_64$": ("linux", "x86_64"),
    r"linux\w*_aarch64$": ("linux", "aarch64"),
    r"win_amd64$": ("win32", "AMD64"),
    r"macosx\w*_arm64$": ("darwin", "arm64"),
}
"""From the end of a wheel's name to `sys_platform` and `platform_machine`."""


def requirement(wheel: Path) -> str:
    """By its path, so that pip never looks for the name on an index."""
    for pattern, (system, machine) in PLATFORMS.items():
        if re.search(pattern, wheel.stem):
            return f"./wheels/{wheel.name} ; sys_platform == '{system}' and platform_machine == '{machine}'\n"
    sys.exit(f"error: {wheel.name} is for an unknown platform: add it to PLATFORMS")


def description(version: str, publisher: str, repository: str) -> str:
    return f"""\
[project]
name = "velatura"
version = "{version}"
description = "Restores, sharpens and enlarges pictures and video with a neural rendering network"
license = {{ text = "MIT OR Apache-2.0" }}
requires-python = ">=3.10"

[project.urls]
Repository = {json.dumps(repository)}

[tool.comfy]
PublisherId = {json.dumps(publisher)}
DisplayName = "Velatura"
includes = ["wheels"]
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheels", nargs="+", type=Path, help="one for each platform")
    parser.add_argument("--publisher", required=True, help="the publisher's name in the registry")
    parser.add_argument("--repository", required=True, help="the address of the source")
    parser.add_argument("-o", "--output", type=Path, default=Path(), help="the folder for the ZIP file")
    arguments = parser.parse_args()
    wheels: list[Path] = arguments.wheels
    versions = {match[1] if (match := re.match(r"velatura-(\d+\.\d+\.\d+)-", wheel.name)) else "" for wheel in wheels}
    if len(versions) > 1 or not all(versions) or not all(wheel.is_file() for wheel in wheels):
        sys.exit("error: give wheels of velatura that exist, and have one version of three numbers")
    [version] = versions
    requirements = "".join(map(requirement, wheels))

    package = arguments.output / f"velatura-comfyui-{version}.zip"
    unfinished = package.with_suffix(".partial")
    with zipfile.ZipFile(unfinished, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in [*sorted(ROOT.glob("comfyui/velatura_nodes/*.py")), *sorted(ROOT.glob("LICENSE-*"))]:
            archive.write(path, f"velatura_nodes/{path.name}")
        for wheel in wheels:
            archive.write(wheel, f"velatura_nodes/wheels/{wheel.name}", zipfile.ZIP_STORED)
        archive.write(ROOT / "docs/comfyui.md", "velatura_nodes/README.md")
        archive.writestr("velatura_nodes/requirements.txt", requirements)
        archive.writestr(
            "velatura_nodes/pyproject.toml", description(version, arguments.publisher, arguments.repository)
        )
    print(unfinished.replace(package))


if __name__ == "__main__":
    main()
