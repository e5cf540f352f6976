"""Renders a scene's frames for `velatura reconstruct`: the passes, a jittered camera and cameras.json.

blender --background scene.blend --python render.py -- FOLDER [--samples N] [--no-jitter]
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import bpy  # type: ignore[import-not-found]

PASSES = ("z", "normal", "vector", "diffuse_color", "glossy_color", "transmission_color", "emit", "environment")
PHASES = 32


def halton(index: int, base: int) -> float:
    """The digits of `index`, mirrored about the point."""
    return (index % base + halton(index // base, base)) / base if index else 0.0


def set_up(scene: Any, samples: int | None) -> None:
    """Turns on what the filters need, and turns off what would mislead them."""
    scene.render.engine = "CYCLES"
    scene.render.use_motion_blur = scene.render.use_compositing = scene.render.use_sequencer = False
    if hasattr(scene.render.image_settings, "media_type"):
        scene.render.image_settings.media_type = "MULTI_LAYER_IMAGE"
    scene.render.image_settings.file_format = "OPEN_EXR_MULTILAYER"
    scene.render.image_settings.color_depth = "32"
    scene.cycles.use_denoising = False
    scene.cycles.use_animated_seed = True
    scene.cycles.samples = samples or scene.cycles.samples
    for layer in scene.view_layers:
        for name in PASSES:
            setattr(layer, f"use_pass_{name}", True)


def render_frame(scene: Any, path: Path, jitter: tuple[float, float]) -> dict[str, Any]:
    """Renders the current frame with its samples moved by `jitter` pixels, and describes the camera."""
    render, lens = scene.render, scene.camera.data
    width, height = (side * render.resolution_percentage // 100 for side in (render.resolution_x, render.resolution_y))
    graph = bpy.context.evaluated_depsgraph_get()
    camera = scene.camera.evaluated_get(graph)
    projection = camera.calc_matrix_camera(
        graph, x=width, y=height, scale_x=render.pixel_aspect_x, scale_y=render.pixel_aspect_y
    )
    description = {
        "world_to_view": [list(row) for row in camera.matrix_world.normalized().inverted()],
        "view_to_clip": [list(row) for row in projection],
        "jitter": jitter,
    }
    # A shift is a fraction of the side that the sensor is fitted to, with y up.
    across, down = width * render.pixel_aspect_x, height * render.pixel_aspect_y
    side = {"HORIZONTAL": across, "VERTICAL": down}.get(lens.sensor_fit, max(across, down))
    shift = (lens.shift_x, lens.shift_y)
    lens.shift_x += jitter[0] * render.pixel_aspect_x / side
    lens.shift_y -= jitter[1] * render.pixel_aspect_y / side
    render.filepath = str(path)
    bpy.ops.render.render(write_still=True)
    lens.shift_x, lens.shift_y = shift
    return description


def main() -> None:
    """Renders every frame of the scene's range."""
    parser = argparse.ArgumentParser(prog="render.py", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--samples", type=int, help="samples a pixel [default: the scene's]")
    parser.add_argument("--no-jitter", action="store_true", help="keep Cycles' own antialiasing")
    args = parser.parse_args(sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else [])
    scene, folder = bpy.context.scene, args.folder.resolve()
    set_up(scene, args.samples)
    if not args.no_jitter:
        # The narrowest filter makes each pixel a point sample.
        scene.cycles.pixel_filter_type, scene.cycles.filter_width = "GAUSSIAN", 0.01
    frames = {}
    last_camera = None
    for number in range(scene.frame_start, scene.frame_end + 1):
        # This also changes to the camera that a marker binds.
        scene.frame_set(number)
        if scene.camera is None:
            sys.exit(f"error: the scene has no camera at frame {number}; add one, or bind one to a marker")
        phase = number % PHASES + 1
        jitter = (0.0, 0.0) if args.no_jitter else (halton(phase, 2) - 0.5, halton(phase, 3) - 0.5)
        frames[number] = render_frame(scene, folder / f"frame_{number:04}.exr", jitter)
        frames[number]["reset"] = scene.camera != last_camera
        last_camera = scene.camera
        staged = folder / ".cameras.json"
        staged.write_text(json.dumps({"frames": frames}))
        staged.replace(folder / "cameras.json")


if __name__ == "__main__":
    main()
