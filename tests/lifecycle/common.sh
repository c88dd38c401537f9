# shellcheck shell=bash
# What the tests of drivers, devices and jobs add to the harness.

# shellcheck source=tests/conformance/common.sh
. "${srcdir:?}/tests/conformance/common.sh"

# shellcheck disable=SC2034
multiply=$BLASD_BUILD/tests/lifecycle/multiply
odd_device=$BLASD_BUILD/tests/lifecycle/.libs/odd_device.so

# These would move the user's own socket.
unset CUDA_VISIBLE_DEVICES GPU_DEVICE_ORDINAL HIP_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES \
    ZE_AFFINITY_MASK FLUX_JOB_ID LSB_JOBID PBS_JOBID SLURM_JOB_ID

# start_odd_daemon QUIRKS [OPTION...]: odd_device.c lists the quirks.
start_odd_daemon() {
    : >"$daemon_log"
    QUIRKS=$1 LD_PRELOAD=$odd_device start_daemon --no-precompile "${@:2}"
}

# served FILTER: the jq filter must hold for the daemon's list of devices.
served() {
    blasctl devices --json | jq -e "$1" || fail "the devices are not: $1"
}

# reported PATTERN: both the daemon's log and `blasctl doctor` must show it.
reported() {
    grep -E -- "$1" "$daemon_log" || fail "not in the log: $1"
    expect 0 "^warning +driver .*$1" blasctl doctor
}

# Skips the test unless a daemon can outlive `blasctl run` here. Under `nice` or a hard limit, it
# cannot.
need_unconfined_shell() {
    blasctl start >/dev/null
    status_is 'inherited | [.allocation] + .limits | add' '' ||
        skip "this shell is confined: $(status_of inherited)"
    blasctl stop
}
