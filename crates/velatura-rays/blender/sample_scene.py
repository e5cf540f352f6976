"""Builds a small scene with a moving camera and a moving ball, to check `velatura reconstruct` against Cycles.

blender --background --python sample_scene.py --python render.py -- FOLDER --samples 1
"""

from typing import Any

import bpy  # type: ignore[import-not-found]

Vector = tuple[float, float, float]
FRAMES = 24


def paint(colour: Vector, roughness: float, metallic: float = 0.0, checks: float = 0.0) -> None:
    """Gives the newest object a material."""
    material = bpy.data.materials.new("paint")
    material.use_nodes = True
    tree = material.node_tree
    inputs = tree.nodes["Principled BSDF"].inputs
    inputs["Base Color"].default_value = (*colour, 1.0)
    inputs["Roughness"].default_value, inputs["Metallic"].default_value = roughness, metallic
    if checks:
        checker = tree.nodes.new("ShaderNodeTexChecker")
        checker.inputs["Color1"].default_value, checker.inputs["Scale"].default_value = (*colour, 1.0), checks
        tree.links.new(checker.outputs["Color"], inputs["Base Color"])
    bpy.context.object.data.materials.append(material)


def move(thing: Any, start: Vector, end: Vector) -> None:
    """Carries an object from one place to another over the frames."""
    for frame, place in ((0, start), (FRAMES + 1, end)):
        thing.location = place
        thing.keyframe_insert("location", frame=frame)


def build() -> None:
    """Replaces the open scene."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.context.preferences.edit.keyframe_new_interpolation_type = "LINEAR"
    scene, mesh = bpy.context.scene, bpy.ops.mesh
    scene.render.resolution_x, scene.render.resolution_y, scene.frame_end = 256, 144, FRAMES
    scene.world = bpy.data.worlds.new("sky")
    scene.world.color = (0.2, 0.3, 0.5)
    mesh.primitive_plane_add(size=12)
    paint((0.7, 0.7, 0.6), 0.5, checks=15)
    mesh.primitive_cube_add(size=1, location=(0, 3, 1), scale=(7, 0.2, 2))
    paint((0.2, 0.5, 0.3), 0.9)
    mesh.primitive_monkey_add(size=1.4, location=(-1.2, 0.8, 0.7))
    paint((0.8, 0.4, 0.2), 0.6)
    mesh.primitive_torus_add(location=(1.4, 1.2, 0.8), rotation=(1.2, 0, 0.4), major_radius=0.6, minor_radius=0.2)
    bpy.ops.object.shade_smooth()
    paint((0.9, 0.9, 0.9), 0.3, metallic=1.0)
    mesh.primitive_uv_sphere_add(radius=0.35)
    bpy.ops.object.shade_smooth()
    paint((0.1, 0.2, 0.8), 0.4)
    move(bpy.context.object, (0.8, -0.4, 0.35), (-0.2, -0.8, 0.35))
    for place, watts in (((-3, -2, 4), 350), ((3, 0, 3), 120)):
        bpy.ops.object.light_add(type="AREA", radius=2, location=place)
        bpy.context.object.data.energy = watts
    bpy.ops.object.camera_add(rotation=(1.25, 0, 0))
    scene.camera = bpy.context.object
    scene.camera.data.lens = 35
    move(scene.camera, (-0.5, -5, 2), (0.4, -4.6, 2.3))


build()
