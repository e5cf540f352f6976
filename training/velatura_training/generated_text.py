"""Text and interfaces. The words are made up, so that a model learns letters and cannot learn to guess words."""

import functools
import math
import random
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from .files import InputError
from .generated_paint import Canvas, Colour, Materials, colour_at, mix, step, warp

Box = tuple[int, int, int, int]
Font = ImageFont.FreeTypeFont | ImageFont.ImageFont

# Each letter is there about as often as in English, and the rare ones a little more.
LETTERS = "eeeeeeeeeettttttttaaaaaaaoooooooiiiiiinnnnnnsssssrrrrrhhhhllllddddcccuuummmffppggwwyybbvkxjqz"
MARKS = ",,,...:;!?-/)'\"&@"
SMALLEST_TYPE, LARGEST_TYPE = 8, 70


def text(materials: Materials, size: int) -> Image.Image:
    """A screen of panels, or signs and captions over a photograph."""
    chance = materials.chance
    if chance.random() < 0.3:
        image = materials.texture(size)
        for _ in range(chance.randint(3, 6)):
            _hang_sign(image, materials)
        for _ in range(chance.randint(3, 7)):
            _caption(image, materials)
        return image
    theme = materials.paper()
    image = Image.new("RGB", (size, size), theme)
    for left, top, right, bottom in _divide(chance, (0, 0, size, size), size * chance.uniform(0.4, 0.7)):
        paper = theme if chance.random() < 0.5 else materials.paper()
        image.paste(_panel(materials, (right - left, bottom - top), paper), (left, top))
        if chance.random() < 0.6:
            ImageDraw.Draw(image).rectangle((left, top, right, bottom), outline=mix(paper, materials.ink(paper), 0.5))
    if chance.random() < 0.3:
        _hang_sign(image, materials)
    return image


def _divide(chance: random.Random, box: Box, longest: float) -> list[Box]:
    """Cuts a box across its longer side until no side is longer than `longest`."""
    left, top, right, bottom = box
    width, height, share = right - left, bottom - top, chance.uniform(0.3, 0.7)
    if max(width, height) <= longest:
        return [box]
    if width > height:
        cut = left + round(share * width)
        parts = [(left, top, cut, bottom), (cut, top, right, bottom)]
    else:
        cut = top + round(share * height)
        parts = [(left, top, right, cut), (left, cut, right, bottom)]
    return [piece for part in parts for piece in _divide(chance, part, longest)]


@functools.lru_cache(maxsize=256)
def _load(path: Path | None, height: int) -> Font:
    if path is None:
        return ImageFont.load_default(height)
    try:
        return ImageFont.truetype(path, height, layout_engine=ImageFont.Layout.BASIC)
    except OSError as error:
        raise InputError(f"cannot read the font {path}: {error}; give TrueType or OpenType files") from error


def _font(materials: Materials, height: int) -> Font:
    return _load(materials.chance.choice(materials.fonts) if materials.fonts else None, height)


def _number(chance: random.Random) -> str:
    value = 10 ** chance.uniform(0, 4)
    clock = f"{chance.randrange(24):02}:{chance.randrange(60):02}"
    return chance.choice([f"{value:.0f}", f"{value:,.2f}", f"{value % 100:.1f}%", f"${value:.0f}", clock])


def _word(chance: random.Random) -> str:
    if chance.random() < 0.08:
        return _number(chance)
    word = "".join(chance.choices(LETTERS, k=chance.randint(2, 8)))
    word = chance.choices([word, word.capitalize(), word.upper()], [14, 5, 1])[0]
    return word + (chance.choice(MARKS) if chance.random() < 0.15 else "")


def _words(chance: random.Random, width: float, height: int) -> str:
    """About as many words as fill `width`, in type of that height."""
    words = _word(chance)
    while 0.5 * height * (len(words) + 3) < width:
        words += " " + _word(chance)
    return words


def _panel(materials: Materials, size: tuple[int, int], paper: Colour) -> Image.Image:
    chance = materials.chance
    if chance.random() < 0.25:
        image = materials.gradient(size, paper, mix(paper, materials.vivid_colour(), chance.uniform(0.1, 0.5)))
    else:
        image = Image.new("RGB", size, paper)
    layout = chance.choice([_paragraphs, _paragraphs, _headlines, _table, _controls, _controls])
    return layout(image, materials, paper)


def _paragraphs(image: Image.Image, materials: Materials, paper: Colour) -> Image.Image:
    chance, pen = materials.chance, ImageDraw.Draw(image)
    margin = y = chance.randint(3, 14)
    while y < image.height:
        height = round(materials.length(SMALLEST_TYPE, 28))
        font, ink, leading = _font(materials, height), materials.ink(paper), round(height * chance.uniform(1.15, 1.6))
        for _ in range(min(chance.randint(1, 7), 1 + (image.height - y) // leading)):
            pen.text((margin, y), _words(chance, image.width - 2 * margin, height), ink, font)
            y += leading
        y += height // 2
    return image


def _headlines(image: Image.Image, materials: Materials, paper: Colour, scale: int = 1) -> Image.Image:
    """Large type, each line in its own font. `scale` is for an image that will be reduced by that much."""
    chance, pen = materials.chance, ImageDraw.Draw(image)
    y = 4 * scale
    while y < image.height - SMALLEST_TYPE * scale:
        height = round(scale * materials.length(14 if scale == 1 else 10, LARGEST_TYPE / scale))
        words, font = _words(chance, image.width, height), _font(materials, height)
        if chance.random() < 0.4:
            words = words.upper()
        if chance.random() < 0.2:
            pen.text((8 * scale + 2, y + 2), words, mix(paper, (0, 0, 0), 0.5), font)
        pen.text((8 * scale, y), words, materials.ink(paper), font)
        y += round(1.2 * height)
    return image


def _table(image: Image.Image, materials: Materials, paper: Colour) -> Image.Image:
    chance, pen = materials.chance, ImageDraw.Draw(image)
    height = round(materials.length(SMALLEST_TYPE + 1, 20))
    font, ink = _font(materials, height), materials.ink(paper)
    rule, stripe = mix(paper, ink, chance.uniform(0.15, 1)), mix(paper, ink, chance.choice([0, 0.04, 0.1]))
    row_height, column_width = round(height * chance.uniform(1.5, 2.2)), round(height * chance.uniform(5.5, 8))
    for row, y in enumerate(range(0, image.height, row_height)):
        if row % 2:
            pen.rectangle((0, y, image.width, y + row_height), stripe)
        pen.line((0, y, image.width, y), rule)
        for x in range(0, image.width, column_width):
            pen.line((x, y, x, y + row_height), rule)
            pen.text((x + 4, y + row_height // 2), _number(chance) if x and row else _word(chance), ink, font, "lm")
    return image


def _controls(image: Image.Image, materials: Materials, paper: Colour) -> Image.Image:
    """Rows of buttons, sliders and icons with labels."""
    chance, canvas = materials.chance, Canvas(image)
    height = round(materials.length(SMALLEST_TYPE + 2, 24))
    font, ink, accent = _font(materials, height), materials.ink(paper), materials.vivid_colour()
    tall, rounding = round(1.8 * height), chance.choice([0, 3, 6, height])
    labels = []
    for y in range(6, image.height, tall + chance.randint(4, 12)):
        x = 6
        while x < image.width:
            word, middle = _word(chance), y + tall // 2
            width = round(font.getlength(word)) + 2 * height
            match chance.randrange(4):
                case 0:
                    face = chance.choice([accent, paper, mix(paper, ink, 0.12)])
                    canvas.box(x, y, x + width, y + tall, mix(face, ink, 0.5), rounding)
                    canvas.box(x + 1, y + 1, x + width - 1, y + tall - 1, face, rounding - 1)
                    labels.append((x + height, middle, word, materials.ink(face)))
                case 1:
                    knob = x + chance.uniform(0.1, 0.9) * width
                    canvas.box(x, middle - 2, x + width, middle + 2, mix(paper, ink, 0.25), 2)
                    canvas.box(x, middle - 2, knob, middle + 2, accent, 2)
                    canvas.fill(materials.blob((knob, middle), 0.45 * height, 0), ink)
                case _:
                    _icon(canvas, materials, (x + 0.7 * height, middle), 0.7 * height, paper)
                    labels.append((x + round(1.8 * height), middle, word, ink))
            x += width + height // 2
    image = canvas.finish()
    pen = ImageDraw.Draw(image)
    for x, y, word, colour in labels:
        pen.text((x, y), word, colour, font, "lm")
    return image


def _icon(canvas: Canvas, materials: Materials, centre: tuple[float, float], radius: float, paper: Colour) -> None:
    """A few strokes between the points of a 3 by 3 grid, on a tile or on the paper."""
    chance, (x, y) = materials.chance, centre
    if chance.random() < 0.6:
        paper = materials.vivid_colour()
        canvas.box(x - radius, y - radius, x + radius, y + radius, paper, radius * chance.choice([0.3, 1]))
    ink, grid = materials.ink(paper), (-0.55 * radius, 0, 0.55 * radius)
    if chance.random() < 0.3:
        ring = materials.blob(centre, 0.75 * radius, 0)
        canvas.line([*ring, ring[0]], ink, radius / 7)
    canvas.line([(x + chance.choice(grid), y + chance.choice(grid)) for _ in range(5)], ink, radius / 6)


def _hang_sign(image: Image.Image, materials: Materials) -> None:
    """Adds a sign that is turned and in perspective. It is made at twice its size, and then reduced."""
    chance, scale = materials.chance, 2
    width, height = round(image.width * chance.uniform(0.25, 0.5)), round(image.height * chance.uniform(0.12, 0.3))
    paper = materials.paper()
    sign = _headlines(Image.new("RGB", (scale * width, scale * height), paper), materials, paper, scale)
    border = (0, 0, sign.width - 1, sign.height - 1)
    ImageDraw.Draw(sign).rectangle(border, outline=materials.ink(paper), width=chance.randint(0, 6))
    turn, nearer = chance.gauss(0, chance.choice([0.1, 0.3, 1.2])), chance.uniform(-0.25, 0.25)
    corners = [
        step(
            step((0, 0), turn, across * sign.width), turn + math.pi / 2, down * sign.height * (1 + 2 * across * nearer)
        )
        for across, down in ((-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5))
    ]
    reach_x, reach_y = (math.ceil(max(map(abs, axis)) / scale) + 2 for axis in zip(*corners, strict=True))
    corners = [(x + scale * reach_x, y + scale * reach_y) for x, y in corners]
    # A clear rim lets the warp's interpolation smooth the sign's outline.
    rimmed = sign.convert("RGBA").crop((-2, -2, sign.width + 2, sign.height + 2))
    hung = warp(rimmed, corners, (2 * scale * reach_x, 2 * scale * reach_y)).reduce(scale)
    x, y = materials.place(image.width)
    image.paste(hung, (round(x) - reach_x, round(y) - reach_y), hung)


def _caption(image: Image.Image, materials: Materials) -> None:
    """Adds a line of text straight over the picture, outlined or not, like a subtitle or a game's score."""
    chance = materials.chance
    x, y = chance.randrange(image.width // 2), chance.randrange(image.height)
    height = round(materials.length(11, LARGEST_TYPE))
    ink = materials.ink(colour_at(image, x, y))
    words = _words(chance, image.width * chance.uniform(0.3, 0.8), height)
    outline = chance.choice([0, 1 + height // 24])
    font = _font(materials, height)
    ImageDraw.Draw(image).text((x, y), words, ink, font, "lm", stroke_width=outline, stroke_fill=materials.ink(ink))
