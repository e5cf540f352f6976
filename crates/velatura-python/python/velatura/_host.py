"""Images in host memory: NumPy arrays, Pillow images and PyTorch's CPU tensors."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError

Array = NDArray[Any]
PLAIN_MODES = ("RGB", "RGBA", "L", "LA", "F", "I;16", "I;16L", "I;16B")


def is_instance(value: object, module: str, name: str) -> bool:
    """Whether it has a type of an optional package, without importing that."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def _pillow_samples(image: Any) -> Array:
    if image.mode == "I":
        return np.asarray(image).clip(0, 65535).astype(np.uint16)
    keyed = "transparency" in image.info and image.mode in ("RGB", "L", "P")
    if keyed or image.mode not in PLAIN_MODES:
        clear = keyed or image.mode in ("PA", "RGBa") or (image.mode == "P" and image.palette.mode == "RGBA")
        image = image.convert("RGBA" if clear else {"1": "L", "La": "LA"}.get(image.mode, "RGB"))
    return np.asarray(image)


def samples(name: str, image: Any) -> Array:
    """The image as an array that shares its memory where it can."""
    if is_instance(image, "PIL.Image", "Image"):
        return _pillow_samples(image)
    if is_instance(image, "torch", "Tensor"):
        image = image.float() if image.dtype == sys.modules["torch"].bfloat16 else image
        return np.asarray(image.numpy(force=True))
    if not hasattr(image, "__array__") and not hasattr(image, "__array_interface__"):
        raise InputError(f"{name} is a {type(image).__name__}: give a NumPy array, a Pillow image or a tensor")
    return np.asarray(image)


def check_shape(name: str, shape: tuple[int, ...]) -> None:
    if len(shape) not in (2, 3) or (len(shape) == 3 and shape[2] > 4):
        cure = "give one picture at a time" if len(shape) > 3 else "put channels last"
        raise InputError(f"{name} has the shape {tuple(shape)}, not (height, width, channels): {cure}")


def readable(name: str, array: Array) -> Array:
    """The array, or a copy that the library can read."""
    check_shape(name, array.shape)
    if array.dtype.kind == "b" or (array.dtype.kind == "f" and array.itemsize > 4):
        array = array.astype(np.float32)
    if array.dtype.kind not in "uf" or (array.dtype.kind == "u" and array.itemsize > 2):
        raise InputError(f"{name} holds {array.dtype}, whose white is unknown: give uint8, uint16, or floats up to 1")
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    row = array[:1]
    return array if row.flags.c_contiguous and array.strides[0] >= row.nbytes else np.ascontiguousarray(array)


def colored(array: Array) -> Array:
    """Grey, with or without alpha, as RGB or RGBA."""
    array = np.atleast_3d(array)
    return array if array.shape[2] > 2 else np.ascontiguousarray(array[..., [0, 0, 0, 1][: array.shape[2] + 2]])


def _luma(pixels: Array) -> Array:
    """Rec. 709's, rounded as the command rounds it."""
    whole = pixels.dtype.kind == "u"
    white = np.float32(np.iinfo(pixels.dtype).max if whole else 1)
    red, green, blue = (pixels[..., channel].astype(np.float32) / white for channel in range(3))
    grey = np.where((red == green) & (green == blue), green, 0.2126 * red + 0.7152 * green + 0.0722 * blue)
    return grey * white + 0.5 if whole else grey


def like(image: Any, source: Array, result: Array) -> Any:
    """The result with the channels, the samples and the type of the image."""
    if result.shape[2:] != source.shape[2:]:
        result[..., 2] = _luma(result)
        result = np.ascontiguousarray(result[..., 2:]).reshape(result.shape[:2] + source.shape[2:])
    if source.dtype.kind == "f":
        result = result.astype(source.dtype.newbyteorder("="), copy=False)
    if is_instance(image, "torch", "Tensor"):
        return (
            sys.modules["torch"].from_numpy(result).to(image.device, image.dtype if image.is_floating_point() else None)
        )
    if not is_instance(image, "PIL.Image", "Image"):
        return result
    picture = sys.modules["PIL.Image"].fromarray(result)
    stale = {"transparency", "background", *(["icc_profile"] if image.mode in ("CMYK", "LAB") else [])}
    picture.info = {key: value for key, value in image.info.items() if key not in stale}
    if picture.size != image.size and "dpi" in picture.info:
        # It keeps its size on paper.
        across, down = picture.info["dpi"]
        picture.info["dpi"] = (across * picture.width / image.width, down * picture.height / image.height)
    return picture


def writable(out: Any) -> Array:
    """The memory of `out` itself."""
    if is_instance(out, "torch", "Tensor") and out.device.type == "cpu" and out.dtype != sys.modules["torch"].bfloat16:
        out = out.detach().numpy()
    if not isinstance(out, np.ndarray):
        raise InputError("out must be a NumPy array or a CPU tensor, as the image is in host memory")
    return np.asarray(out)
