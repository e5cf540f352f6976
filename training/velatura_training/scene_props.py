"""The flat things in the courtyard: a paint shop's front, and what stands before it. Lengths are in metres."""

import functools
import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor

Point = tuple[float, float]
Vector = tuple[float, float, float]

TEXELS_A_METRE = 400
CREAM, GOLD, IRON, GLASS, STONE = "#f6efdc", "#e8b53a", "#1b1e24", "#1c2c3a", "#d9d2c2"
BLUE, DARK_BLUE, TEAL, RED, GREEN = "#1c56b8", "#10306e", "#0b4650", "#d0202a", "#1f8a5c"
PIGMENTS = (RED, "#f7c416", "#1e6fe0", "#f07818", "#20a858", "#c02c98", "#22b8c8", CREAM)


@dataclass(frozen=True)
class Prop:
    """A painted rectangle that runs along x, and is cut out where its picture is clear."""

    top_left: Vector
    width: float
    down: Vector
    texels: Tensor
    """`[y, x, 4]`, as bytes of sRGB and alpha."""


class _Board:
    """Paints a prop, with x to the right and y down from its top left corner."""

    def __init__(self, width: float, height: float, colour: str = "#00000000") -> None:
        self.width = width
        self.height = height
        self._image = Image.new("RGBA", (round(width * TEXELS_A_METRE), round(height * TEXELS_A_METRE)), colour)
        self._pen = ImageDraw.Draw(self._image)

    def box(self, left: float, top: float, right: float, bottom: float, colour: str) -> None:
        self._pen.rectangle(_texels([(left, top), (right, bottom)]), colour)

    def frame(self, inset: float, thickness: float, colour: str) -> None:
        corners = _texels([(inset, inset), (self.width - inset, self.height - inset)])
        self._pen.rectangle(corners, outline=colour, width=round(thickness * TEXELS_A_METRE))

    def disc(self, x: float, y: float, radius: float, colour: str) -> None:
        self._pen.ellipse(_texels([(x - radius, y - radius), (x + radius, y + radius)]), colour)

    def ring(self, x: float, y: float, radius: float, thickness: float, colour: str) -> None:
        corners = _texels([(x - radius, y - radius), (x + radius, y + radius)])
        self._pen.ellipse(corners, outline=colour, width=round(thickness * TEXELS_A_METRE))

    def line(self, path: Sequence[Point], thickness: float, colour: str) -> None:
        self._pen.line(_texels(path), colour, round(thickness * TEXELS_A_METRE))

    def polygon(self, corners: Sequence[Point], colour: str) -> None:
        self._pen.polygon(_texels(corners), colour)

    def lettering(self, words: str, y: float, height: float, colour: str) -> None:
        """One centred line in Pillow's own font, spaced out and made bolder."""
        font = ImageFont.load_default(height * TEXELS_A_METRE)
        weight = round(0.022 * height * TEXELS_A_METRE)
        advances = [font.getlength(letter) + 4 * weight for letter in words]
        x = (self._image.width - sum(advances)) / 2
        for letter, advance in zip(words, advances, strict=True):
            self._pen.text((x + advance / 2, y * TEXELS_A_METRE), letter, colour, font, "mm", stroke_width=weight)
            x += advance

    def leaves(self, chance: random.Random, middle: Point, reach: Point, count: int) -> None:
        """An oval of foliage, which is lighter towards the front."""
        for leaf in range(count):
            x, y = _within(chance, middle, reach)
            heading, light = chance.uniform(0, math.tau), (0.4 + 0.6 * leaf / count) * chance.uniform(0.7, 1.2)
            dx, dy = 0.06 * math.cos(heading), 0.06 * math.sin(heading)
            outline = [(x - dx, y - dy), (x + 0.4 * dy, y - 0.4 * dx), (x + dx, y + dy), (x - 0.4 * dy, y + 0.4 * dx)]
            self.polygon(outline, f"rgb({round(85 * light**2)},{round(150 * light)},{round(45 * light)})")

    def place(self, x: float, y: float, z: float, lean: float = 0) -> Prop:
        """Puts the top left corner there. With `lean`, in radians, the lower edge comes forward."""
        down = 0, -self.height * math.cos(lean), self.height * math.sin(lean)
        return Prop((x, y, z), self.width, down, torch.from_numpy(np.array(self._image)))


@functools.cache
def props() -> tuple[Prop, ...]:
    """Everything, in its place. The wall is at z = 0 and the ground at y = 0."""
    return (
        _sign().place(-1.45, 3.12, 0.09),
        _door().place(-0.5, 2.25, 0.01),
        _shop_window().place(-3.5, 2.1, 0.02),
        _awning().place(-3.62, 2.33, 0.0, lean=0.85),
        _shuttered_window().place(1.2, 2.2, 0.04),
        _bunting().place(-4.75, 3.14, 0.08),
        _railing().place(-4.3, 0.9, 1.35),
        _lemon_tree().place(-1.25, 1.85, 0.55),
        _chalkboard().place(1.95, 0.98 * math.cos(0.25), 1.0, lean=0.25),
    )


def _texels(points: Sequence[Point]) -> list[Point]:
    return [(x * TEXELS_A_METRE, y * TEXELS_A_METRE) for x, y in points]


def _within(chance: random.Random, middle: Point, reach: Point) -> Point:
    angle, share = chance.uniform(0, math.tau), math.sqrt(chance.random())
    return middle[0] + share * reach[0] * math.cos(angle), middle[1] + share * reach[1] * math.sin(angle)


def _sign() -> _Board:
    board = _Board(3.2, 0.76, TEAL)
    board.frame(0.035, 0.018, GOLD)
    board.lettering("VELATURA", 0.285, 0.44, CREAM)
    board.lettering("PIGMENTS, GLAZES & BRUSHES", 0.595, 0.15, GOLD)
    return board


def _door() -> _Board:
    board, middle = _Board(1.3, 2.25), 0.65
    board.disc(middle, middle, 0.65, STONE)
    board.disc(middle, middle, 0.54, GLASS)
    for spoke in range(1, 8):
        end = middle + 0.54 * math.cos(spoke * math.pi / 8), middle - 0.54 * math.sin(spoke * math.pi / 8)
        board.line([(middle, middle), end], 0.018, CREAM)
    board.ring(middle, middle, 0.36, 0.016, CREAM)
    board.disc(middle, middle, 0.13, GOLD)
    board.box(0, middle, 1.3, 2.25, STONE)
    board.box(0.11, middle + 0.04, 1.19, 2.2, BLUE)
    board.line([(middle, middle + 0.04), (middle, 2.2)], 0.016, IRON)
    for left in (0.19, 0.73):
        for top, bottom in ((0.78, 1.4), (1.58, 2.1)):
            board.box(left, top, left + 0.38, bottom, DARK_BLUE)
            board.box(left + 0.025, top + 0.025, left + 0.38, bottom, "#5c92e6")
            board.box(left + 0.025, top + 0.025, left + 0.36, bottom - 0.02, BLUE)
        board.ring(left + 0.19, 1.1, 0.07, 0.018, GOLD)
    for x in (middle - 0.06, middle + 0.06):
        board.disc(x, 1.49, 0.03, GOLD)
    return board


def _shop_window() -> _Board:
    board, chance = _Board(2.2, 1.3, GLASS), random.Random(3)
    for shelf in (0.58, 0.9, 1.22):
        for jar in range(11):
            left, top = 0.12 + 0.182 * jar, shelf - chance.uniform(0.17, 0.25)
            board.box(left, top, left + 0.135, shelf, PIGMENTS[(3 * jar + round(10 * shelf)) % len(PIGMENTS)])
            board.box(left + 0.02, top - 0.03, left + 0.115, top, STONE)
            board.box(left + 0.03, shelf - 0.11, left + 0.105, shelf - 0.06, CREAM)
        board.box(0, shelf, board.width, shelf + 0.025, "#a8763e")
    board.frame(0, 0.07, CREAM)
    return board


def _awning() -> _Board:
    board, stripe = _Board(2.4, 0.8), 0.15
    for index in range(16):
        colour = CREAM if index % 2 else RED
        board.box(index * stripe, 0, (index + 1) * stripe, 0.72, colour)
        board.disc((index + 0.5) * stripe, 0.72, stripe / 2, colour)
    return board


def _shuttered_window() -> _Board:
    board, chance = _Board(1.6, 1.3), random.Random(5)
    board.box(0.4, 0, 1.2, 1.1, CREAM)
    for row in range(3):
        for left in (0.455, 0.815):
            board.box(left, 0.055 + 0.34 * row, left + 0.33, 0.365 + 0.34 * row, GLASS)
    for left in (0, 1.22):
        board.box(left, 0, left + 0.38, 1.1, GREEN)
        for slat in range(14):
            board.box(left + 0.05, 0.06 + 0.072 * slat, left + 0.33, 0.085 + 0.072 * slat, "#0a3524")
    board.box(0.32, 1.1, 1.28, 1.3, "#b4502a")
    board.leaves(chance, (0.8, 1.04), (0.5, 0.13), 220)
    for _ in range(34):
        x, y = _within(chance, (0.8, 0.98), (0.48, 0.13))
        board.disc(x, y, 0.03, chance.choice([RED, "#f0488c", "#f0488c", CREAM]))
    return board


def _bunting() -> _Board:
    board = _Board(3.3, 0.62)

    def cord(x: float) -> Point:
        return x, 0.02 + 0.3 * (1 - (2 * x / board.width - 1) ** 2)

    board.line([cord(board.width * i / 40) for i in range(41)], 0.012, IRON)
    for flag in range(12):
        left = 0.1 + 0.26 * flag
        x, y = cord(left + 0.1)
        board.polygon([cord(left), cord(left + 0.2), (x, y + 0.27)], PIGMENTS[flag % len(PIGMENTS)])
    return board


def _railing() -> _Board:
    board, pitch = _Board(3.3, 0.9), 0.13
    for bar in range(26):
        x = 0.025 + pitch * bar
        is_post = bar % 5 == 0
        board.line([(x, 0.03 if is_post else 0.1), (x, 0.9)], 0.035 if is_post else 0.015, IRON)
        if is_post:
            board.disc(x, 0.03, 0.028, GOLD)
        if bar < 25:
            board.ring(x + pitch / 2, 0.17, pitch / 2, 0.012, IRON)
    for y in (0.1, 0.24, 0.8):
        board.line([(0.025, y), (3.275, y)], 0.02, IRON)
    return board


def _lemon_tree() -> _Board:
    board, chance = _Board(0.9, 1.85), random.Random(7)
    board.line([(0.45, 1.5), (0.43, 1.1), (0.46, 0.6)], 0.04, "#4c3420")
    board.polygon([(0.25, 1.48), (0.65, 1.48), (0.59, 1.85), (0.31, 1.85)], "#b4502a")
    board.box(0.23, 1.44, 0.67, 1.51, "#cc6c3c")
    board.leaves(chance, (0.45, 0.47), (0.38, 0.4), 520)
    for _ in range(14):
        board.disc(*_within(chance, (0.45, 0.5), (0.33, 0.35)), 0.036, "#fad418")
    return board


def _chalkboard() -> _Board:
    board = _Board(0.72, 0.98, "#22282a")
    board.frame(0, 0.045, "#a8763e")
    board.lettering("OPEN", 0.19, 0.18, CREAM)
    board.line([(0.13, 0.32), (0.59, 0.32)], 0.01, CREAM)
    for row, (name, colour) in enumerate((("Ochre", GOLD), ("Cobalt", "#78b4ff"), ("Madder", "#ff8088"))):
        board.lettering(name, 0.44 + 0.18 * row, 0.135, colour)
    return board
