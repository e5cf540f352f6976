"""The benchmark's four Cycles scenes, which need no files.

Tune on `tuning` alone. The other three are for reporting: nothing is trained or tuned on them, and they are never
changed to move a figure.
"""

import numpy as np
from props import GOBLET, VASE, books, fence, foliage, furry_ball, grass, potted_plant, sofa, table
from stage import along, animate, ball, box, camera, clear, glass, lathe, light, monkey, paint
from textures import courses, marble, mottled, ornament, painting

WARM, COOL = (1.0, 0.82, 0.62), (0.75, 0.86, 1.0)


def still_life() -> None:
    """A marble model, glassware and a hopping furry toy on a table, under two soft lamps. The camera arcs."""
    clear((0.1, 0.1, 0.11), (0.16, 0.18, 0.22))
    wood = courses((0.16, 0.07, 0.03), (0.42, 0.23, 0.1), (0.03, 0.015, 0.01), (1, 8), 12, 1)
    box((0, 0, -0.05), (9, 5, 0.1), paint(wood, 0.4, 3))
    paper = ornament((0.05, 0.13, 0.15), (0.2, 0.3, 0.28), (0.4, 0.33, 0.15), 2)
    box((0, 1.9, 1.5), (9, 0.1, 3), paint(paper, 0.8, 1.1))
    brass = paint((0.85, 0.6, 0.25), 0.28, metal=1)
    lathe((0, 0.4, 0), [(0, 0), (0.36, 0), (0.36, 0.06), (0.14, 0.12), (0.09, 0.3), (0.14, 0.5), (0, 0.5)], 1, brass)
    monkey((0, 0.35, 0.85), 1.1, (-0.1, 0, 0.3), paint(marble((0.72, 0.62, 0.48), (0.25, 0.06, 0.03), 2), 0.35, 1.2))
    lathe((-1.05, -0.2, 0.001), GOBLET, 1.0, glass((1, 1, 1)))
    ball((-0.45, -0.65, 0.201), 0.2, glass((0.7, 0.95, 0.85)))
    books((-1.9, 1.2, 0), 0.9, 0.75, 3)
    china = ornament((0.75, 0.75, 0.72), (0.03, 0.08, 0.4), (0.03, 0.08, 0.4), 3)
    lathe((1.45, 1.2, 0), VASE, 1.2, paint(china, 0.15, 0.7))
    toy = furry_ball((0, 0, 0), 0.27, (0.8, 0.3, 0.07), 4)
    animate(toy, "location", lambda time: (1.15 - 0.3 * time, -0.35, 0.36 + 0.14 * np.sin(np.pi * time)))
    light("AREA", (-2.5, -2.5, 3.2), (0, 0, 0.5), 190, (1, 0.93, 0.82), size=1.5)
    light("AREA", (3, 0.5, 2.6), (0, 0, 0.5), 70, COOL, size=1)
    camera(along((-0.45, -3.9, 1.5), (0.25, -3.85, 1.4)), along((-0.1, 0, 0.55), (0.06, 0, 0.55)), 40)


def interior() -> None:
    """A living room with a glossy floor, lit off its ceiling and by a spot that sweeps a wall. The camera walks in."""
    clear((0.02, 0.02, 0.02), (0.02, 0.02, 0.03))
    boards = courses((0.15, 0.08, 0.04), (0.33, 0.2, 0.1), (0.04, 0.02, 0.01), (2, 12), 8, 11)
    box((0, 0.5, -0.05), (6, 5, 0.1), paint(boards, 0.15, 2.4))
    white, dark = paint((0.78, 0.76, 0.72), 0.8), paint((0.03, 0.03, 0.03), 0.4)
    box((0, 1, 2.65), (6, 4, 0.1), white)
    box((0, 3, 1.3), (6, 0.1, 2.6), white)
    box((0, 2.94, 0.06), (6, 0.03, 0.12), white)
    box((3, 1, 1.3), (0.1, 4, 2.6), paint((0.25, 0.42, 0.4), 0.8))
    bricks = courses((0.3, 0.1, 0.06), (0.55, 0.27, 0.16), (0.5, 0.47, 0.42), (12, 4), 1, 12)
    box((-3, 1, 1.3), (0.1, 4, 2.6), paint(bricks, 0.9, 1.3))
    cloth = paint(mottled((0.08, 0.15, 0.27), (0.14, 0.24, 0.38), 13, 0.4), 0.9)
    sofa((-0.9, 2.4, 0), cloth, paint(ornament((0.7, 0.45, 0.1), (0.8, 0.75, 0.6), (0.3, 0.1, 0.03), 2), 0.9, 0.4))
    box((-0.9, 2.93, 1.65), (1.4, 0.04, 0.85), dark)
    box((-0.9, 2.92, 1.65), (1.3, 0.04, 0.75), paint(painting(14), 0.6, 1.6))
    oak = paint(mottled((0.35, 0.22, 0.1), (0.5, 0.34, 0.18), 15), 0.5)
    for x in (0.9, 2.3):
        box((x, 2.78, 1), (0.04, 0.34, 2), oak)
    for shelf, filled in enumerate((1.2, 0.7, 1.1, 0.5, 0.0)):
        box((1.6, 2.785, 0.1 + 0.46 * shelf), (1.36, 0.32, 0.04), oak)
        books((0.95, 2.76, 0.12 + 0.46 * shelf), filled, 0.32, 16 + shelf)
    table((-0.7, 1.1, 0), (1.1, 0.6, 0.4), oak, dark)
    lathe((-0.5, 1.1, 0.4), VASE, 0.35, paint((0.6, 0.08, 0.04), 0.15))
    ball((1.3, 1.2, 0.22), 0.22, paint((0.9, 0.62, 0.45), 0.2, metal=1))
    potted_plant((-2.4, 2.1, 0), 1.6, white, paint((0.07, 0.22, 0.05), 0.4), 21)
    light("AREA", (0, 0.8, 2.1), (0, 0.801, 3), 130, (1, 0.92, 0.8), size=3.6)
    spot = light("SPOT", (0, 0, 0), (1, 0.6, 0.1), 120, WARM, spot_size=0.9, spot_blend=0.5, shadow_soft_size=0.08)
    animate(spot, "location", along((0.4, 0.3, 1.2), (0.4, 1.0, 1.3)))
    camera(along((0.25, -2.3, 1.25), (-0.05, -1.95, 1.2)), along((0.15, 3, 0.95), (-0.25, 3, 0.95)), 26)


def garden() -> None:
    """Trees, grass, a fence and a rolling ball in the sun, with near and far out of focus. The camera tracks."""
    clear((0.6, 0.7, 0.8), (0.16, 0.32, 0.7))
    box((0, 0, -0.05), (200, 200, 0.1), paint(mottled((0.06, 0.11, 0.02), (0.2, 0.24, 0.06), 31), 0.9, 4))
    paving = courses((0.28, 0.25, 0.21), (0.48, 0.42, 0.34), (0.07, 0.07, 0.04), (4, 6), 1, 32)
    box((0, -0.1, 0), (14, 1.5, 0.04), paint(paving, 0.8, 1.8))
    green = paint(mottled((0.05, 0.16, 0.02), (0.25, 0.36, 0.05), 33), 0.5, 2)
    autumn = paint(mottled((0.5, 0.12, 0.02), (0.65, 0.42, 0.05), 34), 0.5, 2)
    grass((0, -1.7, 0), (5, 1.6), 2500, 0.16, green, 35)
    grass((0, 1.1, 0), (8, 0.9), 2000, 0.22, green, 36)
    fence((-5, 1.3, 0), 10, 0.95, 0.05, 0.15, paint((0.8, 0.8, 0.76), 0.5))
    bark = paint(mottled((0.06, 0.04, 0.02), (0.2, 0.14, 0.08), 37), 0.9)
    trees = ((-2, 2.6, 1.0, green), (2.8, 5, 1.2, autumn), (-5.5, 13, 2.0, autumn), (0.5, 17, 2.0, green))
    for seed, (x, y, size, leaves) in enumerate(trees):
        lathe((x, y, 0), [(0.12, 0), (0.08, 0.2), (0.06, 0.95), (0, 1.1)], size, bark)
        foliage((x, y, 0.85 * size), (size, size, 0.7 * size), 1400, 0.17 * size, leaves, 38 + seed)
    clay = paint((0.5, 0.18, 0.08), 0.8)
    potted_plant((1.3, 0.35, 0.02), 1.1, clay, paint(mottled((0.05, 0.2, 0.04), (0.7, 0.1, 0.3), 43), 0.5, 0.5), 44)
    foliage((-0.85, -2.9, 0.3), (0.22, 0.22, 0.36), 200, 0.07, green, 45)
    toy = ball((0, 0, 0), 0.24, paint(ornament((0.7, 0.05, 0.04), (0.85, 0.8, 0.7), (0.85, 0.6, 0.1), 1), 0.3, 0.4))
    animate(toy, "location", along((-0.6, -0.2, 0.26), (0.05, -0.2, 0.26)))
    animate(toy, "rotation_euler", along((0, 0, 0), (0, 0.65 / 0.24, 0)))
    light("SUN", (4, -2.5, 4), (0, 0, 0), 3.5, (1, 0.94, 0.82), angle=0.02)
    lens = camera(along((-0.15, -4.6, 1.05), (0.15, -4.55, 1.08)), along((-0.15, 0, 0.75), (0.2, 0, 0.75)), 38)
    lens.dof.use_dof, lens.dof.focus_distance, lens.dof.aperture_fstop = True, 4.6, 0.6


def tuning() -> None:
    """A roofed terrace: sun and shade, glossy tiles, glass, fur, leaves, a railing, a moving lamp, shallow focus."""
    clear((0.65, 0.65, 0.7), (0.2, 0.35, 0.65))
    box((0, 0, -0.15), (200, 200, 0.1), paint(mottled((0.1, 0.13, 0.04), (0.3, 0.26, 0.12), 51), 0.9, 6))
    tiles = ornament((0.42, 0.36, 0.28), (0.08, 0.16, 0.25), (0.25, 0.08, 0.04), 2)
    box((0, -0.5, -0.05), (8, 5, 0.1), paint(tiles, 0.2, 1.1))
    plaster = paint(mottled((0.6, 0.5, 0.36), (0.72, 0.64, 0.5), 52), 0.9, 2)
    stone = courses((0.25, 0.23, 0.2), (0.55, 0.48, 0.38), (0.12, 0.11, 0.1), (8, 4), 1, 53)
    box((-2.4, 0.5, 1.2), (0.1, 3, 2.4), paint(stone, 0.8, 1.6))
    box((-1.2, 2, 1.2), (2.5, 0.1, 2.4), plaster)
    box((-1.1, 0.7, 2.45), (2.8, 2.8, 0.1), plaster)
    box((-1.3, 1.94, 1.45), (0.9, 0.04, 0.6), paint(painting(54), 0.5, 1.2))
    iron = paint((0.04, 0.04, 0.045), 0.4)
    fence((0.1, 1.95, 0), 3.9, 0.95, 0.022, 0.12, iron)
    wood = paint(courses((0.2, 0.1, 0.04), (0.45, 0.28, 0.13), (0.05, 0.03, 0.02), (1, 10), 10, 55), 0.45, 1.2)
    table((-0.75, 0.1, 0), (1.5, 0.8, 0.55), wood, iron)
    monkey((-1.1, 0.2, 0.78), 0.55, (-0.4, 0, 0.6), paint(mottled((0.05, 0.3, 0.25), (0.6, 0.4, 0.15), 56), 0.4, 0.8))
    lathe((-0.45, -0.1, 0.551), GOBLET, 0.5, glass((1, 0.92, 0.9)))
    ball((1.25, -0.5, 0.251), 0.25, glass((0.9, 0.95, 1)))
    lathe((-1.9, 1.3, 0), VASE, 0.95, paint((0.8, 0.8, 0.82), 0.25, metal=1))
    books((-0.75, 0.35, 0.55), 0.5, 0.28, 57)
    leaves = paint(mottled((0.04, 0.15, 0.03), (0.22, 0.35, 0.07), 58), 0.45)
    potted_plant((1.7, 1.1, 0), 1.5, paint((0.1, 0.2, 0.4), 0.3), leaves, 59)
    for seed, (x, y) in enumerate(((1.2, 9), (5.5, 11))):
        foliage((x, y, -0.1), (1.6, 1.6, 1.4), 1200, 0.3, leaves, 60 + seed)
    toy = furry_ball((0, 0, 0), 0.22, (0.55, 0.4, 0.7), 62)
    animate(toy, "location", along((0.25, -0.2, 0.3), (0.6, -0.4, 0.33)))
    light("SUN", (2, 2.5, 4), (0, 0, 0), 3, (1, 0.95, 0.85), angle=0.03)
    lamp = light("SPOT", (0, 0, 0), (-0.3, 1, 0.5), 70, WARM, spot_size=1.5, spot_blend=0.4, shadow_soft_size=0.06)
    animate(lamp, "location", along((-1.5, 0.9, 1.2), (-0.8, 0.9, 1.2)))
    lens = camera(along((0.5, -3.9, 1.3), (0.1, -3.75, 1.4)), along((0.1, 0, 0.75), (-0.15, 0, 0.75)), 33)
    lens.dof.use_dof, lens.dof.focus_distance, lens.dof.aperture_fstop = True, 3.9, 0.8


SCENES = {build.__name__: build for build in (tuning, still_life, interior, garden)}
