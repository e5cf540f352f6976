"""`.ci/players` runs these. VELATURA names the command, and VELATURA_PLUGIN the plug-in's library."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

from clips import QUICK

Command = Callable[..., None]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def command() -> Command:
    """Runs `velatura render`, with keywords as flags."""

    def render(source: str, output: str, **settings: object) -> None:
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in (QUICK | settings).items()]
        subprocess.run([os.environ["VELATURA"], "render", source, "-o", output, "--overwrite", *flags], check=True)

    return render
