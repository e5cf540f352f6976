"""What generated pictures are painted with: colours, textures, outlines, and a canvas that anti-aliases."""

import colorsys
import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

Colour = tuple[int, int, int]
Point = tuple[float, float]

# Shapes are drawn this many times too large, which gives 16 samples a pixel.
SUPERSAMPLING = 4


@dataclass(frozen=True)
class Materials:
    """One picture's random numbers, and the photographs and fonts that it may use."""

    chance: random.Random
    photographs: Sequence[Image.Image]
    fonts: Sequence[Path]

    def length(self, shortest: float, longest: float) -> float:
        """A length for which every octave is as likely as any other."""
        return math.exp(self.chance.uniform(math.log(shortest), math.log(longest)))

    def place(self, size: int) -> Point:
        """A point in a square picture."""
        return self.chance.uniform(0, size), self.chance.uniform(0, size)

    def natural_colour(self) -> Colour:
        """The colour of some pixel of some photograph."""
        photograph = self.chance.choice(self.photographs)
        x, y = self.chance.randrange(photograph.width), self.chance.randrange(photograph.height)
        return colour_at(photograph.crop((x, y, x + 1, y + 1)).convert("RGB"), 0, 0)

    def vivid_colour(self) -> Colour:
        """A colour that a designer might choose, from pastel to fully saturated."""
        saturation = min(1, self.chance.uniform(0.2, 1.15))
        value = min(1, self.chance.uniform(0.45, 1.15))
        red, green, blue = colorsys.hsv_to_rgb(self.chance.random(), saturation, value)
        return round(255 * red), round(255 * green), round(255 * blue)

    def any_colour(self) -> Colour:
        """A natural colour or a vivid one."""
        return self.natural_colour() if self.chance.random() < 0.5 else self.vivid_colour()

    def paper(self) -> Colour:
        """A background: mostly white or pale, and sometimes dark or coloured."""
        plain = self.chance.choice([(255, 255, 255), (244, 244, 244), (18, 18, 22)])
        return mix(plain, self.vivid_colour(), self.chance.choice([0, 0, 0.08, 0.2, 1]))

    def ink(self, paper: Colour) -> Colour:
        """A colour that can be read on `paper`."""
        opposite = (0, 0, 0) if luma(paper) > 128 else (255, 255, 255)
        if self.chance.random() < 0.6:
            return mix(opposite, paper, self.chance.choice([0, 0.1, 0.2, 0.4]))
        colour = self.vivid_colour()
        while abs(luma(colour) - luma(paper)) < 60:
            colour = mix(colour, opposite, 0.25)
        return colour

    def texture(self, side: int) -> Image.Image:
        """A square from a photograph, reduced where there is room. Of a few places, it takes the most detailed."""
        photograph = self.chance.choice(self.photographs)
        span = min(round(side * self.chance.uniform(1.2, 2.2)), *photograph.size)
        corners = [
            (self.chance.randint(0, photograph.width - span), self.chance.randint(0, photograph.height - span))
            for _ in range(3)
        ]

        def detail(corner: tuple[int, int]) -> float:
            x, y = corner[0] + span // 2, corner[1] + span // 2
            middle = np.asarray(photograph.crop((x - 32, y - 32, x + 32, y + 32)).convert("L"), np.float32)
            return float(np.abs(np.diff(middle)).mean())

        x, y = max(corners, key=detail)
        square = photograph.resize((side, side), Image.Resampling.BICUBIC, (x, y, x + span, y + span))
        return square.convert("RGB").transpose(self.chance.choice(list(Image.Transpose)))

    def gradient(self, size: tuple[int, int], first: Colour, last: Colour) -> Image.Image:
        """A smooth blend of two colours: straight, radial or rolling. It is rounded to 8 bits only once."""
        x = np.linspace(0, 1, size[0], dtype=np.float32)[None, :]
        y = np.linspace(0, 1, size[1], dtype=np.float32)[:, None]
        a, b = self.chance.random(), self.chance.random()
        match self.chance.randrange(4):
            case 0:
                share = y + 0 * x
            case 1:
                share = a * x + (1 - a) * y
            case 2:
                share = 1 - np.exp(-3 * ((x - a) ** 2 + (y - b) ** 2))
            case _:
                share = 0.5 + 0.25 * (np.sin(6 * a * x + 9 * b) + np.sin(6 * b * y + 9 * a))
        planes = [
            (start + 0.5 + (end - start) * share).astype(np.uint8) for start, end in zip(first, last, strict=True)
        ]
        return Image.merge("RGB", [Image.fromarray(plane) for plane in planes])

    def blob(self, centre: Point, radius: float, roughness: float) -> list[Point]:
        """A smooth closed outline, which is a circle at a roughness of 0."""
        angles = np.linspace(0, math.tau, min(120, 12 + int(2 * radius)), endpoint=False)
        radii = np.full_like(angles, radius)
        if roughness:
            for lobes in (2, 3, 5):
                radii += radius * roughness / lobes * np.sin(lobes * angles + self.chance.uniform(0, math.tau))
        xs, ys = centre[0] + radii * np.cos(angles), centre[1] + radii * np.sin(angles)
        return list(zip(xs.tolist(), ys.tolist(), strict=True))

    def polygon(self, centre: Point, radius: float) -> list[Point]:
        """Three to six corners on a circle."""
        corners, turn = self.chance.randint(3, 6), self.chance.uniform(0, math.tau)
        return [
            step(centre, turn + math.tau * (corner + self.chance.uniform(-0.3, 0.3)) / corners, radius)
            for corner in range(corners)
        ]

    def curve(self, start: Point, length: float, heading: float, bend: float) -> list[Point]:
        """A smooth path, which turns by about `bend` radians in all."""
        steps = min(40, 3 + int(length / 5)) if bend else 1
        early, late = self.chance.gauss(0, bend), self.chance.gauss(0, bend)
        path = [start]
        for done in range(steps):
            heading += (early + (late - early) * done / steps) / steps
            path.append(step(path[-1], heading, length / steps))
        return path


def colour_at(image: Image.Image, x: int, y: int) -> Colour:
    """One pixel of an RGB image."""
    pixel = image.getpixel((x, y))
    assert isinstance(pixel, tuple)
    return pixel[0], pixel[1], pixel[2]


def luma(colour: Colour) -> float:
    """Rec. 601 luma, from 0 to 255."""
    return 0.299 * colour[0] + 0.587 * colour[1] + 0.114 * colour[2]


def mix(first: Colour, last: Colour, share: float) -> Colour:
    """The colour that is `share` of the way from `first` to `last`."""
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(first, last, strict=True))
    return red, green, blue


def shade(colour: Colour, gain: float) -> Colour:
    """The colour in more light or in less."""
    return min(255, int(colour[0] * gain)), min(255, int(colour[1] * gain)), min(255, int(colour[2] * gain))


def step(start: Point, heading: float, length: float) -> Point:
    """The point at `length` from `start`, along a heading in radians."""
    return start[0] + length * math.cos(heading), start[1] + length * math.sin(heading)


def ribbon(path: Sequence[Point], width: float, taper: float = 0) -> list[Point]:
    """The outline of a stroke along a smooth path. By its end it has lost the share `taper` of its width."""
    left, right = [], []
    for index, point in enumerate(path):
        before, after = path[max(index - 1, 0)], path[min(index + 1, len(path) - 1)]
        across = math.atan2(after[1] - before[1], after[0] - before[0]) + math.pi / 2
        half = width / 2 * (1 - taper * index / (len(path) - 1))
        left.append(step(point, across, half))
        right.append(step(point, across, -half))
    return left + right[::-1]


def coverage(outline: Sequence[Point], size: int) -> tuple[tuple[int, int], Image.Image] | None:
    """The top left corner and the anti-aliased mask of a polygon, or nothing if it misses the picture."""
    xs, ys = zip(*outline, strict=True)
    left, top = max(0, math.floor(min(xs))), max(0, math.floor(min(ys)))
    right, bottom = min(size, math.floor(max(xs)) + 1), min(size, math.floor(max(ys)) + 1)
    if right <= left or bottom <= top:
        return None
    mask = Image.new("L", (SUPERSAMPLING * (right - left), SUPERSAMPLING * (bottom - top)))
    ImageDraw.Draw(mask).polygon([(SUPERSAMPLING * (x - left), SUPERSAMPLING * (y - top)) for x, y in outline], 255)
    return (left, top), mask.reduce(SUPERSAMPLING)


def warp(image: Image.Image, corners: Sequence[Point], size: tuple[int, int]) -> Image.Image:
    """Shows `image` in perspective, with its corners, clockwise from the top left, at `corners`."""
    sources = [(0, 0), (image.width, 0), (image.width, image.height), (0, image.height)]
    equations = []
    for (x, y), (u, v) in zip(corners, sources, strict=True):
        equations.append([x, y, 1, 0, 0, 0, -u * x, -u * y])
        equations.append([0, 0, 0, x, y, 1, -v * x, -v * y])
    homography = np.linalg.lstsq(np.array(equations), np.array(sources, float).ravel(), rcond=None)[0]
    return image.transform(size, Image.Transform.PERSPECTIVE, homography.tolist(), Image.Resampling.BILINEAR)


class Canvas:
    """Draws anti-aliased shapes over a background, in the background's pixels. What is not covered stays exact."""

    def __init__(self, background: Image.Image) -> None:
        size = SUPERSAMPLING * background.width, SUPERSAMPLING * background.height
        self._image = background.resize(size, Image.Resampling.NEAREST)
        self._pen = ImageDraw.Draw(self._image)

    def fill(self, outline: Sequence[Point], colour: Colour) -> None:
        """Fills a polygon."""
        self._pen.polygon(_enlarged(outline), colour)

    def line(self, path: Sequence[Point], colour: Colour, width: float) -> None:
        """Joins the points with straight lines."""
        samples = max(1, round(SUPERSAMPLING * width))
        points = _enlarged(path)
        self._pen.line(points, colour, samples)
        if samples > 4 and len(points) > 2:
            radius = (samples - 1) / 2
            for x, y in points:
                self._pen.ellipse((x - radius, y - radius, x + radius, y + radius), colour)

    def box(self, left: float, top: float, right: float, bottom: float, colour: Colour, radius: float = 0) -> None:
        """Fills a rectangle, with corners rounded by `radius`. Edges at whole numbers are crisp."""
        x0, y0, x1, y1 = (round(SUPERSAMPLING * edge) for edge in (left, top, right, bottom))
        if x1 > x0 and y1 > y0:
            rounding = min(round(SUPERSAMPLING * radius), (x1 - x0) // 2 - 2, (y1 - y0) // 2 - 2)
            self._pen.rounded_rectangle((x0, y0, x1 - 1, y1 - 1), max(0, rounding), colour)

    def finish(self, like_a_lens: bool = False) -> Image.Image:
        """The picture. Each pixel is the mean of its samples, as a rasteriser has it, or else filtered more widely."""
        if not like_a_lens:
            return self._image.reduce(SUPERSAMPLING)
        size = self._image.width // SUPERSAMPLING, self._image.height // SUPERSAMPLING
        return self._image.resize(size, Image.Resampling.BICUBIC, reducing_gap=2)


def _enlarged(points: Sequence[Point]) -> list[Point]:
    return [(SUPERSAMPLING * x, SUPERSAMPLING * y) for x, y in points]
