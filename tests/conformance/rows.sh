#!/bin/bash
# Equal rows of A give equal results, whichever vector lane, work-group or slice of k computes them.

# shellcheck source=tests/conformance/common.sh
. "${srcdir:?}/tests/conformance/common.sh"

start_daemon
conform rows api-shared --cases 200 --size 70
conform rows api-device --cases 40 --size 1100 '?gemv'
conform rows cblas --cases 16 --size 600 --work 10000000

# Work-groups of several work-items, with sizes that do not divide the problem's, and with even a
# small matrix cut into slices.
cat >"$work/groups.json" <<END
{"blasd": 1, "sets": [{"kernel": "gemv", "size": "small",
  "values": {"WGS1": 3, "WPT1": 3, "COLS1": 2, "WGS3": 4, "ROWS3": 3, "VW": 4,
             "FILL": 64, "GRAIN": 2}}]}
END
expect 0 'ROWS3 .* 3' blasctl reload "$work/groups.json"
conform rows api-shared --first 200 --cases 200 --size 150 '?gemv'
