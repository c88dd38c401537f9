#!/bin/bash
# Eight clients want the same kernel at once, from an empty cache, while parameters are reloaded.

# shellcheck source=tests/dropin/common.sh
. "${srcdir:?}/tests/dropin/common.sh"

start_daemon --no-precompile --state-dir "$work/cold"
launch BLASD_MODE=require
send forks dgemm 64 20
reloads=0
until read -r -t 0 -u "$replies"; do
    echo '{"blasd": 1, "sets": [{"kernel": "gemm_cpu", "precision": "d", "size": "small",
           "values": {"KC": '$((reloads++ % 2 ? 32 : 48))'}}]}' >"$work/depth.json"
    blasctl reload "$work/depth.json"
done
receive
[[ $reply == daemon ]] || fail "computed by $reply"
must_compute daemon forks dgemm 64 20
quit_silently
status_is calls $((2 * 9 * 20)) || fail "the daemon served $(status_of calls) calls"
(($(status_of generation) > 0)) || fail "nothing was reloaded"
