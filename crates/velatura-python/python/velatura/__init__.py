"""Neural rendering of NumPy arrays, Pillow images and CUDA tensors.

result = velatura.render(image, intensity=0.8)
"""

from ._errors import DeviceError, Error, InputError, ModelError, TooLargeError, UnavailableError
from ._native import Model, __version__
from ._options import Options
from ._renderer import Renderer, Selection, clear_cache, render

__all__ = [
    "DeviceError",
    "Error",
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
]
