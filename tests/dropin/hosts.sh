#!/bin/bash
# The host BLAS is the one that the program would have used, and never blasd itself.

# shellcheck source=tests/dropin/common.sh
. "${srcdir:?}/tests/dropin/common.sh"

start_daemon
cp "$mock" "$work/other.so"

# small_calls_go_to PLACE LAUNCH-ARGUMENT...
small_calls_go_to() {
    launch "${@:2}"
    for routine in ddot dgemm dtrsm; do
        must_compute "$1" call "$routine" 8
    done
    quit_silently
}

small_calls_go_to other.so -- "$work/other.so"
small_calls_go_to mock.so LD_PRELOAD="$preload $mock" --
small_calls_go_to other.so LD_PRELOAD="$preload $mock" BLASD_HOST_BLAS="$work/other.so" --
small_calls_go_to other.so LD_PRELOAD= BLASD_HOST_BLAS="$work/other.so" -- "$drop_in"
small_calls_go_to other.so BLASD_HOST_BLAS="$work/other.so" -- "$drop_in"

# A caller that asks a library for a function by name gets that library's.
small_calls_go_to mock.so BLASD_HOST_BLAS="$work/other.so"
