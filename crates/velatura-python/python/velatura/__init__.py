"""Neural rendering of NumPy arrays, Pillow images and CUDA tensors, and of files, folders and video.

result = velatura.render(image, intensity=0.8)
velatura.render_file("in.mp4", "out.mp4")
"""

from ._controls import CONTROLS
from ._errors import DeviceError, Error, FileError, InputError, ModelError, TooLargeError, UnavailableError
from ._files import render_file
from ._native import Model, __version__
from ._options import Options
from ._renderer import Renderer, Selection, clear_cache, render

__all__ = [
    "CONTROLS",
    "DeviceError",
    "Error",
    "FileError",
    "InputError",
    "Model",
    "ModelError",
    "Options",
    "Renderer",
    "Selection",
    "TooLargeError",
    "UnavailableError",
    "__version__",
    "clear_cache",
    "render",
    "render_file",
]
