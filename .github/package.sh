#!/usr/bin/env bash
# Builds this machine's release files into target/dist: an archive of the command, the C library and the plug-ins,
# and a wheel that holds the command and VapourSynth's plug-in too.
# Then it renders with both, outside the checkout. It needs maturin.
# PROFILE=dev and FEATURES= make a quick trial.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
profile="${PROFILE:-release}" root=$PWD target="${CARGO_TARGET_DIR:-$PWD/target}" python="${PYTHON:-python3}"
read -ra features <<<"--locked --profile $profile ${FEATURES---all-features}"
built="$target/${profile/dev/debug}" dist="$target/dist" data=crates/velatura-python/velatura._native.data
scratch=$(mktemp -d)
trap 'rm -rf "$scratch" "${root:?}/$data"' EXIT
rm -rf "$dist"

cargo build "${features[@]}" -p velatura-cli
cargo build "${features[@]}" -p velatura-c
cargo build "${features[@]}" -p velatura-vapoursynth
case $(uname) in
Linux) plugin=libvelatura_vapoursynth.so ;;
Darwin) plugin=libvelatura_vapoursynth.dylib ;;
*) plugin=velatura_vapoursynth.dll ;;
esac
command="$built/velatura" scripts=bin
[ ! -f "$command.exe" ] || command="$command.exe" scripts=Scripts
name="$("$command" --version | tr ' ' -)-$(rustc --print host-tuple)"
tree="$scratch/$name"

crates/velatura-c/install.sh "$tree" "$built"
mkdir -p "$dist" "$data/scripts" "$tree"/{bin,share/{velatura,bash-completion/completions,zsh/site-functions,fish/vendor_completions.d}}
cp "$command" "$tree/bin"
if [ "$(uname)" = Linux ]; then
    cargo build "${features[@]}" -p velatura-layer
    cp "$built/libvelatura_layer.so" "$tree/lib"
fi
cp -R README.md CONTRIBUTING.md LICENSE-* docs "$tree"
cp -R comfyui/velatura_nodes crates/velatura-c/examples/render.c "$tree/share/velatura"
mkdir -p "$tree/lib/vapoursynth" "$tree/share/velatura/mpv" "$data/platlib/vapoursynth/plugins"
cp "$built/$plugin" "$tree/lib/vapoursynth"
cp crates/velatura-python/python/velatura/mpv/{install.py,velatura.vpy} "$tree/share/velatura/mpv"
"$command" manual -o "$tree/share/man/man1"
"$command" completions bash >"$tree/share/bash-completion/completions/velatura"
"$command" completions zsh >"$tree/share/zsh/site-functions/_velatura"
"$command" completions fish >"$tree/share/fish/vendor_completions.d/velatura.fish"
"$command" completions powershell >"$tree/share/velatura/velatura.ps1"

# maturin installs what is in this folder beside the interpreter.
cp "$command" "$data/scripts"
# And this among the packages, where a VapourSynth from PyPI finds it.
cp "$built/$plugin" "$data/platlib/vapoursynth/plugins"
maturin build "${features[@]}" -m crates/velatura-python/Cargo.toml -o "$dist"

cd "$scratch"
if [ "$scripts" = bin ]; then tar -czf "$dist/$name.tar.gz" "$name"; else "$python" -m zipfile -c "$dist/$name.zip" "$name"; fi
"$python" -m venv fresh
# The wheel is installed as ComfyUI's package installs it.
"$python" "$root/comfyui/pack.py" "$dist"/*.whl --publisher trial --repository none
"$python" -m zipfile -e velatura-comfyui-*.zip .
(cd velatura_nodes && "../fresh/$scripts/python" -m pip install --quiet --disable-pip-version-check -r requirements.txt pillow)
"fresh/$scripts/python" -c 'import sys, PIL.Image as I; I.open(sys.argv[1]).crop((0, 0, 75, 50)).save("in.png")' \
    "$root/docs/pictures/small.jpg"
export VELATURA_MODEL=built-in
"$name/bin/velatura" render in.png -o archive.png --backend cpu --precision exact
"fresh/$scripts/velatura" render in.png -o wheel.png --backend cpu --precision exact
"fresh/$scripts/python" - <<'END'
import velatura
from PIL import Image

result = velatura.render(Image.open("in.png"), backend="cpu", precision="exact")
assert result.tobytes() == Image.open("archive.png").tobytes() == Image.open("wheel.png").tobytes()
END
"$name/bin/velatura" parity --golden --size 33x33 --backend cpu --precision exact
"$python" "$name/share/velatura/mpv/install.py" install --config-dir mpv-of-archive
"fresh/$scripts/velatura-mpv" install --config-dir mpv-of-wheel
ls -l "$dist"
