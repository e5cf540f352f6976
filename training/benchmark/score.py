"""Scores `velatura reconstruct` on the frames that frames.py rendered.

python score.py VELATURA FOLDER [SCENE ...] [--flags='...'] [--pictures FOLDER] [--keep FOLDER]

It needs OpenEXR, numpy and pillow.

Figures are PSNR in dB as displayed: after clipping to 0..1 and the sRGB curve. The rival is Blender's Denoise of the
same samples, but for upscaling. There it is a bicubic enlargement of our own result at the frames' size, from the plain
frames or from the jittered ones, whichever scores better. The still is frame 1 alone, without cameras.json.

A reference's own noise adds to both sides' errors, and so draws each difference toward 0. That noise is estimated from
the spread of the reference's independent parts, and `net` is the difference once it is taken off both errors.

Flicker is the RMS of (result 16 - result 15) - (reference 16 - reference 15), as displayed, in levels of 255.
Brightness is frame 16's mean in linear light against the reference's. The mean leaves out `tuning`.
"""

import argparse
import math
import shlex
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
from pictures import Picture, display, doubled, mean_square, psnr, read, write_sheet

REPORTED = ["still_life", "interior", "garden"]
HEADINGS = {
    "PSNR, dB": ("ours", "rival", "difference", "net", "reference"),
    "bicubic, dB": ("of plain", "of jitter"),
    "flicker, levels": ("ours", "rival", "difference", "reference"),
    "brightness, %": ("ours", "rival"),
}

# Each line's figures, under its heading and its name.
Table = dict[tuple[str, str], tuple[float, ...]]


def frame(folder: Path, number: int) -> Path:
    """Where a frame lies."""
    return folder / f"frame_{number:04}.exr"


@dataclass(frozen=True)
class Reference:
    """A displayed reference, and how far from it each part's absence would move it."""

    linear: Picture
    shown: Picture
    spread: Picture

    @staticmethod
    def load(folder: Path, number: int) -> "Reference":
        """Averages a frame's parts."""
        paths = [frame(part, number) for part in sorted(folder.glob("part-*")) if frame(part, 16).exists()]
        if len(paths) < 2:
            raise SystemExit(f"error: {folder} has {len(paths)} finished parts, and needs 2; run frames.py")
        parts = np.stack([read(path) for path in paths])
        linear = parts.mean(axis=0)
        # The jackknife, scaled so that its mean square is the variance of the displayed mean.
        others = display((parts.sum(axis=0) - parts) / (len(parts) - 1))
        return Reference(linear, display(linear), (others - others.mean(axis=0)) * math.sqrt(len(parts) - 1))

    def error(self, shown: Picture) -> float:
        """A displayed picture's mean square error."""
        return mean_square(shown - self.shown)

    def compare(self, ours: Picture, rival: Picture) -> tuple[float, ...]:
        """A line of PSNR."""
        our_error, rival_error, noise = self.error(ours), self.error(rival), mean_square(self.spread)
        net = psnr(our_error - noise) - psnr(rival_error - noise)
        return psnr(our_error), psnr(rival_error), psnr(our_error) - psnr(rival_error), net, psnr(noise)


def reconstruct(command: list[str], source: Path, output: Path, *flags: str) -> None:
    """Runs the command on a folder of frames, unless its results exist."""
    if output.exists():
        return
    staged = output.with_name(f".{output.name}")
    staged.mkdir(parents=True, exist_ok=True)
    line = [*command, str(source), "-o", str(staged / "frame_####.exr"), "--float", "--overwrite", *flags]
    done = subprocess.run(line, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"error: {shlex.join(line)} failed:\n{done.stderr}")
    staged.replace(output)


def reconstruct_all(command: list[str], scene: Path, results: Path) -> None:
    """The five runs that a scene's figures need."""
    for take in ("plain-4", "plain-1", "jitter-4"):
        reconstruct(command, scene / take, results / take)
    reconstruct(command, scene / "jitter-4", results / "upscaled", "--upscale", "2")
    with tempfile.TemporaryDirectory() as alone:
        shutil.copy(frame(scene / "plain-4", 1), alone)
        reconstruct(command, Path(alone), results / "still")


def levels(difference: Picture) -> float:
    """The RMS, in levels of 255."""
    return 255 * math.sqrt(mean_square(difference))


def score(scene: Path, results: Path, sheet: Path | None) -> Table:
    """Measures one scene's results."""
    first, previous, last = (Reference.load(scene / "reference", number) for number in (1, 15, 16))
    large = Reference.load(scene / "reference-2x", 16)
    table: Table = {}
    panels = []

    def compare(name: str, reference: Reference, ours: Picture, rival: Picture) -> None:
        table["PSNR, dB", name] = reference.compare(ours, rival)
        panels.append({f"{name}: ours": ours, "rival": rival, "reference": reference.shown})

    def shown(folder: Path, number: int) -> Picture:
        return display(read(frame(folder, number)))

    for samples, name in ((4, "4 samples"), (1, "1 sample")):
        sides = (results / f"plain-{samples}", scene / f"denoise-{samples}")
        compare(f"frame 16, {name}", last, *(shown(side, 16) for side in sides))
        change = last.shown - previous.shown
        our_flicker, rival_flicker = (levels(shown(side, 16) - shown(side, 15) - change) for side in sides)
        noise = levels(last.spread - previous.spread)
        table["flicker, levels", name] = our_flicker, rival_flicker, our_flicker - rival_flicker, noise
        gains = (read(frame(side, 16)).mean() / last.linear.mean() for side in sides)
        table["brightness, %", name] = tuple(100 * (gain - 1) for gain in gains)

    denoised = shown(scene / "denoise-4", 1)
    compare("a still, 4 samples", first, shown(results / "still", 1), denoised)

    bicubics = [doubled(shown(results / take, 16)) for take in ("plain-4", "jitter-4")]
    compare("--upscale 2 with jitter", large, shown(results / "upscaled", 16), min(bicubics, key=large.error))
    table["bicubic, dB", "frame 16, 4 samples"] = tuple(psnr(large.error(bicubic)) for bicubic in bicubics)

    compare("frame 1 of 16, 4 samples", first, shown(results / "plain-4", 1), denoised)
    if sheet:
        write_sheet(sheet, panels)
    return table


def report(title: str, table: Table) -> None:
    """Prints one scene's figures, or the mean's."""
    print(title)
    for heading, columns in HEADINGS.items():
        print(f"  {heading:28}" + "".join(f"{column:>12}" for column in columns))
        for (group, name), figures in table.items():
            if group == heading:
                signs = ("+" if column in ("difference", "net") or "%" in heading else "" for column in columns)
                print(f"    {name:26}" + "".join(f"{x:{sign}12.2f}" for x, sign in zip(figures, signs, strict=True)))
    print(flush=True)


def main() -> None:
    """Scores each scene, then their mean."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("velatura", help="the command")
    parser.add_argument("folder", type=Path, help="as given to frames.py")
    parser.add_argument("scenes", nargs="*", default=REPORTED, help=f"[default: {' '.join(REPORTED)}]")
    parser.add_argument("--flags", type=shlex.split, default=[], help="more flags for every run of the command")
    parser.add_argument("--pictures", type=Path, help="write each scene's results side by side into this folder")
    parser.add_argument("--keep", type=Path, help="keep results here, and reuse them: one folder a build and flags")
    args = parser.parse_args()
    command = [args.velatura, "reconstruct", *args.flags]
    tables = {}
    for name in args.scenes:
        with tempfile.TemporaryDirectory() as scratch:
            results = (args.keep or Path(scratch)) / name
            reconstruct_all(command, args.folder / name, results)
            tables[name] = score(args.folder / name, results, args.pictures and args.pictures / f"{name}.png")
        report(name, tables[name])
    names = [name for name in tables if name != "tuning"]
    if len(names) > 1:
        lines = {key: zip(*(tables[name][key] for name in names), strict=True) for key in tables[names[0]]}
        report(f"mean of {', '.join(names)}", {key: tuple(map(fmean, columns)) for key, columns in lines.items()})


if __name__ == "__main__":
    main()
