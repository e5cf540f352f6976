"""Renderers, and the function that keeps one for you."""

import functools
import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import numpy as np

from . import _cuda, _host, _native
from ._errors import InputError
from ._native import Model
from ._options import GUIDES, Backend, Options, Precision

if sys.version_info >= (3, 11):
    from typing import Self, Unpack
else:
    from typing_extensions import Self, Unpack

Picture = TypeVar("Picture")
ModelName = Model | str | os.PathLike[str] | None


@dataclass(frozen=True)
class Selection:
    """What runs the network."""

    backend: str
    precision: str
    device: str
    passed_over: list[str]
    """One sentence for each device or precision that was passed over, with the reason."""


class Renderer:
    """Renders frames, and keeps their history.

    It takes its size from each frame, and its device from the first if that is a CUDA array. Calls from several threads
    wait for each other, and none holds the GIL while it renders.

    `upscale` enlarges each frame 1 to 4 times ahead of the network. `size` gives the (width, height) to enlarge to.
    """

    def __init__(
        self,
        model: ModelName = None,
        *,
        backend: Backend = "auto",
        precision: Precision = "auto",
        device: int | None = None,
        scale: float = 1.0,
        passes: int = 1,
        upscale: float = 1.0,
        size: tuple[int, int] | None = None,
    ) -> None:
        self.model = model if isinstance(model, Model) else Model(model)
        self._native = _native.Renderer(self.model, backend, precision, device, scale, passes, upscale, size)

    def output_size(self, width: int, height: int) -> tuple[int, int]:
        """The width and height of the result for an image of this size."""
        return self._native.output_size(width, height)

    def _output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        width, height = self.output_size(shape[1], shape[0])
        return (height, width, *shape[2:])

    @property
    def selection(self) -> Selection | None:
        """What was chosen, once there has been a frame."""
        chosen = self._native.selection()
        return None if chosen is None else Selection(*chosen)

    def render(
        self, image: Picture, *, out: Picture | None = None, stream: int | None = None, **options: Unpack[Options]
    ) -> Picture:
        """Renders an image of the shape (height, width, channels), and returns one of the same kind, or `out`.

        A CUDA array stays on its device. Its frame is enqueued on the current stream, or on `stream`, without waiting.
        """
        controls = {name: value for name, value in options.items() if name not in GUIDES}
        images = {name: value for name, value in options.items() if name in GUIDES and value is not None}
        if images.keys() & {"ui", "ui_alpha", "back_buffer"}:
            controls.setdefault("ui_correction", True)
        device = _cuda.device_of(image)
        if device is not None:
            images |= {"image": image} if out is None else {"image": image, "out": out}
            result = _cuda.render(
                images, device, stream, self._output_shape, lambda lent, cuda: self._native.render(lent, controls, cuda)
            )
        elif stream is not None:
            raise InputError("the image is in host memory, so it takes no stream")
        else:
            result = self._on_host(image, out, images, controls)
        return cast(Picture, result)

    def _on_host(self, image: Any, out: Any, guides: dict[str, object], controls: dict[str, object]) -> Any:
        source = _host.samples("image", image)
        color = _host.colored(_host.readable("image", source))
        result = np.empty(self._output_shape(color.shape), color.dtype) if out is None else _host.writable(out)
        lent: dict[str, object] = {"image": color, "out": result}
        for name, guide in guides.items():
            if name == "motion" and isinstance(guide, str):
                lent[name] = guide
            else:
                array = _host.readable(name, _host.samples(name, guide))
                lent[name] = array if name == "motion" or array.shape[2:] != (2,) else _host.colored(array)
        self._native.render(lent, controls, None)
        return _host.like(image, source, result) if out is None else out

    def close(self) -> None:
        """Frees the memory of frames, and drops history. Another frame starts afresh."""
        self._native.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@functools.lru_cache(maxsize=1)
def _model(name: str | None) -> Model:
    return Model(name)


@functools.lru_cache(maxsize=1)
def _renderer(model: Model, _cuda_device: int | None, **settings: Any) -> Renderer:
    return Renderer(model, **settings)


def clear_cache() -> None:
    """Frees the model and the renderer that `render` keeps from its last call."""
    _renderer.cache_clear()
    _model.cache_clear()


def render(
    image: Picture,
    *,
    model: ModelName = None,
    backend: Backend = "auto",
    precision: Precision = "auto",
    device: int | None = None,
    scale: float = 1.0,
    passes: int = 1,
    upscale: float = 1.0,
    size: tuple[int, int] | None = None,
    out: Picture | None = None,
    stream: int | None = None,
    **options: Unpack[Options],
) -> Picture:
    """Renders one image, with no history. The arguments are those of `Renderer` and its `render`."""
    if options.get("motion") is not None:
        raise InputError("motion needs the frames before: use a velatura.Renderer")
    if not isinstance(model, Model):
        model = _model(None if model is None else os.fspath(model))
    settings: dict[str, Any]
    settings = {"backend": backend, "precision": precision, "device": device, "scale": scale, "passes": passes}
    # The cache needs a size that can be hashed, which a list cannot.
    settings |= {"upscale": upscale, "size": tuple(size) if isinstance(size, Iterable) else size}
    options["reset"] = True
    return _renderer(model, _cuda.device_of(image), **settings).render(image, out=out, stream=stream, **options)
