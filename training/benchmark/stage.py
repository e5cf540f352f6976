"""Materials, shapes, lights, the camera and their motion, in Blender's open scene."""

from collections.abc import Callable
from typing import Any

import bpy  # type: ignore[import-not-found]
import numpy as np
from mathutils import Matrix  # type: ignore[import-not-found]
from mathutils import Vector as Direction
from textures import SIDE, Array, Vector

FRAMES = 16


def clear(horizon: Vector, zenith: Vector) -> None:
    """Starts an empty scene under a graded sky, with Blender's factory settings but for shorter light paths."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    scene.frame_end = FRAMES
    scene.cycles.max_bounces, scene.cycles.diffuse_bounces, scene.cycles.caustics_reflective = 8, 2, False
    scene.world = bpy.data.worlds.new("sky")
    tree = scene.world.node_tree
    place, axes, ramp = (tree.nodes.new(f"ShaderNode{kind}") for kind in ("TexCoord", "SeparateXYZ", "ValToRGB"))
    low, high = ramp.color_ramp.elements
    low.color, high.color, high.position = (*horizon, 1), (*zenith, 1), 0.4
    tree.links.new(place.outputs["Generated"], axes.inputs[0])
    tree.links.new(axes.outputs["Z"], ramp.inputs[0])
    tree.links.new(ramp.outputs["Color"], tree.nodes["Background"].inputs["Color"])


def paint(colour: Vector | Array, roughness: float, repeat: float = 1.0, metal: float = 0.0) -> Any:
    """A Principled material of one colour, or of a picture that repeats every `repeat` metres."""
    material = bpy.data.materials.new("paint")
    tree = material.node_tree
    inputs = tree.nodes["Principled BSDF"].inputs
    inputs["Roughness"].default_value = roughness
    inputs["Metallic"].default_value = metal
    if isinstance(colour, tuple):
        inputs["Base Color"].default_value = (*colour, 1)
        return material
    place, picture = tree.nodes.new("ShaderNodeTexCoord"), tree.nodes.new("ShaderNodeTexImage")
    picture.image = bpy.data.images.new("picture", SIDE, SIDE, float_buffer=True)
    picture.image.pixels.foreach_set(np.dstack([colour, np.ones((SIDE, SIDE))]).astype(np.float32).ravel())
    picture.projection = "BOX"
    picture.texture_mapping.scale = (1 / repeat,) * 3
    tree.links.new(place.outputs["Object"], picture.inputs["Vector"])
    tree.links.new(picture.outputs["Color"], inputs["Base Color"])
    return material


def glass(colour: Vector) -> Any:
    """Smooth, solid glass."""
    material = paint(colour, 0.0)
    material.node_tree.nodes["Principled BSDF"].inputs["Transmission Weight"].default_value = 1.0
    return material


def add(data: Any, place: Vector, material: Any = None) -> Any:
    """Puts a mesh, curves, a light or a camera into the scene."""
    thing = bpy.data.objects.new(data.name, data)
    thing.location = place
    bpy.context.scene.collection.objects.link(thing)
    if material:
        data.materials.append(material)
    return thing


def quads(points: Array, faces: list[list[int]], place: Vector, material: Any) -> Any:
    """A mesh from its corners."""
    mesh = bpy.data.meshes.new("mesh")
    mesh.from_pydata(points.reshape(-1, 3).tolist(), [], faces)
    return add(mesh, place, material)


def box(place: Vector, size: Vector, material: Any, bevel: float = 0.0) -> Any:
    """A box about `place`, perhaps with rounded edges."""
    corners = np.array([(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)]) * size
    faces = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
    thing = quads(corners, faces, place, material)
    if bevel:
        thing.data.shade_smooth()
        rounding = thing.modifiers.new("bevel", "BEVEL")
        rounding.width, rounding.segments, rounding.harden_normals = bevel, 3, True
    return thing


def lathe(place: Vector, outline: list[tuple[float, float]], scale: float, material: Any) -> Any:
    """Turns an outline of radii and heights about the vertical."""
    steps = 32
    angles = np.arange(steps) * 2 * np.pi / steps
    points = np.array([[(r * np.cos(a), r * np.sin(a), z) for a in angles] for r, z in outline]) * scale
    faces = [
        [ring + step, ring + (step + 1) % steps, ring + steps + (step + 1) % steps, ring + steps + step]
        for ring in range(0, (len(outline) - 1) * steps, steps)
        for step in range(steps)
    ]
    thing = quads(points, faces, place, material)
    thing.data.shade_smooth()
    thing.data.set_sharp_from_angle(angle=0.9)
    return thing


def ball(place: Vector, radius: float, material: Any) -> Any:
    """A sphere."""
    return lathe(place, [(np.sin(a), -np.cos(a)) for a in np.linspace(0, np.pi, 17)], radius, material)


def monkey(place: Vector, size: float, rotation: Vector, material: Any) -> Any:
    """Blender's own model, smoothed."""
    bpy.ops.mesh.primitive_monkey_add(location=place, rotation=rotation)
    thing = bpy.context.object
    thing.data.transform(Matrix.Scale(size / 2, 4))
    thing.data.shade_smooth()
    thing.data.materials.append(material)
    thing.modifiers.new("smooth", "SUBSURF").render_levels = 2
    return thing


def facing(place: Vector, target: Vector) -> Any:
    """The rotation that turns a light or a camera toward `target`."""
    return (Direction(target) - Direction(place)).to_track_quat("-Z", "Y").to_euler()


def light(kind: str, place: Vector, target: Vector, power: float, colour: Vector, **settings: float) -> Any:
    """A lamp that points at `target`."""
    data = bpy.data.lights.new("light", kind)
    data.energy, data.color = power, colour
    for name, value in settings.items():
        setattr(data, name, value)
    thing = add(data, place)
    thing.rotation_euler = facing(place, target)
    return thing


def animate(thing: Any, field: str, value: Callable[[float], Any]) -> None:
    """Keys a field at a time that runs from 0 to 1 over the shot, and a frame beyond each end for the motion pass."""
    for frame in range(FRAMES + 2):
        setattr(thing, field, value((frame - 1) / (FRAMES - 1)))
        thing.keyframe_insert(field, frame=frame)


def along(start: Vector, end: Vector) -> Callable[[float], Vector]:
    """Even motion along a line."""
    return lambda time: tuple(Direction(start) * (1 - time) + Direction(end) * time)


def camera(place: Callable[[float], Vector], target: Callable[[float], Vector], lens_mm: float) -> Any:
    """Adds the moving camera, and returns its lens."""
    thing = bpy.context.scene.camera = add(bpy.data.cameras.new("camera"), place(0))
    thing.data.lens = lens_mm
    animate(thing, "location", place)
    animate(thing, "rotation_euler", lambda time: facing(place(time), target(time)))
    return thing.data
