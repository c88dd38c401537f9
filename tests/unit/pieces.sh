#!/bin/bash
# A product in host memory that exceeds the quota runs in pieces.
# shellcheck source=tests/harness.sh
. "${srcdir:?}/tests/harness.sh"

start_daemon --max-device-memory 2 --staged
"$BLASD_BUILD/tests/unit/api/pieces"
stop_daemon

start_daemon --max-device-memory 2
"$BLASD_BUILD/tests/unit/api/pieces"
