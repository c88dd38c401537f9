#!/bin/bash
# A product in host memory that exceeds the quota is computed in blocks.
# shellcheck source=tests/harness.sh
. "${srcdir:?}/tests/harness.sh"

start_daemon --max-device-memory 2 --staged
"$BLASD_BUILD/tests/unit/api/out_of_core"
stop_daemon

start_daemon --max-device-memory 2
"$BLASD_BUILD/tests/unit/api/out_of_core"
