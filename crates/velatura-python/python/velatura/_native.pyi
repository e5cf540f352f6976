import os
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, final

from typing_extensions import Self

from ._errors import Error

__all__ = ["Model", "Renderer", "__version__", "render_file"]
__version__: str

def render_file(
    inputs: Sequence[str | os.PathLike[str]],
    output: str | os.PathLike[str],
    model: Model | None,
    preset: str | os.PathLike[str] | None,
    settings: Sequence[tuple[str, str]],
    overwrite: bool,
    resume: bool,
    recursive: bool,
    progress: Callable[[int, int | None, str], object],
    note: Callable[[str], object],
) -> tuple[str, Error | None]: ...

@final
class Model:
    """A network's weights. Renderers share them."""

    def __new__(
        cls, source: str | os.PathLike[str] | None = None, *, variant: Literal["large", "small"] | None = None
    ) -> Self: ...
    @property
    def name(self) -> str: ...
    @property
    def notes(self) -> list[str]: ...

@final
class Renderer:
    def __new__(
        cls,
        model: Model,
        backend: str,
        precision: str,
        device: int | None,
        scale: float,
        passes: int,
        upscale: float,
        size: tuple[int, int] | None,
    ) -> Self: ...
    def render(
        self, images: Mapping[str, object], options: Mapping[str, object], cuda: tuple[int, int] | None
    ) -> None: ...
    def output_size(self, width: int, height: int) -> tuple[int, int]: ...
    def selection(self) -> tuple[str, str, str, list[str]] | None: ...
    def close(self) -> None: ...
