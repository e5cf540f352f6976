#!/usr/bin/env bash
# Installs the header, both libraries and the pkg-config files, after `cargo build --release -p velatura-c`.
# Usage: install.sh PREFIX [FOLDER]    FOLDER holds the libraries, and is target/release by default.
set -euo pipefail
here="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)"
prefix="${1:?give the folder to install into, such as /usr/local}"
built="${2:-${CARGO_TARGET_DIR:-$here/../../target}/release}"

# What `rustc --print native-static-libs` names, with the feature `wgpu`.
case "$(uname -s)" in
Darwin)
    static=libvelatura_c.a libraries=(libvelatura_c.dylib)
    system="-liconv -lobjc$(printf ' -framework %s' CoreFoundation CoreGraphics Foundation IOKit Metal QuartzCore)"
    ;;
MINGW* | MSYS* | CYGWIN*)
    static=velatura_c.lib libraries=(velatura_c.dll velatura_c.dll.lib)
    system="-lkernel32 -lntdll -luserenv -lws2_32 -ldbghelp"
    ;;
*)
    static=libvelatura_c.a libraries=(libvelatura_c.so)
    system="-ldl -lm -lpthread"
    ;;
esac
libraries+=("$static")
for library in "${libraries[@]}"; do
    [ -f "$built/$library" ] || { echo "$built/$library is missing: run cargo build --release -p velatura-c" >&2; exit 1; }
done

mkdir -p "$prefix/include" "$prefix/lib/pkgconfig"
install -m 644 "$here/include/velatura.h" "$prefix/include"
for library in "${libraries[@]}"; do install -m 644 "$built/$library" "$prefix/lib"; done

version=$(sed -n 's/^version = "\(.*\)".*/\1/p' "$here/../../Cargo.toml")
describe() {
    cat >"$prefix/lib/pkgconfig/$1.pc" <<END
prefix=\${pcfiledir}/../..
libdir=\${prefix}/lib

Name: $1
Description: A fast, bit-exact runtime for a neural rendering network
Version: $version
Cflags: -I\${prefix}/include
Libs: $2
Libs.private: $system
END
}
if [ "$static" = velatura_c.lib ]; then shared=velatura_c.dll; else shared=velatura_c; fi
describe velatura "-L\${libdir} -l$shared"
describe velatura-static "\${libdir}/$static $system"
