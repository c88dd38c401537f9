#!/bin/bash
# The same small random calls to every routine, through every "entry": each way of calling blasd,
# such as the C API or a drop-in library's Fortran symbols.

# shellcheck source=tests/conformance/common.sh
. "${srcdir:?}/tests/conformance/common.sh"

# shellcheck source=tests/conformance/probed-hosts.sh
. "$srcdir/tests/conformance/probed-hosts.sh"

start_daemon
for entry in $("$conformance" --entries); do
    conform properties "$entry" --cases 12 --size 40
done
conform rotg fortran
