#!/bin/bash
# The same small random calls, to every routine, through every way in.

# shellcheck source=tests/conformance/common.sh
. "${srcdir:?}/tests/conformance/common.sh"

# shellcheck source=tests/conformance/probed-hosts.sh
. "$srcdir/tests/conformance/probed-hosts.sh"

start_daemon
for entry in $("$conformance" --entries); do
    conform properties "$entry" --cases 12 --size 40
done
conform rotg fortran
