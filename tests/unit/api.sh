#!/bin/bash
# The rules of the C API, with and without the copies that a discrete GPU needs.
# shellcheck source=tests/harness.sh
. "${srcdir:?}/tests/harness.sh"

start_daemon
"$BLASD_BUILD/tests/unit/api/rules"
stop_daemon

start_daemon --staged
"$BLASD_BUILD/tests/unit/api/rules"
