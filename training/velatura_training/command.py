"""Runs pictures through `velatura render`."""

import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from . import pictures
from .files import InputError

# The `pan` of a sequence in which nothing moves.
STILL = "0,0"


@dataclass(frozen=True)
class Command:
    """The `velatura` program, and the model that it is to use."""

    program: str
    model: str

    def run(self, *arguments: object) -> None:
        """Runs a subcommand."""
        try:
            done = subprocess.run([self.program, *map(str, arguments), "--model", self.model], capture_output=True)
        except OSError as error:
            raise InputError(f"cannot run {self.program}: {error}; give its path with --velatura") from error
        if done.returncode:
            raise InputError(f"{self.program} failed: {done.stderr.decode(errors='replace').strip()}")

    def render(self, frames: Tensor, tone: float, structure: float, *flags: str, pan: str = "") -> Tensor:
        """Renders each picture alone, or with `pan` as a sequence whose motion is that `x,y` everywhere."""
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            _write(frames, folder / "in")
            if pan == STILL:
                motion = ["--motion", "still"]
            elif pan:
                _write(torch.ones_like(frames), folder / "motion")
                motion = ["--motion", str(folder / "motion"), "--motion-scale", pan]
            else:
                motion = ["--motion", "none"]
            controls = ["--tone", tone, "--structure", structure, *flags]
            self.run("render", folder / "in", "-o", folder / "out", *controls, *motion)
            return torch.stack([pictures.to_tensor(pictures.read(path)) for path in pictures.listing(folder / "out")])

    def render_video(self, source: Path, result: Path, tone: float, structure: float, *flags: str) -> None:
        """Renders a video file, and encodes the result without loss."""
        self.run("render", source, "-o", result, "--lossless", "--tone", tone, "--structure", structure, *flags)


def _write(frames: Tensor, folder: Path) -> None:
    folder.mkdir()
    for number, picture in enumerate(frames):
        pictures.to_image(picture).save(folder / f"frame_{number:05}.png", compress_level=1)
