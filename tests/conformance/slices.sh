#!/bin/bash
# Calls give the right results when they are cut as long calls are. See cut_finely.c.

# shellcheck source=tests/conformance/common.sh
. "${srcdir:?}/tests/conformance/common.sh"

PATH=$BLASD_BUILD/tests/conformance:$PATH

start_daemon --staged --max-frame 256
conform properties api-mixed --cases 8 --size 150 --length 3000
conform properties api-device --cases 3 --least 300 --size 400 --length 200000 'd*' 'id*'
conform properties api-ordinary --cases 2 --least 900 --size 1000 --work 50000000 dgemm dtrsm
"$BLASD_BUILD/tests/extensions/routines" 4 sh
grep -q 'cut a launch into parts' "$daemon_log"
