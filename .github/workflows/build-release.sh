#!/bin/sh
# Builds one platform's wheel, C library and command into dist/, tries each, and builds the addon.
# release.yml sets PLATFORM, PYTHON and RUST_VERSION.
set -eu

if ! command -v rustup > /dev/null; then
    curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y --default-toolchain none
    PATH=$HOME/.cargo/bin:$PATH
fi
rustup toolchain install --profile minimal "$RUST_VERSION"
export RUSTUP_TOOLCHAIN="$RUST_VERSION"
case $PLATFORM in
    # With musl linked statically, Rust makes no shared libraries.
    *musl*) export RUSTFLAGS="-C target-feature=-crt-static" ;;
    macos*) export MACOSX_DEPLOYMENT_TARGET=11.0 ;;
esac
work=$(mktemp -d)

"$PYTHON" -m venv "$work/venv"
"$work/venv/bin/pip" install "maturin>=1.17,<2"
"$work/venv/bin/maturin" build --release --interpreter "$work/venv/bin/python" --out dist
"$work/venv/bin/pip" install dist/*.whl
"$work/venv/bin/python" -c 'import widerow; widerow.connect("memory:").create_table("t", {"f": {}})'

prefix=$work/widerow
make install PREFIX="$prefix"
"$prefix/bin/widerow" --version
cc examples/c/leaderboard.c -I"$prefix/include" -L"$prefix/lib" -lwiderow -Wl,-rpath,"$prefix/lib" \
    -o "$work/leaderboard"
"$work/leaderboard" "$work/scores" ada 1
tar -C "$work" -czf "dist/widerow-c-$PLATFORM.tar.gz" widerow
tar -C "$prefix/bin" -czf "dist/widerow-command-$PLATFORM.tar.gz" widerow

cargo build --locked --release -p widerow-node
