#!/bin/bash
# blasctl run.
# shellcheck source=tests/lifecycle/common.sh
. "${srcdir:?}/tests/lifecycle/common.sh"

need_unconfined_shell

echo "many at once start one daemon, which is no child of theirs and holds none of their pipes"
ranks=()
for rank in {1..8}; do
    # shellcheck disable=SC2016
    blasctl run -- sh -c 'exec grep -ls "^PPid:.$$$" /proc/[0-9]*/status' 2>&1 |
        cat >"$work/rank$rank" &
    ranks+=($!)
done
wait "${ranks[@]}" || true
! grep . "$work"/rank* || fail "a program had a child, or an error"
(($(grep -c ' serves ' "$BLASD_SOCKET.log") == 1)) || fail "not exactly one daemon started"
pid=$(status_of pid)

echo "the program's status, streams and arguments are its own"
expect 0 '' blasctl run true
expect 42 '' blasctl run -- sh -c 'exit 42'
# shellcheck disable=SC2016
expect 143 '' blasctl run -- sh -c 'kill -TERM $$'
expect 127 'no-such-program: No such file' blasctl run -- no-such-program
expect 126 'Permission denied' blasctl run -- "$work"
[[ $(blasctl run cat <<<input) == input ]]
[[ $(blasctl run printf '<%s>' 'a b' '' --help) == '<a b><><--help>' ]]
status_is pid "$pid"

expect 0 '^22$' env -u OPENBLAS_THREAD_TIMEOUT blasctl run printenv OPENBLAS_THREAD_TIMEOUT
expect 0 '^30$' env OPENBLAS_THREAD_TIMEOUT=30 blasctl run printenv OPENBLAS_THREAD_TIMEOUT
expect 0 '^/.*/libblasd-preload.so:libm.so.6$' env LD_PRELOAD=libm.so.6 \
    blasctl run printenv LD_PRELOAD
blasctl stop

echo "with no daemon to be had, the program still runs"
mkdir "$work/no-drivers"
OCL_ICD_VENDORS=$work/no-drivers expect 42 'no OpenCL device' blasctl run sh -c 'exit 42'
BLASD_MODE=off expect 0 '' blasctl run true
[[ ! -e $BLASD_SOCKET ]] || fail "BLASD_MODE=off started a daemon"

echo "R has a search path of its own, which must keep R's folder"
cat >"$work/R" <<'END'
#!/bin/sh
if [ "$1" = RHOME ]; then echo '/opt/my R'; else echo "$R_LD_LIBRARY_PATH"; fi
END
chmod +x "$work/R"
unset R_LD_LIBRARY_PATH
BLASD_MODE=off expect 0 "/lapack:/.*/.libs:/opt/my R/lib$" blasctl run --reference-lapack "$work/R"
