#!/bin/bash
# LAPACK's routines with work-groups that wait for each other. There are more of those than this
# machine may have cores, so some launches finish and others give up and fall back.

# shellcheck source=tests/lapack/common.sh
. "${srcdir:?}/tests/lapack/common.sh"

use_pocl_alone
POCL_MAX_PTHREAD_COUNT=3 start_daemon --no-precompile
cat >"$work/waiting.json" <<END
{"blasd": 1, "sets": [
  {"kernel": "lu", "precision": "c", "values": {"WGS": 8, "WPT": 2, "PANEL": 8, "RESIDENT": 1}},
  {"kernel": "qr", "precision": "c",
   "values": {"WGS": 16, "WPT": 1, "PANEL": 8, "RESIDENT": 1, "BLOCK": 16}},
  {"kernel": "substitution", "precision": "c", "values": {"WGS": 32, "BLOCK": 16, "RESIDENT": 1}}]}
END
expect 0 'RESIDENT .* 1' blasctl reload "$work/waiting.json"
check properties --first 500 --cases 12 --size 60 'cget*' cgesv cgeqrf cgels cgesdd ctrtrs
