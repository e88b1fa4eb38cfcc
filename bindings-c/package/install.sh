#!/bin/sh
# Usage: install.sh BUILT PREFIX
# Copies the libraries and the command from the cargo output folder BUILT into PREFIX, with the
# headers and package files. Those name no path, so the prefix may be moved afterwards.
set -eu

built=$1
prefix=$2
here=$(dirname "$0")
version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$here/../../Cargo.toml")
abi=${version%.*}

if [ -f "$built/libwiderow_c.dylib" ]; then
    link=libwiderow.dylib shared=libwiderow.$abi.dylib
else
    link=libwiderow.so shared=libwiderow.so.$abi
fi

fill() {
    sed -e "s/@VERSION@/$version/" -e "s/@ABI@/$abi/" -e "s/@SHARED@/$shared/" "$here/$1.in" > "$2/$1"
}

umask 022
mkdir -p "$prefix/bin" "$prefix/include/widerow" "$prefix/lib/pkgconfig" "$prefix/lib/cmake/widerow"
install -m 755 "$built/widerow" "$prefix/bin/widerow"
install -m 755 "$built/libwiderow_c.${link##*.}" "$prefix/lib/$shared"
ln -sf "$shared" "$prefix/lib/$link"
install -m 644 "$built/libwiderow_c.a" "$prefix/lib/libwiderow.a"
install -m 644 "$here"/../include/widerow.h* "$prefix/include"
install -m 644 "$here"/../include/widerow/*.hpp "$prefix/include/widerow"
fill widerow.pc "$prefix/lib/pkgconfig"
fill widerow-config.cmake "$prefix/lib/cmake/widerow"
fill widerow-config-version.cmake "$prefix/lib/cmake/widerow"
echo "installed widerow $version in $prefix"
