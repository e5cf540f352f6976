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


def device_of(image: Any) -> int | None:
    """The number of its CUDA device, if it is on one."""
    if is_instance(image, "torch", "Tensor"):
        return int(image.device.index) if image.is_cuda else None
    kind, index = image.__dlpack_device__() if hasattr(image, "__dlpack_device__") else (None, 0)
    return int(index) if kind == CUDA else None


def _lend(images: dict[str, Any], device: int, stream: int, enqueue: Enqueue) -> None:
    # Each array's library puts the stream behind the work that makes the array.
    stream = stream or LEGACY_STREAM
    lent = {
        name: image if isinstance(image, str) else image.__dlpack__(stream=stream) for name, image in images.items()
    }
    enqueue(lent, (device, stream))


def _torch(images: dict[str, Any], device: int, stream: int | None, enqueue: Enqueue) -> Any:
    torch, image = sys.modules["torch"], images["image"]
    tensors = {name: tensor.detach() for name, tensor in images.items() if isinstance(tensor, torch.Tensor)}
    out = images.get("out")
    with torch.cuda.device(device):
        if stream is None:
            # On the current stream, PyTorch's allocator keeps these in order with the frame.
            stream = torch.cuda.current_stream().cuda_stream
            for name, tensor in tensors.items():
                if name != "out":
                    odd = tensor.dtype in (torch.bfloat16, torch.float64, torch.bool)
                    tensors[name] = (tensor.float() if odd else tensor).contiguous()
            if out is None:
                tensors["out"] = torch.empty_like(tensors["image"])
        _lend(images | tensors, device, stream, enqueue)
    return out if out is not None else tensors["out"].to(image.dtype)


def _cupy(images: dict[str, Any], device: int, enqueue: Enqueue) -> Any:
    cupy, image = sys.modules["cupy"], images["image"]
    arrays, out = dict(images), images.get("out")
    with cupy.cuda.Device(device):
        for name, array in images.items():
            if name != "out" and isinstance(array, cupy.ndarray):
                arrays[name] = cupy.ascontiguousarray(array, "float32" if array.dtype in ("float64", "bool") else None)
        if out is None:
            arrays["out"] = cupy.empty_like(arrays["image"])
        _lend(arrays, device, cupy.cuda.get_current_stream().ptr, enqueue)
        return out if out is not None else arrays["out"].astype(image.dtype, copy=False)


def render(images: dict[str, Any], device: int, stream: int | None, enqueue: Enqueue) -> Any:
    """Enqueues a frame, and returns its output."""
    image = images["image"]
    for name, other in images.items():
        if isinstance(other, str) and name == "motion":
            continue
        if device_of(other) != device:
            raise InputError(f"the image is on CUDA device {device}, and {name} is not: move it there")
        check_shape(name, other.shape)
    if stream is not None and "out" not in images:
        raise InputError("with stream=, give out= too; PyTorch and CuPy need neither for their current stream")
    if is_instance(image, "torch", "Tensor"):
        return _torch(images, device, stream, enqueue)
    if stream is None and is_instance(image, "cupy", "ndarray"):
        return _cupy(images, device, enqueue)
    if "out" not in images:
        raise InputError(f"a {type(image).__name__} cannot be made here: give an array to write to as out=")
    _lend(images, device, stream or 0, enqueue)
    return images["out"]
