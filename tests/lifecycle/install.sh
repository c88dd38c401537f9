#!/bin/bash
# An installed tree works on its own, wherever it is put.
# shellcheck source=tests/harness.sh
. "${srcdir:?}/tests/harness.sh"

MAKEFLAGS='' make -s -C "$BLASD_BUILD" install DESTDIR="$work/staged" >/dev/null
mv "$work/staged" "$work/moved"
installed() {
    find "$work/moved" -path "*/$1" | grep . || fail "$1 is not installed"
}
PATH=$(dirname "$(installed bin/blasctl)"):$PATH
libdir=$(dirname "$(installed libblasd.so)")
installed blasd/libblas.so.3
installed blasd/liblapack.so.3

export PKG_CONFIG_PATH=$libdir/pkgconfig PKG_CONFIG_SYSROOT_DIR=$work/moved
read -ra flags < <(pkg-config --cflags --libs blasd)
compile -o "$work/multiply" -std=c99 -pedantic -Wall -Wextra -Werror \
    "$srcdir/tests/lifecycle/multiply.c" "${flags[@]}" -Wl,-rpath,"$libdir"
compile -o "$work/caller" "$srcdir/tests/lifecycle/caller.c" "$REFERENCE_BLAS"
compile -o "$work/solver" "$srcdir/tests/lifecycle/solver.c" "$libdir/blasd/liblapack.so.3" \
    -Wl,-rpath-link,"$libdir/blasd"

blasctl start
[[ $(readlink "/proc/$(status_of pid)/exe") == "$work"/moved/* ]] || fail "another blasd runs"
"$work/multiply"
expect 0 "^$libdir/blasd/libblasd-preload.so$" blasctl run printenv LD_PRELOAD
BLASD_MODE=require blasctl run -- "$work/caller"
BLASD_MODE=require LD_LIBRARY_PATH=$libdir/blasd "$work/caller"
BLASD_MODE=require LD_LIBRARY_PATH=$libdir/blasd "$work/solver"
status_is calls 4

echo "the client libraries bring in no driver, and libblasd exports only its API"
! ldd "$libdir"/libblasd.so "$libdir"/blasd/*.so* | grep -E 'OpenCL|libuv|jansson' ||
    fail "a client library links too much"
! nm -D --defined-only "$libdir/libblasd.so" | grep -viE ' (__odr_asan.)?blasd_' ||
    fail "libblasd exports too much"
