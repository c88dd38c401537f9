#!/bin/bash
# The routines beyond the standard, with and without the copies that a discrete GPU needs.
# shellcheck source=tests/harness.sh
. "${srcdir:?}/tests/harness.sh"

programs=$BLASD_BUILD/tests/extensions

exports=$(nm -D --defined-only --format=just-symbols "$BLASD_BUILD/.libs/libblas.so.3")
grep -qx cblas_sgemm <<<"$exports"
! grep -E 'hgemm|ihamax|batch|im2col|amin|omatcopy' <<<"$exports" ||
    fail "libblas.so.3 would hide the host's own extensions"

start_daemon --max-frame 256
"$programs/routines" 1
"$programs/wire"
stop_daemon

start_daemon --staged --max-frame 256
"$programs/routines" 2

# With the portable core, and with groups of several work-items, as on a GPU.
cat >"$work/groups.json" <<END
{"blasd": 1, "sets": [
  {"kernel": "gemm", "precision": "s", "values": {"CORE": "tiled"}},
  {"kernel": "map", "precision": "h", "values": {"WGS": 4, "WPT": 2}},
  {"kernel": "copy", "precision": "h", "values": {"DIMX": 4, "DIMY": 2, "WPTX": 2, "WPTY": 2}}]}
END
blasctl reload "$work/groups.json"
"$programs/routines" 3 sh '*batched'
