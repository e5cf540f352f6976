"""What to say if the wheel is missing. The registry forbids nodes to run pip themselves."""

import importlib
import os
import shlex
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parent


def require() -> None:
    """Raises an ImportError with the command that installs the wheel, unless a recent one is there."""
    try:
        if hasattr(importlib.import_module("velatura"), "render_file"):
            return
        problem = "is older than they are"
    except ImportError as error:
        problem = f"cannot be imported ({error})"
    install = [sys.executable, "-m", "pip", "install"]
    quoted = subprocess.list2cmdline if os.name == "nt" else shlex.join
    if (FOLDER / "wheels").is_dir():
        cure = f"In the folder {FOLDER}, run:\n    {quoted([*install, '-r', 'requirements.txt'])}"
    else:
        cure = f"Take this system's wheel from a release of Velatura, and run:\n    {quoted(install)} THAT_FILE.whl"
    raise ImportError(f"Velatura's nodes need the package velatura, which {problem}. {cure}\nThen restart ComfyUI.")
