"""The tests run against the installed wheel. VELATURA names the command that they compare it with."""

import os
import subprocess

import numpy as np
import pytest

os.environ["VELATURA_MODEL"] = "built-in-1"
COMMAND = os.environ.get("VELATURA", "velatura")


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs `velatura render` in an empty working folder."""
    monkeypatch.chdir(tmp_path)
    return lambda arguments: subprocess.run([COMMAND, "render", *arguments.split()], check=True, capture_output=True)


@pytest.fixture
def picture():
    """Makes blobs with grain, so that both the network and the search for motion have something to work on."""

    def make(height=24, width=40, channels=3, seed=1):
        random = np.random.default_rng(seed)
        blobs = random.integers(20, 220, (height // 4 + 1, width // 4 + 1, channels)).repeat(4, 0).repeat(4, 1)
        return (blobs[:height, :width] + random.integers(0, 6, (height, width, channels))).astype(np.uint8)

    return make
