#!/bin/bash
# Each set of gemm_tiled that a GPU may get passes a reload's checks, as it is built for one.
# shellcheck source=tests/harness.sh
. "${srcdir:?}/tests/harness.sh"

LD_PRELOAD=$BLASD_BUILD/tests/conformance/.libs/as_gpu.so start_daemon --staged --no-precompile
# Each is tried in the small class, whose own built-in sets would be no change.
mapfile -t sets < <(jq -c '.sets[] | select(.kernel == "gemm_tiled") |
    select(.size != "small" or (.device | not)) | .size = "small"' \
    "$srcdir"/daemon/params/{shortlist,whole_sets}.json)
((${#sets[@]} > 0)) || fail "there are no candidates"
for set in "${sets[@]}"; do
    echo "{\"blasd\": 1, \"sets\": [$set]}" >"$work/candidate.json"
    blasctl reload --dry-run --json "$work/candidate.json" | jq -e '.devices[0].checked > 0'
done
