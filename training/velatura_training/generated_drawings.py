"""Drawings: flat colour, outlines and smooth gradients, which a restored picture must keep clean."""

import itertools
import math

from PIL import Image

from .generated_paint import Canvas, Colour, Materials, Point, mix, ribbon, shade, step


def drawing(materials: Materials, size: int) -> Image.Image:
    """One or two styles of drawing, on plain paper or on a gradient."""
    chance = materials.chance
    paper = materials.paper()
    if chance.random() < 0.55:
        paper = materials.any_colour()
        far_colour = mix(paper, materials.any_colour(), chance.uniform(0.15, 1))
        canvas = Canvas(materials.gradient((size, size), paper, far_colour))
    else:
        canvas = Canvas(Image.new("RGB", (size, size), paper))
    backgrounds = (_flat_shapes, _landscape, _hatching, _charts, _cel_art)
    chance.choice(backgrounds)(canvas, materials, size, paper)
    if chance.random() < 0.5:
        chance.choice((_cel_art, _wire_frames))(canvas, materials, size, paper)
    return canvas.finish(like_a_lens=chance.random() < 0.5)


def _flat_shapes(canvas: Canvas, materials: Materials, size: int, paper: Colour) -> None:
    chance = materials.chance
    palette = [paper, *(materials.any_colour() for _ in range(chance.choice([3, 8, 40])))]
    radii = [size * 0.012 / chance.uniform(0.005, 1) ** 0.65 for _ in range(chance.randint(80, 400))]
    for radius in sorted(radii, reverse=True):
        (x, y), colour = materials.place(size), chance.choice(palette)
        match chance.randrange(5):
            case 0:
                canvas.fill(materials.blob((x, y), radius, chance.choice([0, 0.6])), colour)
            case 1:
                canvas.fill(materials.polygon((x, y), 1.4 * radius), colour)
            case 2:
                canvas.box(x, y, x + 2 * radius, y + chance.uniform(0.3, 3) * radius, colour, chance.choice([0, 6]))
            case 3:
                canvas.fill(_star((x, y), 1.4 * radius, chance.randint(4, 9), chance.random()), colour)
            case _:
                path = materials.curve((x, y), 8 * radius, chance.uniform(0, math.tau), chance.choice([0, 2]))
                canvas.line(path, colour, materials.length(0.7, 5))


def _star(centre: Point, radius: float, points: int, turn: float) -> list[Point]:
    return [step(centre, turn + math.pi * i / points, radius * (0.45 if i % 2 else 1)) for i in range(2 * points)]


def _cel_art(canvas: Canvas, materials: Materials, size: int, paper: Colour) -> None:
    """Outlined figures, each with a hard shadow, and with eyes, hair or folds."""
    chance = materials.chance
    black = shade(materials.natural_colour(), 0.2)
    pen = materials.length(0.8, 3)
    for radius in sorted((materials.length(size / 40, size / 5) for _ in range(chance.randint(10, 32))), reverse=True):
        (x, y), colour = materials.place(size), mix(materials.any_colour(), (255, 235, 215), chance.uniform(0, 0.6))
        ink = black if chance.random() < 0.7 else shade(colour, 0.4)
        outline = materials.blob((x, y), radius, 0.45) if chance.random() < 0.7 else materials.polygon((x, y), radius)
        canvas.fill(outline, shade(colour, chance.uniform(0.7, 0.9)))
        towards = outline[0]
        canvas.fill([(0.84 * a + 0.16 * towards[0], 0.84 * b + 0.16 * towards[1]) for a, b in outline], colour)
        canvas.line([*outline, outline[0]], ink, pen)
        if chance.random() < 0.4:
            iris = materials.vivid_colour()
            for eye in ((x - 0.3 * radius, y - 0.1 * radius), (x + 0.3 * radius, y - 0.1 * radius)):
                canvas.fill(materials.blob(eye, 0.2 * radius + pen, 0), ink)
                for share, paint in ((0.2, (255, 255, 255)), (0.12, iris), (0.06, ink)):
                    canvas.fill(materials.blob(eye, share * radius, 0), paint)
        heading, hair = chance.uniform(0, math.tau), materials.any_colour()
        has_hair = chance.random() < 0.4
        for _ in range(chance.randint(2, 9)):
            root = step((x, y), chance.uniform(0, math.tau), 0.6 * radius)
            path = materials.curve(root, radius * chance.uniform(0.4, 1.2), chance.gauss(heading, 0.3), 0.9)
            if has_hair:
                lock = ribbon(path, 0.2 * radius, 1)
                canvas.fill(lock, hair)
                canvas.line(lock, ink, 0.7 * pen)
            else:
                canvas.fill(ribbon(path, pen, 0.9), ink)


def _landscape(canvas: Canvas, materials: Materials, size: int, paper: Colour) -> None:
    """An open sky with clouds or stars, and cables, over ridges that fade with distance."""
    chance = materials.chance
    if chance.random() < 0.4:
        for _ in range(chance.randint(20, 200)):
            star = materials.blob(materials.place(size), materials.length(0.4, 1.6), 0)
            canvas.fill(star, mix(paper, (255, 255, 255), chance.uniform(0.4, 1)))
    for _ in range(chance.randint(0, 5)):
        (x, y), cloud = materials.place(size), mix(paper, (255, 255, 255), chance.uniform(0.1, 0.9))
        for _ in range(7):
            puff = chance.gauss(x, size / 22), chance.gauss(y / 2, size / 90)
            canvas.fill(materials.blob(puff, size * chance.uniform(0.02, 0.05), 0), cloud)
    land, ridges = shade(materials.any_colour(), 0.6), chance.randint(2, 6)
    for ridge in range(1, ridges + 1):
        level, roughness = size * (0.45 + 0.45 * ridge / ridges), chance.uniform(0.3, 0.62)
        waves = [(size / 14 * roughness**k, 6 * 2.1**k / size, chance.uniform(0, math.tau)) for k in range(7)]
        crest = [(x, level + sum(a * math.sin(f * x + p) for a, f, p in waves)) for x in range(0, size + 2, 2)]
        canvas.fill([*crest, (size, 2 * size), (0, 2 * size)], mix(paper, land, ridge / ridges))
    heading = chance.gauss(0, 0.3)
    for _ in range(chance.randint(0, 6)):
        cable = materials.curve((-2, chance.uniform(0, size)), 1.3 * size, heading, 0.3)
        canvas.line(cable, shade(land, 0.4), materials.length(0.4, 2))


def _hatching(canvas: Canvas, materials: Materials, size: int, paper: Colour) -> None:
    """Patches of parallel lines, crossed lines, rings and dots, none finer than the pixels can hold."""
    chance = materials.chance
    for _ in range(chance.randint(10, 22)):
        centre, radius = materials.place(size), materials.length(size / 14, size / 4)
        ground = paper if chance.random() < 0.6 else materials.any_colour()
        ink, pitch = materials.ink(ground), materials.length(3.2, 14)
        width, heading = pitch * chance.uniform(0.12, 0.45), chance.uniform(0, math.pi)
        canvas.fill(materials.blob(centre, radius, 0), ground)
        offsets = [pitch * i for i in range(-int(radius / pitch), int(radius / pitch) + 1)]
        style = chance.choice(["lines", "lines", "crossed", "rings", "dots"])
        if style == "rings":
            for offset in offsets[len(offsets) // 2 + 1 :]:
                ring = materials.blob(centre, offset, 0)
                canvas.line([*ring, ring[0]], ink, width)
        elif style == "dots":
            for a, b in itertools.product(offsets[::2], repeat=2):
                if math.hypot(a, b) < radius:
                    x, y = step(step(centre, heading, a), heading + math.pi / 2, b)
                    canvas.box(x - width, y - width, x + width, y + width, ink, width)
        else:
            for angle, offset in itertools.product([heading, heading + 1.3][: 1 + (style == "crossed")], offsets):
                middle, half = step(centre, angle + math.pi / 2, offset), math.sqrt(max(0, radius**2 - offset**2))
                canvas.line([step(middle, angle, -half), step(middle, angle, half)], ink, width)


def _charts(canvas: Canvas, materials: Materials, size: int, paper: Colour) -> None:
    """Four plots, of lines, bars, points or sectors, over crisp grids."""
    chance, margin, half = materials.chance, size // 32, size // 2
    ink, side = materials.ink(paper), half - 2 * margin
    for left, top in itertools.product((margin, half + margin), repeat=2):
        right, bottom = left + side, top + side
        for offset in range(0, side, chance.randint(10, 45)):
            canvas.box(left, bottom - offset, right, bottom - offset + 1, mix(paper, ink, 0.2 if offset else 1))
            canvas.box(left + offset, top, left + offset + 1, bottom + 4, mix(paper, ink, 0.2 if offset else 1))
        style, count, series = chance.randrange(4), chance.randint(6, 50), chance.randint(2, 5)
        pitch, angle = side / count, 0.0
        for index in range(series):
            colour, level = materials.vivid_colour(), chance.uniform(0.2, 0.8)
            points = []
            for column in range(count):
                level = min(0.98, max(0.02, chance.gauss(level, 0.08)))
                points.append((left + pitch * column, bottom - side * level))
            if style == 0:
                canvas.line(points, colour, materials.length(0.8, 2.5))
            elif style == 1:
                for x, y in points[index::series]:
                    canvas.box(round(x), round(y), round(x + 0.75 * pitch), bottom, colour)
            elif style == 2:
                for point in points:
                    canvas.fill(materials.blob(point, 1.5 + index / 2, 0), colour)
            else:
                centre, sweep = (left + side / 2, top + side / 2), chance.uniform(0.6, 1) * math.tau / series
                canvas.fill([centre, *(step(centre, angle + sweep * i / 40, 0.45 * side) for i in range(41))], colour)
                angle += sweep


def _wire_frames(canvas: Canvas, materials: Materials, size: int, paper: Colour) -> None:
    """Meshes of rings, from boxes and cones to spheres, seen through."""
    chance = materials.chance
    for _ in range(chance.randint(3, 7)):
        (x, y), radius = materials.place(size), materials.length(size / 10, size / 3)
        ink, width = materials.ink(paper), materials.length(0.6, 2)
        sides, levels, bulge = chance.choice([4, 4, 6, 12, 18]), chance.choice([2, 2, 5, 9]), chance.uniform(0, 0.95)
        spin, tilt, roll = (chance.uniform(0, math.tau) for _ in range(3))
        rings = []
        for level in range(levels):
            height = 2 * level / (levels - 1) - 1
            girth = math.sqrt(1 - bulge * height**2)
            ring = []
            for corner in range(sides + 1):
                across, deep = step((0, 0), spin + math.tau * corner / sides, girth)
                up, away = step(step((0, 0), tilt, 0.8 * height), tilt + math.pi / 2, deep)
                scale = radius / (1 + 0.25 * away)
                ring.append(step(step((x, y), roll, scale * across), roll + math.pi / 2, scale * up))
            rings.append(ring)
        for path in (*rings, *zip(*rings, strict=True)):
            canvas.line(path, ink, width)
