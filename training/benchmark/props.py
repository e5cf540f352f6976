"""Things that furnish the benchmark's scenes."""

from typing import Any

import bpy  # type: ignore[import-not-found]
import numpy as np
from stage import add, animate, ball, box, lathe, paint, quads
from textures import Array, Vector

VASE = [(0, 0), (0.16, 0), (0.25, 0.15), (0.3, 0.35), (0.27, 0.55), (0.15, 0.72), (0.1, 0.85), (0.15, 1), (0.08, 0.9)]
GOBLET = [
    *[(0, 0), (0.22, 0), (0.22, 0.02), (0.04, 0.05), (0.025, 0.15), (0.03, 0.4), (0.14, 0.47), (0.24, 0.6)],
    *[(0.27, 0.75), (0.23, 1), (0.21, 1), (0.25, 0.75), (0.22, 0.61), (0.13, 0.5), (0, 0.46)],
]


def directions(random: np.random.Generator, count: int) -> Array:
    """Unit vectors, evenly at random."""
    vectors = random.normal(size=(count, 3))
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def sway(hair: Any, reach: float) -> None:
    """Bends each strand to and fro, most at its tip, so that the hair deforms as well as travels."""
    tree = bpy.data.node_groups.new("sway", "GeometryNodeTree")
    for way in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
    source, result = tree.nodes.new("NodeGroupInput"), tree.nodes.new("NodeGroupOutput")
    length, move = tree.nodes.new("GeometryNodeSplineParameter"), tree.nodes.new("GeometryNodeSetPosition")
    wind = tree.nodes.new("ShaderNodeVectorMath")
    wind.operation = "SCALE"
    animate(wind.inputs[0], "default_value", lambda time: (reach * np.sin(6 * time), 0, reach * np.cos(4 * time) / 2))
    tree.links.new(length.outputs["Factor"], wind.inputs["Scale"])
    tree.links.new(wind.outputs["Vector"], move.inputs["Offset"])
    tree.links.new(source.outputs[0], move.inputs["Geometry"])
    tree.links.new(move.outputs[0], result.inputs[0])
    hair.modifiers.new("sway", "NODES").node_group = tree


def furry_ball(place: Vector, radius: float, colour: Vector, seed: int) -> Any:
    """A toy with eyes and swaying, drooping hair."""
    strands, points = 2500, 3
    random = np.random.default_rng(seed)
    material = paint(colour, 0.45)
    body = ball(place, radius, material)
    roots = directions(random, strands)[:, None]
    growth = (roots + 0.3 * directions(random, strands)[:, None]) * random.uniform(0.3, 0.55, (strands, 1, 1))
    share = np.linspace(0, 1, points)[None, :, None]
    positions = radius * (roots + growth * share + np.array([0, 0, -0.15]) * share**2)
    curves = bpy.data.hair_curves.new("hair")
    curves.add_curves([points] * strands)
    curves.attributes["position"].data.foreach_set("vector", positions.ravel())
    radii = np.tile(np.linspace(0.016, 0.004, points) * radius, strands)
    curves.attributes.new("radius", "FLOAT", "POINT").data.foreach_set("value", radii)
    hair = add(curves, (0, 0, 0), material)
    hair.parent = body
    sway(hair, 0.18 * radius)
    white, black = paint((0.85, 0.85, 0.85), 0.2), paint((0.01, 0.01, 0.01), 0.2)
    for side in (-0.33 * radius, 0.33 * radius):
        ball((side, -1.15 * radius, 0.35 * radius), 0.25 * radius, white).parent = body
        ball((side, -1.33 * radius, 0.39 * radius), 0.11 * radius, black).parent = body
    return body


def foliage(place: Vector, spread: Vector, count: int, leaf: float, material: Any, seed: int) -> Any:
    """Clumps of leaves on twigs, which rock about `place` in the wind."""
    random = np.random.default_rng(seed)
    tips = (directions(random, 14) * random.uniform(0.5, 1, (14, 1)) + (0, 0, 1)) * spread
    centres = tips[random.integers(len(tips), size=count)] + random.normal(size=(count, 3)) * spread * 0.17
    midrib = directions(random, count) * leaf / 2
    side = np.cross(midrib, directions(random, count)) * 0.6
    leaves = np.stack([centres - midrib, centres + side, centres + midrib, centres - side], axis=1)
    width = np.array([leaf / 8, 0, 0])
    twigs = np.array([(-width, width, tip + width / 3, tip - width / 3) for tip in tips])
    faces = np.arange(4 * (count + len(tips))).reshape(-1, 4).tolist()
    thing = quads(np.concatenate([leaves, twigs]), faces, place, material)
    animate(thing, "rotation_euler", lambda time: (0, 0.04 * np.sin(4 * time + seed), 0))
    return thing


def potted_plant(place: Vector, height: float, pot: Any, leaves: Any, seed: int) -> None:
    """A shrub in a pot."""
    lathe(place, [(0, 0), (0.11, 0), (0.16, 0.28), (0.14, 0.28), (0.13, 0.24), (0, 0.24)], height, pot)
    x, y, z = place
    foliage((x, y, z + 0.24 * height), (0.28 * height, 0.28 * height, 0.4 * height), 350, 0.1 * height, leaves, seed)


def grass(place: Vector, size: tuple[float, float], count: int, height: float, material: Any, seed: int) -> None:
    """A patch of leaning blades."""
    random = np.random.default_rng(seed)
    roots = random.uniform(-0.5, 0.5, (count, 3)) * (*size, 0)
    tips = roots + (0.4 * directions(random, count) + (0, 0, 0.8)) * height
    side = directions(random, count) * (1, 1, 0) * height / 16
    blades = np.stack([roots - side, roots + side, tips + side / 5, tips - side / 5], axis=1)
    quads(blades, np.arange(4 * count).reshape(-1, 4).tolist(), place, material)


def fence(start: Vector, length: float, height: float, bar: float, gap: float, material: Any) -> None:
    """Upright bars and two rails, along x."""
    x, y, z = start
    for offset in np.arange(0, length, gap).tolist():
        box((x + offset, y, z + height / 2), (bar, 0.015, height), material)
    for share in (0.25, 0.8):
        box((x + length / 2, y + 0.02, z + share * height), (length, 0.02, bar), material)


def books(start: Vector, length: float, height: float, seed: int) -> None:
    """A row of books, along x."""
    random = np.random.default_rng(seed)
    colours = ((0.45, 0.06, 0.04), (0.05, 0.14, 0.3), (0.7, 0.6, 0.4), (0.07, 0.22, 0.12), (0.7, 0.35, 0.05))
    covers = [paint(colour, 0.6) for colour in colours]
    x, y, z = start
    while x < start[0] + length:
        thick, tall = random.uniform(0.12, 0.26) * height, random.uniform(0.7, 1) * height
        box((x + thick / 2, y, z + tall / 2), (0.92 * thick, 0.65 * height, tall), covers[random.integers(len(covers))])
        x += thick


def table(place: Vector, size: Vector, top: Any, legs: Any) -> None:
    """A table that stands at `place`."""
    x, y, z = place
    width, depth, height = size
    box((x, y, z + height - 0.02), (width, depth, 0.04), top, 0.01)
    for across in (-0.44, 0.44):
        for back in (-0.42, 0.42):
            box((x + across * width, y + back * depth, z + height / 2 - 0.02), (0.03, 0.03, height - 0.04), legs)


def sofa(place: Vector, cloth: Any, cushion: Any) -> None:
    """Two seats that face -y."""
    x, y, z = place
    box((x, y, z + 0.2), (1.9, 0.85, 0.2), cloth, 0.03)
    for side in (-1, 1):
        box((x + 0.43 * side, y - 0.05, z + 0.38), (0.84, 0.8, 0.17), cloth, 0.06)
        box((x + 0.43 * side, y + 0.32, z + 0.66), (0.84, 0.2, 0.5), cloth, 0.07)
        box((x + 0.95 * side, y, z + 0.32), (0.18, 0.88, 0.62), cloth, 0.05)
        pillow = box((x + 0.6 * side, y + 0.1, z + 0.64), (0.4, 0.12, 0.38), cushion, 0.05)
        pillow.rotation_euler = (-0.3, 0, -0.3 * side)
