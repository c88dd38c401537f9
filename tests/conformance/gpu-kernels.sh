#!/bin/bash
# The portable kernels as they are built for a GPU, with its parameters, on whatever device is here.

# shellcheck source=tests/conformance/common.sh
. "${srcdir:?}/tests/conformance/common.sh"

LD_PRELOAD=$BLASD_BUILD/tests/conformance/.libs/as_gpu.so start_daemon --staged --no-precompile
status_is 'devices[0].type' gpu || fail "the device does not pass for a GPU"

conform rows api-device --cases 120 --size 300 '?gemv'
conform rows api-device --cases 40 --size 150 dgemm
conform properties api-device --cases 60 --least 60 --size 390 dsymv chemv
conform properties api-device --cases 32 --least 100 --size 400 dtrmm
conform properties api-device --nonfinite --cases 48 --least 100 --size 300 '[dc]trmm'
conform properties api-device --nonfinite --cases 40 --size 150 '[dc]t?sv' 'dtr[sm]m' 'dsyr*k'
