#!/usr/bin/env bash
# Lints the training package and tests it on the CPU. VELATURA names the command; without it, a debug build is made.
# PYTHON names an interpreter that has the tools; without it, they are installed once under target/.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"
target="${CARGO_TARGET_DIR:-$PWD/../target}"

has_tools() { "$1" -c 'import huggingface_hub, mypy, numpy, OpenEXR, PIL, pytest, ruff, safetensors, torch, triton, wgpu' 2>/dev/null; }

python="${PYTHON:-python3}"
has_tools "$python" || python="$target/training-env/bin/python"
if ! has_tools "$python"; then
    # Triton's interpreter fails with NumPy 2.4.
    tools=(mypy 'numpy<2.4' pillow pytest ruff)
    if command -v micromamba >/dev/null; then
        # This PyTorch is a small fraction of the size of PyPI's, which brings CUDA with it.
        micromamba create -y -q -p "$target/training-env" -c conda-forge python=3.12 pip 'pytorch=*=cpu_generic*' "${tools[@]}"
        "$python" -m pip install -q huggingface-hub OpenEXR safetensors 'triton==3.6.*' wgpu
    else
        python3 -m venv "$target/training-env"
        "$python" -m pip install -q huggingface-hub OpenEXR safetensors torch triton wgpu "${tools[@]}"
    fi
fi

command -v x264 >/dev/null || ../.ci/apt x264

if [ -z "${VELATURA:-}" ]; then
    cargo build --locked -p velatura-cli
    export VELATURA="$target/debug/velatura"
fi

"$python" -m ruff format --check --no-cache .
"$python" -m ruff check --no-cache .
"$python" -m mypy --cache-dir "$target/mypy"
"$python" -m mypy --cache-dir "$target/mypy" benchmark
"$python" -m pytest -q -p no:cacheprovider
