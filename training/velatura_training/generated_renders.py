"""Pictures like a game's: patterned boxes on a floor in perspective, behind fences, plants and shaded balls."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageFilter

from .generated_paint import Canvas, Colour, Materials, Point, coverage, mix, ribbon, shade, step

Array = NDArray[np.float64]

UP = np.array([0.0, 1, 0])
UNIT_SQUARE = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])
NEAREST = 0.4
MOST_CELLS = 1600


@dataclass(frozen=True)
class Camera:
    """A pinhole camera. The rows of `axes` point right, down and forward."""

    eye: Array
    axes: Array
    size: int

    def project(self, points: Array) -> Array:
        """Pixel positions of points in space. Those behind the camera are taken to be just ahead of it."""
        seen = (points - self.eye) @ self.axes.T
        pixels: Array = self.size * (0.5 + 1.1 * seen[..., :2] / np.maximum(seen[..., 2:], NEAREST))
        return pixels


@dataclass(frozen=True)
class Face:
    """A rectangle in space: one corner, and the two sides that leave it."""

    corner: Array
    across: Array
    along: Array

    def outlines(self, camera: Camera, places: Array) -> list[list[Point]]:
        """Projects polygons, `[polygon, corner, 2]`, whose coordinates run from 0 to 1 over the face."""
        points = camera.project(self.corner + places[..., :1] * self.across + places[..., 1:] * self.along)
        return [[(x, y) for x, y in polygon] for polygon in points.tolist()]

    def outline(self, camera: Camera) -> list[Point]:
        """The face's own corners in the picture."""
        return self.outlines(camera, UNIT_SQUARE[None])[0]


def render(materials: Materials, size: int) -> Image.Image:
    """A street or a yard, painted from the back to the front."""
    chance, camera = materials.chance, _camera(materials, size)
    horizon = mix(materials.natural_colour(), (225, 230, 240), chance.choice([0.1, 0.8]))
    image = materials.gradient((size, size), mix(materials.natural_colour(), (50, 110, 210), 0.6), horizon)
    floor = Face(np.array([-13.0, 0, 1.2]), np.array([26.0, 0, 0]), np.array([0.0, 0, 20]))
    grain = _grain(materials, size)
    _paint_face(image, materials, camera, floor, _daylit(materials), "tiles", grain)
    for depth in sorted((chance.uniform(6, 17) for _ in range(chance.randint(3, 5))), reverse=True):
        _paint_box(image, materials, camera, depth, grain)
    for _ in range(chance.choice([0, 0, 1, 4])):
        _paint_ball(image, materials)
    canvas = Canvas(image)
    for _ in range(chance.randint(1, 3)):
        chance.choice([_fence, _fence, _bush, _grass])(canvas, materials, camera)
    return canvas.finish()


def _camera(materials: Materials, size: int) -> Camera:
    chance = materials.chance
    eye = np.array([0, chance.uniform(1.2, 4), 0])
    forward = np.array([chance.uniform(-2, 2), chance.uniform(0.3, 2.5), 9]) - eye
    forward /= np.linalg.norm(forward)
    right = np.cross(UP + [chance.gauss(0, 0.08), 0, 0], forward)
    right /= np.linalg.norm(right)
    return Camera(eye, np.stack([right, np.cross(right, forward), forward]), size)


def _daylit(materials: Materials) -> Colour:
    """A natural colour that is seldom that of a deep shadow."""
    return max((materials.natural_colour() for _ in range(3)), key=sum)


def _grain(materials: Materials, side: int) -> Image.Image:
    """The fine detail of a photograph, about mid-grey, to roughen surfaces with."""
    grey = materials.texture(side).convert("L")
    return ImageChops.subtract(grey, grey.filter(ImageFilter.BoxBlur(6)), materials.length(0.7, 2.5), 128)


def _paint_box(image: Image.Image, materials: Materials, camera: Camera, depth: float, grain: Image.Image) -> None:
    chance = materials.chance
    turn, height = chance.uniform(0, math.pi / 2), depth * chance.uniform(0.15, 0.7) * UP
    across = depth * chance.uniform(0.2, 0.45) * np.array([math.cos(turn), 0, math.sin(turn)])
    along = depth * chance.uniform(0.2, 0.45) * np.array([-math.sin(turn), 0, math.cos(turn)])
    corner = np.array([depth * chance.uniform(-0.45, 0.45), 0, depth])
    middle = corner + (across + along + height) / 2
    colour = mix(_daylit(materials), materials.vivid_colour(), chance.choice([0.1, 0.3, 0.8]))
    pattern = chance.choice(["bricks", "bricks", "tiles", "windows", "windows", "planks", "photograph"])
    faces = [
        Face(corner, across, height),
        Face(corner, along, height),
        Face(corner + along, across, height),
        Face(corner + across, along, height),
        Face(corner + height, across, along),
    ]
    for face in faces:
        centre = face.corner + (face.across + face.along) / 2
        outward, to_eye = centre - middle, camera.eye - centre
        if outward @ to_eye > 0.03 * np.linalg.norm(outward) * np.linalg.norm(to_eye):
            light = 1 + 0.4 * float(outward @ [0.8, 0.6, 0] / np.linalg.norm(outward))
            _paint_face(image, materials, camera, face, shade(colour, light), pattern, grain)


def _paint_face(
    image: Image.Image,
    materials: Materials,
    camera: Camera,
    face: Face,
    colour: Colour,
    pattern: str,
    grain: Image.Image,
) -> None:
    """Draws the pattern as projected polygons, which do not alias in the distance as a warped picture would."""
    covered = coverage(face.outline(camera), camera.size)
    if covered is None:
        return
    (left, top), mask = covered

    def local(outline: list[Point]) -> list[Point]:
        return [(x - left, y - top) for x, y in outline]

    if pattern == "photograph":
        surface = materials.texture(max(mask.size)).crop((0, 0, *mask.size))
        image.paste(Image.blend(surface, Image.new("RGB", mask.size, colour), 0.3), (left, top), mask)
        return
    joint = mix(colour, materials.chance.choice([(0, 0, 0), (235, 230, 220)]), materials.chance.uniform(0.3, 0.8))
    canvas = Canvas(Image.new("RGB", mask.size, colour if pattern == "windows" else joint))
    places, colours = _cells(materials, face, pattern, colour, joint)
    for outline, paint in zip(face.outlines(camera, places), colours, strict=True):
        canvas.fill(local(outline), paint)
    surface = canvas.finish()
    if materials.chance.random() < 0.75:
        # The grain is not put in perspective, which would blur it near the camera and alias it far away.
        surface = ImageChops.overlay(surface, grain.crop((0, 0, *mask.size)).convert("RGB"))
    light = materials.gradient(mask.size, (255, 255, 255), shade((235, 240, 255), materials.chance.uniform(0.55, 1)))
    image.paste(ImageChops.multiply(surface, light), (left, top), mask)


def _cells(materials: Materials, face: Face, pattern: str, colour: Colour, joint: Colour) -> tuple[Array, list[Colour]]:
    """The bricks, tiles, planks or windows of a face, and the colour of each."""
    chance = materials.chance
    width, height = float(np.linalg.norm(face.across)), float(np.linalg.norm(face.along))
    cell_width, aspect = {
        "bricks": (materials.length(0.3, 0.8), 0.4),
        "tiles": (materials.length(0.25, 0.9), 1),
        "planks": (materials.length(0.12, 0.4), 12),
        "windows": (materials.length(0.35, 1.2), 1.3),
    }[pattern]
    cell_width = max(cell_width, math.sqrt(width * height / aspect / MOST_CELLS))
    columns, rows = math.ceil(width / cell_width), math.ceil(height / (aspect * cell_width))
    gap = chance.uniform(0.1, 0.22) if pattern == "windows" else chance.uniform(0.015, 0.06)
    inset = np.array([gap, gap / aspect])
    whole = inset + UNIT_SQUARE * (1 - 2 * inset)
    panes = [inset + (UNIT_SQUARE * 0.41 + 0.06 + 0.47 * pane) * (1 - 2 * inset) for pane in UNIT_SQUARE]
    second = materials.any_colour() if pattern == "tiles" and chance.random() < 0.4 else colour
    glass, variety = mix(materials.natural_colour(), (30, 50, 80), 0.7), chance.uniform(0.03, 0.3)
    shapes, origins, colours = [], [], []
    for row, column in itertools.product(range(rows), range(-1 if pattern == "bricks" else 0, columns)):
        origin = column + (row % 2 / 2 if pattern == "bricks" else 0), row
        if pattern == "windows":
            pane_colour = (250, 220, 140) if chance.random() < 0.1 else shade(glass, chance.uniform(0.5, 1.6))
            shapes += [whole, *panes]
            origins += [origin] * 5
            colours += [joint, *[pane_colour] * 4]
        else:
            shapes.append(whole)
            origins.append(origin)
            colours.append(shade(second if (row + column) % 2 else colour, 1 + chance.uniform(-variety, variety)))
    return (np.array(shapes) + np.array(origins)[:, None]) / [columns, rows], colours


def _paint_ball(image: Image.Image, materials: Materials) -> None:
    """A glossy ball, for smooth shading that ends at a sharp edge."""
    radius = materials.length(image.width / 30, image.width / 7)
    x, y = materials.place(image.width)
    y = (y + image.height) / 2
    covered = coverage(materials.blob((x, y), radius, 0), image.width)
    if covered is None:
        return
    (left, top), mask = covered
    right = (np.arange(mask.width)[None, :, None] + left - x) / radius
    down = (np.arange(mask.height)[:, None, None] + top - y) / radius
    towards = np.sqrt(np.maximum(0, 1 - right**2 - down**2))
    diffuse = 0.25 + 0.8 * np.maximum(0, 0.55 * right - 0.6 * down + 0.58 * towards)
    glint = np.maximum(0, 0.31 * right - 0.34 * down + 0.887 * towards) ** materials.length(15, 400)
    pixels = np.array(materials.any_colour()) * diffuse + 220 * glint
    image.paste(Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8)), (left, top), mask)


def _fence(canvas: Canvas, materials: Materials, camera: Camera) -> None:
    """Railings, a grating or a diagonal mesh, which runs off into the distance."""
    chance, side = materials.chance, materials.chance.choice([-1, 1])
    start = np.array([side * chance.uniform(1, 3), 0, chance.uniform(2.5, 4.5)])
    run = np.array([-side * chance.uniform(2, 7), 0, chance.uniform(0.5, 6)])
    height, length = chance.uniform(0.9, 2.2), float(np.linalg.norm(run))
    face, bars = Face(start, run, height * UP), round(length / materials.length(0.08, 0.25))
    thickness, colour = chance.uniform(0.06, 0.3) / bars, materials.ink(materials.natural_colour())
    style = chance.choice(["railings", "railings", "grating", "mesh"])
    shapes = []
    for lean in (-height / length, height / length) if style == "mesh" else (0,):
        bar = UNIT_SQUARE * [thickness, 1] + UNIT_SQUARE[:, 1:] * [lean, 0]
        shapes += [bar + [index / bars, 0] for index in range(bars + 1) if 0 <= index / bars + lean <= 1]
    rails = max(2, round(bars * height / length)) if style == "grating" else 2
    rail = UNIT_SQUARE * [1, thickness * length / height]
    shapes += [rail + [0, level] for level in np.linspace(0.05, 0.97, rails)]
    for outline in face.outlines(camera, np.array(shapes)):
        canvas.fill(outline, shade(colour, chance.uniform(0.85, 1.1)))


def _bush(canvas: Canvas, materials: Materials, camera: Camera) -> None:
    """Twigs, and leaves that are lighter towards the front."""
    chance, size = materials.chance, camera.size
    root = chance.uniform(0, size), size * chance.uniform(0.6, 1.05)
    green = mix(materials.any_colour(), (70, 140, 40), chance.uniform(0.3, 0.9))
    twigs = [
        materials.curve(root, size * chance.uniform(0.2, 0.55), chance.gauss(-math.pi / 2, 0.6), 0.8) for _ in range(14)
    ]
    for twig in twigs:
        canvas.fill(ribbon(twig, chance.uniform(1.5, 5), 0.9), (52, 38, 28))
    length, leaves = materials.length(4, 18), chance.randint(400, 1400)
    for leaf in range(leaves):
        twig = chance.choice(twigs)
        x, y = chance.choice(twig[len(twig) // 3 :])
        stem, heading = (chance.gauss(x, length), chance.gauss(y, length)), chance.uniform(0, math.tau)
        spread = chance.uniform(0.2, 0.6)
        left, right = step(stem, heading - spread, 0.5 * length), step(stem, heading + spread, 0.5 * length)
        light = (0.4 + 0.7 * leaf / leaves) * chance.uniform(0.7, 1.3)
        canvas.fill([stem, left, step(stem, heading, length), right], shade(green, light))


def _grass(canvas: Canvas, materials: Materials, camera: Camera) -> None:
    chance, size = materials.chance, camera.size
    green = mix(materials.natural_colour(), (110, 150, 50), 0.7)
    for nearness in sorted(chance.random() for _ in range(chance.randint(200, 600))):
        root = chance.uniform(0, size), size * (0.8 + 0.25 * nearness)
        blade = materials.curve(root, size * (0.03 + 0.07 * nearness), chance.gauss(-math.pi / 2, 0.25), 0.7)
        canvas.fill(ribbon(blade, 1 + 2 * nearness, 1), shade(green, chance.uniform(0.4, 1.4)))
