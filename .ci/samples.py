"""At intensity 0, every image comes back with the same upright pixels, as other decoders see them.

Usage: samples.py VELATURA SCRATCH [FOLDER]...
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import OpenEXR
import png
import tifffile
from numpy.typing import NDArray
from PIL import Image, ImageOps

# JPEG leaves the rounding of its transform and of chroma to the decoder: the most, and the mean, in 8-bit steps.
LOSSY_MAX, LOSSY_MEAN = 6, 0.3
KEPT_CHUNKS = (b"gAMA", b"cHRM", b"pHYs", b"tEXt")
EXTENSIONS = {".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".exr"}


def add_variants(folder: Path) -> None:
    """Write the kinds of JPEG, WebP and TIFF that other programs save."""
    fractal = Image.effect_mandelbrot((67, 45), (-2, -1, 1, 1), 40)
    ramps = [Image.linear_gradient("L").rotate(turn).resize(fractal.size) for turn in (0, 90)]
    colour = Image.merge("RGB", [fractal, *ramps])
    exif = Image.Exif()
    exif.update({0x010F: "Maker", 0x0112: 8})
    exif.get_ifd(0x8769)[0x9003] = "2024:01:02 03:04:05"
    for mode in ("L", "RGB", "CMYK"):
        colour.convert(mode).save(folder / f"{mode}.jpg", progressive=True, quality=95, exif=exif)
    for mode in ("1", "L", "LA", "P", "RGB", "RGBA", "CMYK"):
        for compression in ("raw", "tiff_lzw", "packbits", "tiff_adobe_deflate"):
            colour.convert(mode).save(folder / f"{mode}-{compression}.tif", compression=compression)
    colour.save(folder / "turned.tif", exif=exif)
    colour.save(folder / "jpeg.tif", compression="jpeg")
    colour.convert("1").save(folder / "fax.tif", compression="group4")
    Image.merge("RGBA", [fractal, *ramps, ramps[1]]).save(folder / "alpha.webp", lossless=True, exact=True, exif=exif)
    colour.save(folder / "lossy.webp")
    deep = np.asarray(colour).astype(np.uint16) * 251
    tifffile.imwrite(folder / "deep-tiled.tif", deep, photometric="rgb", tile=(16, 16), byteorder=">")
    tifffile.imwrite(folder / "deep-planar.tif", deep.transpose(2, 0, 1), photometric="rgb", planarconfig="separate")
    tifffile.imwrite(folder / "deep-big.tif", deep, photometric="rgb", bigtiff=True, compression="zlib")


def as_rgba(samples: NDArray[Any], white: int) -> NDArray[np.float64]:
    """RGBA from 0 to 255, from one to four channels."""
    scaled = np.atleast_3d(samples) * 255.0 / white
    channels = scaled.shape[2]
    alpha = scaled[..., -1:] if channels % 2 == 0 else np.full_like(scaled[..., :1], 255)
    return np.concatenate([scaled[..., [0, 1, 2] if channels > 2 else [0, 0, 0]], alpha], axis=2)


def decode(path: Path) -> tuple[NDArray[np.float64], bool, bool]:
    """Upright RGBA, whether it has 16 bits, and whether it was lossy."""
    if path.suffix == ".tif":
        with tifffile.TiffFile(path) as file:
            if (series := file.series[0]).dtype == np.uint16:
                samples = np.moveaxis(series.asarray(), 0, -1) if series.axes == "SYX" else series.asarray()
                return as_rgba(samples, 65535), True, False
    with Image.open(path) as image:
        if image.format == "PNG" and image.getexif().get(0x0112, 1) == 1:
            reader = png.Reader(bytes=path.read_bytes())
            reader.preamble()
            reader.sbit = None
            width, height, rows, info = reader.asDirect()
            samples = np.array([list(row) for row in rows]).reshape(height, width, -1)
            return as_rgba(samples, 2 ** info["bitdepth"] - 1), info["bitdepth"] == 16, False
        lossy = image.format == "JPEG" or image.info.get("compression") == "jpeg" or path.name == "lossy.webp"
        return as_rgba(np.asarray(ImageOps.exif_transpose(image).convert("RGBA")), 255), False, lossy


def check_picture(source: Path, output: Path) -> None:
    (before, deep, lossy), (after, still_deep, _) = decode(source), decode(output)
    assert (before.shape, deep) == (after.shape, still_deep), "the size or the depth changed"
    error = np.abs(before - after)
    most, mean = (LOSSY_MAX, LOSSY_MEAN) if lossy else (1e-9, 1e-9)
    assert error.max() <= most and error.mean() <= mean, f"pixels differ by {error.max()}, on average {error.mean()}"
    if deep and output.suffix == ".tif":
        return  # Pillow cannot open all of these.
    with Image.open(source) as old, Image.open(output) as new:
        assert old.info.get("icc_profile") == new.info.get("icc_profile"), "the profile changed"
        assert old.getexif().get(0x010F) == new.getexif().get(0x010F), "the camera's make changed"
        assert old.getexif().get_ifd(0x8769).get(0x9003) == new.getexif().get_ifd(0x8769).get(0x9003), (
            "the date changed"
        )
        if old.format == new.format == "PNG":
            chunks = [png.Reader(bytes=path.read_bytes()).chunks() for path in (source, output)]
            old_chunks, new_chunks = ({chunk for chunk in each if chunk[0] in KEPT_CHUNKS} for each in chunks)
            assert old_chunks == new_chunks, "colour or text chunks changed"


def exr_contents(path: Path) -> list[dict[str, object]]:
    """Each part's attributes, and the bits of its channels."""
    parts = OpenEXR.File(str(path), separate_channels=True).parts
    storage = {"channels", "compression", "chunkCount", "lineOrder", "preview"}
    return [
        {name: str(value) for name, value in part.header.items() if name not in storage}
        | {f"channel {name}": channel.pixels.tobytes() for name, channel in part.channels.items()}
        for part in parts
    ]


def check(result: dict[str, Any]) -> None:
    source = Path(result["input"])
    if source.suffix != ".exr":
        assert result["status"] == "done", result["error"]
        check_picture(source, Path(result["output"]))
    elif result["status"] == "done":
        for old, new in zip(exr_contents(source), exr_contents(Path(result["output"])), strict=True):
            changed = [name for name in old if old[name] != new.get(name)]
            assert not changed, f"{changed} changed"
    else:
        assert "channel RY" in exr_contents(source)[0] and "luminance/chroma" in result["error"], result["error"]
        print(f"refused by name: {source.name}: {result['error']}")


def main(velatura: str, folders: list[Path]) -> int:
    add_variants(folders[0])
    files = sorted(path for folder in folders for path in folder.rglob("*") if path.suffix.lower() in EXTENSIONS)
    checked, failed = 0, 0
    for extension in ("png", "tif", "exr"):
        sources = [str(path) for path in files if (path.suffix == ".exr") == (extension == "exr")]
        if not sources:
            continue
        with tempfile.TemporaryDirectory() as scratch:
            command = [velatura, "render", *sources, "-o", scratch, "--format", extension, "--intensity=0", "--json"]
            results = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)["files"]
            assert len(results) == len(sources), "the command stopped early"
            for result in results:
                checked += 1
                try:
                    check(result)
                except AssertionError as error:
                    failed += 1
                    print(f"FAILED {result['input']} as {extension}: {error}")
    print(f"{len(files)} files, {checked} renders, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], [Path(folder) for folder in sys.argv[2:]]))
