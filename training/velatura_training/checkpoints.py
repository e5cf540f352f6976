"""Unrounded weights on disk: a run's checkpoint, and the small file that one stage hands to the next."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from . import start
from .files import InputError, replacing
from .graph import GRAPHS
from .soap import Soap
from .weights import Weights


def write(path: Path, weights: Weights, soap: Soap, progress: float) -> None:
    """Writes a checkpoint."""
    with replacing(path) as temporary:
        torch.save({"weights": weights.state_dict(), "soap": soap.state_dict(), "progress": progress}, temporary)


def write_halves(path: Path, weights: Weights) -> None:
    """Writes the weights alone, as halves."""
    state = {"values": weights.values.half().cpu(), "rounds_filter": weights.rounds_filter.cpu()}
    with replacing(path) as temporary:
        torch.save({"weights": state}, temporary)


def read_weights(path: Path) -> Weights:
    """The weights of either kind of file, with all but the wiring free to change."""
    with _opened(path, "give a weights.zlib or weights.pt that training wrote") as state:
        stored = state["weights"]
        weights = Weights({sum(graph.sizes): graph for graph in GRAPHS}[len(stored["values"])])
        weights.values.copy_(stored["values"])
        start.fix_wiring(weights)
        if stored["rounds_filter"]:
            weights.fix_filter()
        return weights


def resume(path: Path, weights: Weights, soap: Soap) -> float:
    """Restores a checkpoint whose graph is that of `weights`, and returns its progress."""
    with _opened(path, "start afresh") as state:
        weights.load_state_dict(state["weights"])
        soap.load_state_dict(state["soap"])
        return float(state["progress"])


@contextmanager
def _opened(path: Path, cure: str) -> Iterator[Any]:
    try:
        yield torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, EOFError, LookupError, RuntimeError, TypeError) as error:
        raise InputError(f"{path} is damaged, or was not written by training; {cure}") from error
