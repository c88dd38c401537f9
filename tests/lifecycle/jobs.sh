#!/bin/bash
# A daemon that blasctl starts passes nothing of one job on to another.
# shellcheck source=tests/lifecycle/common.sh
. "${srcdir:?}/tests/lifecycle/common.sh"

need_unconfined_shell
usual=$BLASD_SOCKET

# A job that shows its daemon's status, limits and variables.
# shellcheck disable=SC2016
inspect=(blasctl run -- sh -ec 'pid=$(blasctl status --json | jq .pid)
    echo "socket $(blasctl status --json | jq -r .socket)"
    cat "/proc/$pid/limits" && tr "\0" "\n" <"/proc/$pid/environ"')

only_usual_is_left() {
    ! compgen -G "$usual.????????????????*" >/dev/null
}

# supervisor_has FIELD VALUE: in its status in /proc.
supervisor_has() {
    grep -P "^$1:\s+$2\$" "/proc/$(status_of supervisor)/status" || fail "its $1 is not $2"
}

echo "== the daemon's limits and settings are reset, and the job keeps its own"
cpus=$(taskset -c "0-$(($(getconf _NPROCESSORS_CONF) - 1))" sed -n 's/^Cpus_allowed_list:\s*//p' /proc/self/status)
mkdir "$work/job"
for command in 'run -- true' start; do
    # shellcheck disable=SC2086
    (cd "$work/job" && ulimit -S -t 100 -f 1000 -s 2048 && umask 0277 &&
        exec env --ignore-signal=USR2,CHLD --block-signal=ALRM LD_PRELOAD=libm.so.6 TMPDIR="$PWD" \
            BLASD_SOCKET=../socket taskset -c "${cpus##*[^0-9]}" chrt --batch 0 blasctl $command)
    process=/proc/$(status_of pid)
    (($(grep -cE 'cpu time +unlimited|file size +unlimited|stack size +8388608' "$process/limits") >= 3))
    [[ $(readlink "$process/cwd") == / ]] || fail "it keeps the job's folder"
    ! grep -zE '^(LD_PRELOAD|TMPDIR)=' "$process/environ" || fail "it keeps the job's variables"
    status_is socket "$usual"
    supervisor_has Umask 0022
    supervisor_has Cpus_allowed_list "$cpus"
    supervisor_has SigIgn '[0-9a-f]*1001000' # SIGPIPE and SIGXFSZ, which it ignores itself
    supervisor_has SigBlk '0*[04][01][04]0[0-3]' # those that it waits for
    chrt -p "$(status_of supervisor)" | grep SCHED_OTHER
    "$multiply"
    blasctl stop
done
[[ $(ulimit -S -t 100 && blasctl run -- bash -c 'ulimit -t') == 100 ]]
blasctl stop
(cd "$work/job" && blasctl start --state-dir kept)
status_is state_dir "$work/job/kept"
blasctl stop

echo "== a daemon that cannot lift a limit ends with the last job that shares it"
unprivileged=(setpriv --bounding-set '-sys_resource,-sys_nice' --inh-caps '-sys_resource,-sys_nice')
((EUID == 0)) || unprivileged=()
limited=("${unprivileged[@]}" prlimit --cpu=100)
mkfifo "$work/first"
# shellcheck disable=SC2016
"${limited[@]}" blasctl run -- sh -c 'echo "$BLASD_SOCKET" >"$0" && cat "$0"' "$work/first" &
temporary=$(<"$work/first")
[[ $temporary == "$usual".* && ! -e $usual ]] || fail "it took the usual socket"
expect 0 "^socket $temporary\$" "${limited[@]}" "${inspect[@]}"
expect 0 'cpu time +unlimited' "${inspect[@]}"
BLASD_SOCKET=$temporary "$multiply"
pid=$(BLASD_SOCKET=$temporary status_of pid)
: >"$work/first"
wait $!
wait_until only_usual_is_left
[[ ! -e /proc/$pid ]] || fail "it outlived its jobs"
expect 0 "^socket $usual\$" "${limited[@]}" "${inspect[@]}"
blasctl stop
if (($(nice) < 19)); then
    expect 0 "^socket $usual\\." "${unprivileged[@]}" nice -n 19 "${inspect[@]}"
fi

echo "== start says what it keeps, and other jobs avoid it"
expect 0 'keeps ulimit -t 100' "${limited[@]}" blasctl start
expect 0 "^socket $usual\$" "${limited[@]}" "${inspect[@]}"
expect 0 'cpu time +unlimited' "${inspect[@]}"
blasctl stop

echo "== jobs share a daemon only if they have the same GPUs"
export CUDA_VISIBLE_DEVICES=0
expect 0 "^socket $usual\$" "${inspect[@]}"
expect 0 "^socket $usual\$" "${inspect[@]}"
CUDA_VISIBLE_DEVICES=1 expect 0 '^CUDA_VISIBLE_DEVICES=1$' "${inspect[@]}"
SLURM_JOB_ID=7 expect 0 '^SLURM_JOB_ID=7$' "${inspect[@]}"
CUDA_DEVICE_ORDER=PCI_BUS_ID expect 0 "^socket $usual\\." "${inspect[@]}"
unset CUDA_VISIBLE_DEVICES
expect 0 "^socket $usual\\." "${inspect[@]}"
blasctl stop
POCL_DEVICES=basic blasctl run -- true
expect 0 "^socket $usual\\." "${inspect[@]}"
blasctl stop
wait_until only_usual_is_left

echo "== each step of a job has its own daemon, which a job's children keep while they use it"
step() {
    SLURM_JOB_ID=7 SLURM_STEP_ID=$1 blasctl run -- "${@:2}"
}
[[ $(step 0 printenv BLASD_SOCKET) != $(step 1 printenv BLASD_SOCKET) ]] || fail "steps share"
mkfifo "$work/commands"
exec {commands}<>"$work/commands"
echo 'call ddot 8 1' >&"$commands"
# shellcheck disable=SC2016
BLASD_MODE=require step 2 sh -c '"$0" "$1" <"$2" >"$3" &' "$BLASD_BUILD/tests/dropin/caller" \
    "$BLASD_BUILD/tests/dropin/.libs/mock.so" "$work/commands" "$work/replies" {commands}>&-
wait_until grep -sq daemon "$work/replies"
sleep 3
echo 'call ddot 8 1' >&"$commands"
answered_twice() { [[ $(xargs <"$work/replies") == 'daemon daemon' ]]; }
wait_until answered_twice
exec {commands}>&-
SLURM_JOB_ID=8 timeout -s INT 0.04 blasctl run -- true || true
wait_until only_usual_is_left

echo "== a daemon that was started by hand, and is named, serves any job"
start_daemon
CUDA_VISIBLE_DEVICES=1 expect 0 "^socket $usual\$" "${inspect[@]}"
stop_daemon

echo "== without BLASD_SOCKET, every client looks for its own GPUs' daemon"
BLASD_SOCKET=$XDG_RUNTIME_DIR/blasd/socket usual=$XDG_RUNTIME_DIR/blasd/socket
blasctl start
hidden=(env -u BLASD_SOCKET CUDA_VISIBLE_DEVICES=)
expect 1 "socket for this job's GPUs" "${hidden[@]}" "$multiply"
expect 1 "socket for this job's GPUs" env -u BLASD_SOCKET \
    LD_PRELOAD="$BLASD_BUILD/tests/lifecycle/.libs/denied_gpu.so" "$multiply"
"${hidden[@]}" blasctl start
"${hidden[@]}" "$multiply" || true
calls=$("${hidden[@]}" blasctl status --json | jq .calls)
"${hidden[@]}" blasctl stop
((calls == 1)) || fail "its own daemon served $calls calls"
status_is calls 0

echo "== but a program that hides the GPUs from itself keeps the daemon that run gave it"
env -u BLASD_SOCKET blasctl run -- env CUDA_VISIBLE_DEVICES= blasctl status --json |
    jq -e --arg usual "$usual" '.socket == $usual'
