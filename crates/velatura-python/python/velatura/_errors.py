"""What can go wrong."""

from collections.abc import Sequence
from typing import Any


class Error(Exception):
    """A failure. Its text names the cause and, where there is one, the cure."""

    files: Sequence[dict[str, Any]] = ()
    """From `render_file`: what came of each file that the job got to."""


class FileError(Error):
    """A file could not be read, rendered or written."""


class ModelError(Error):
    """A model could not be loaded."""


class InputError(Error, ValueError):
    """An image, a control or a setting cannot be used."""


class TooLargeError(Error):
    """The frame is past the size limit, or needs more memory than there is."""

    def __init__(self, message: str, scale: float | None = None) -> None:
        super().__init__(message)
        self.scale = scale
        """A working scale that would fit, if one would."""


class UnavailableError(Error):
    """The back end, device, precision or kind of noise is not there."""


class DeviceError(Error):
    """The device failed. A renderer starts afresh with its next frame."""
