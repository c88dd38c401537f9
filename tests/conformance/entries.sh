#!/bin/bash
# The same small random calls, to every routine, through every way in.

# shellcheck source=tests/conformance/common.sh
. "${srcdir:?}/tests/conformance/common.sh"

start_daemon
for entry in $("$conformance" --entries); do
    conform properties "$entry" --cases 12 --size 40
done
conform rotg fortran
