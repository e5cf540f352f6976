import os
from pathlib import Path

import pytest
import torch

from velatura_training import scene

ROOT = Path(__file__).parents[2]

# Without a GPU, Triton runs its kernels in NumPy. It reads this when they are defined.
if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def program():
    return os.environ.get("VELATURA", str(ROOT / "target/debug/velatura"))


@pytest.fixture(scope="session")
def built_in():
    return ROOT / "crates/velatura/src/model/built-in.zlib"


@pytest.fixture(scope="session")
def built_in_1():
    return ROOT / "crates/velatura/src/model/built-in-1.zlib"


@pytest.fixture(scope="session")
def courtyard():
    """Sharp, and of a size that is its own field."""
    return scene.render(320, 320, 1)[None]
