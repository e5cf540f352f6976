"""Arrays on a CUDA device, which lend their memory through DLPack."""

import sys
from collections.abc import Callable
from typing import Any

from ._errors import InputError
from ._host import check_shape, is_instance

CUDA = 2
"""DLPack's number for the kind of device."""
LEGACY_STREAM = 1
"""What DLPack and the driver both call the default stream."""

Enqueue = Callable[[dict[str, Any], tuple[int, int]], None]
OutputShape = Callable[[tuple[int, ...]], tuple[int, ...]]
"""From the shape of an image to that of its result."""


def device_of(image: Any) -> int | None:
    """The number of its CUDA device, if it is on one."""
    if is_instance(image, "torch", "Tensor"):
        return int(image.get_device()) if image.is_cuda else None
    kind, index = image.__dlpack_device__() if hasattr(image, "__dlpack_device__") else (None, 0)
    return int(index) if kind == CUDA else None


def _capsule(image: Any, stream: int) -> Any:
    """Its library puts `stream` behind the work that makes it."""
    if is_instance(image, "torch", "Tensor"):
        image = image.detach()
    return image if isinstance(image, str) else image.__dlpack__(stream=stream or LEGACY_STREAM)


def _lend(images: dict[str, Any], device: int, stream: int, enqueue: Enqueue) -> None:
    enqueue({name: _capsule(image, stream) for name, image in images.items()}, (device, stream))


def _torch(images: dict[str, Any], device: int, output_shape: OutputShape, enqueue: Enqueue) -> Any:
    """On the current stream, which is in order already, and whose allocator keeps what is freed in order too."""
    torch, out = sys.modules["torch"], images.get("out")
    stream, lent = torch.cuda.current_stream(device).cuda_stream, {}
    for name, tensor in images.items():
        if not isinstance(tensor, torch.Tensor):
            lent[name] = _capsule(tensor, stream)
            continue
        if name != "out":
            odd = tensor.dtype in (torch.bfloat16, torch.float64, torch.bool)
            tensor = (tensor.float() if odd else tensor).contiguous()
        if name == "image" and out is None:
            result = tensor.new_empty(output_shape(tensor.shape))
            lent["out"] = torch.to_dlpack(result)
        lent[name] = torch.to_dlpack(tensor)
    enqueue(lent, (device, stream))
    return result.to(images["image"].dtype) if out is None else out


def _cupy(images: dict[str, Any], device: int, output_shape: OutputShape, enqueue: Enqueue) -> Any:
    cupy, image = sys.modules["cupy"], images["image"]
    arrays, out = dict(images), images.get("out")
    with cupy.cuda.Device(device):
        for name, array in images.items():
            if name != "out" and isinstance(array, cupy.ndarray):
                arrays[name] = cupy.ascontiguousarray(array, "float32" if array.dtype in ("float64", "bool") else None)
        if out is None:
            arrays["out"] = cupy.empty(output_shape(image.shape), arrays["image"].dtype)
        _lend(arrays, device, cupy.cuda.get_current_stream().ptr, enqueue)
        return out if out is not None else arrays["out"].astype(image.dtype, copy=False)


def render(images: dict[str, Any], device: int, stream: int | None, output_shape: OutputShape, enqueue: Enqueue) -> Any:
    """Enqueues a frame, and returns its output."""
    image = images["image"]
    for name, other in images.items():
        if isinstance(other, str) and name == "motion":
            continue
        if other is not image and device_of(other) != device:
            raise InputError(f"the image is on CUDA device {device}, and {name} is not: move it there")
        check_shape(name, other.shape)
    if stream is not None and "out" not in images:
        raise InputError("with stream=, give out= too; PyTorch and CuPy need neither for their current stream")
    if is_instance(image, "torch", "Tensor"):
        # This also puts the thread's current device back afterwards.
        with sys.modules["torch"].cuda.device(device):
            if stream is None:
                return _torch(images, device, output_shape, enqueue)
            _lend(images, device, stream, enqueue)
            return images["out"]
    if stream is None and is_instance(image, "cupy", "ndarray"):
        return _cupy(images, device, output_shape, enqueue)
    if "out" not in images:
        raise InputError(f"a {type(image).__name__} cannot be made here: give an array to write to as out=")
    _lend(images, device, stream or 0, enqueue)
    return images["out"]
