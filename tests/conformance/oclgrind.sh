#!/bin/bash
# The standard routines under Oclgrind, which simulates a device and reports overruns and races.

# shellcheck source=tests/conformance/common.sh
. "${srcdir:?}/tests/conformance/common.sh"

skip_if_sanitized
command -v oclgrind >/dev/null || skip "oclgrind is not installed"

# The harness finds the daemon on PATH. At -O2, LLVM makes integers too wide for the simulator.
mkdir "$work/bin"
preloaded=$BLASD_BUILD/tests/conformance/.libs/one_at_a_time.so:$(oclgrind printenv LD_PRELOAD)
cat >"$work/bin/blasd" <<END
#!/bin/sh
exec oclgrind --data-races --build-options -O1 --log '$work/oclgrind.log' \
    env LD_PRELOAD='$preloaded' '$(command -v blasd)' "\$@"
END
chmod +x "$work/bin/blasd"

# With an empty cache, no program is loaded in the background while a kernel runs.
PATH=$work/bin:$PATH start_daemon --state-dir "$work/fresh"
[[ $(blasctl devices) == *Oclgrind* ]] || fail "the daemon is not running on Oclgrind"

conform properties api-ordinary --cases 3 --size 20 --length 300
conform properties api-ordinary --cases 2 --least 65 --size 72 --work 100000 \
    '[sz]gemm' dsyrk chemm strsm ztrmm '[sz]gemv' dsymv ctrsv dger
conform properties api-ordinary --cases 2 --least 90 --size 100 '[sz]axpy' sdot dznrm2 idamax
conform properties api-ordinary --nonfinite --cases 6 --least 33 --size 36 --work 12000 \
    dsyrk cher2k strsm ztrmm dtbsv ctpsv
stop_daemon

# Oclgrind exits with 0 whatever it finds.
if [[ -s $work/oclgrind.log ]]; then
    head -n 100 "$work/oclgrind.log"
    fail "Oclgrind found errors"
fi
