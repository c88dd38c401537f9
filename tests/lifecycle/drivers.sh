#!/bin/bash
# A broken or unfit driver is left out with a reason, and the others serve.
# shellcheck source=tests/lifecycle/common.sh
. "${srcdir:?}/tests/lifecycle/common.sh"

use_pocl_alone
unset OCL_ICD_FILENAMES
ulimit -c 0
vendors=$work/vendors
mkdir "$vendors"
cp "$OCL_ICD_VENDORS" "$vendors"
echo "$BLASD_BUILD/tests/lifecycle/.libs/broken_driver.so" >"$vendors/broken.icd"

# survives BREAKAGE PATTERN [OPTION...]
survives() {
    : >"$daemon_log"
    BREAKAGE=$1 OCL_ICD_VENDORS=$vendors start_daemon "${@:3}"
    "$multiply"
    reported "broken_driver.so $2"
}

echo "== one that crashes, exits, hangs or clashes with another"
survives crash "is left out: .*killed by signal 6.*remove $vendors/broken.icd" --state-dir "$work/cold"
status_is compiles 1 || fail "the trial process did not compile"
kill -KILL "$(status_of pid)"
wait_until grep -q 'starting it again' "$daemon_log"
reported 'broken_driver.so is left out'
(($(grep -c 'testing each' "$daemon_log") == 1)) || fail "a restart tried it again"
stop_daemon
survives exit 'is left out: .*exited with status 0'
stop_daemon
survives hang 'is left out: .*did not answer within 3 s' --driver-timeout 3
stop_daemon
survives conflict 'is left out: .*beside the other drivers'
stop_daemon

echo "== one that the loader passes over"
echo "$work/libgone.so" >"$vendors/gone.icd"
survives none 'offers no platform.*kernel module'
reported 'libgone.so cannot be loaded: .*No such file.*reinstall'
! grep 'testing each' "$daemon_log" || fail "a healthy start tested the drivers"
stop_daemon

echo "== with no other, the daemon gives up"
OCL_ICD_VENDORS=$vendors/broken.icd expect 1 'broken_driver.so is left out' blasd
OCL_ICD_VENDORS=$vendors/broken.icd expect 1 'broken_driver.so is left out' blasctl doctor
QUIRKS='rusticl hidden' LD_PRELOAD=$odd_device expect 1 'RUSTICL_ENABLE' blasd
! grep mesa-opencl-icd "$work/output" || fail "it advises a package that is there"

echo "== it stops when told to, even while a driver hangs"
BREAKAGE=hang OCL_ICD_VENDORS=$vendors blasd --driver-timeout 1 2>"$daemon_log" &
daemon_pid=$!
wait_until grep -q 'testing each' "$daemon_log"
stop_daemon

echo "== a GPU that cannot run our kernels"
export POCL_DEVICES='pthread pthread'
for case in 'old:OpenCL 1.1.* is left out: blasd needs OpenCL 1.2' \
    'unopenable:is left out, as it failed to open: .*NOT_AVAILABLE' \
    'foreign miscompiling:is left out, as it failed a test kernel: .*BUILD_PROGRAM_FAILURE'; do
    start_odd_daemon "gpu ${case%%:*}"
    served 'map(.type) == ["cpu"]'
    "$multiply"
    reported "${case#*:}"
    stop_daemon
done
start_odd_daemon 'rusticl single'
reported RUSTICL_FEATURES=fp64
stop_daemon

echo "== one that passed its test is tested again after a crash"
start_odd_daemon foreign
stop_daemon
start_odd_daemon 'foreign crashing'
served 'length == 2'
expect 1 'lost the daemon' "$multiply"
"$multiply"
reported 'device 0, .* failed a test kernel: the trial crashed'
stop_daemon
unset POCL_DEVICES

echo "== PoCL pins its threads only to CPUs that it may use"
threads=$(($(getconf _NPROCESSORS_ONLN) + 1))
POCL_AFFINITY=1 POCL_MAX_PTHREAD_COUNT=$threads POCL_CPU_MAX_CU_COUNT=$threads start_daemon
"$multiply"
stop_daemon
last=$(sed -n 's/^Cpus_allowed_list:.*[^0-9]//p' /proc/self/status)
taskset -c "$last" blasd 2>"$daemon_log" &
daemon_pid=$!
wait_until daemon_answers
"$multiply"
[[ $(sed -n 's/^Cpus_allowed_list:\s*//p' "/proc/$(status_of pid)"/task/*/status | sort -u) == "$last" ]] ||
    fail "a thread left the daemon's CPUs"
