#!/bin/bash
# The medium and large size classes, and operands that pass through the client's staging ring in
# chunks.

# shellcheck source=tests/conformance/common.sh
. "${srcdir:?}/tests/conformance/common.sh"

start_daemon
conform properties api-shared --cases 2 --least 641 --size 720 --work 20000000 '[sz]*' 'i[sz]*'
conform properties api-ordinary --cases 1 --least 1601 --size 1680 --work 50000000 \
    '[dc]gemm' '[dc]gemv' dger daxpy ddot
conform properties api-shared --nonfinite --cases 8 --least 520 --size 700 --work 20000000 \
    ssyrk zher2k strsm strmm
stop_daemon

start_daemon --staged
conform properties cblas --cases 3 --least 1601 --size 1900 --work 50000000 \
    dgemm ssymm dsyrk dtrsv sspr dswap
# These two cases have a small triangle, and a B that is wide enough to go in panels.
wide=(properties api-ordinary --cases 1 --least 4096 --size 4200 --work 90000000)
conform "${wide[@]}" --first 7 strmm
conform "${wide[@]}" --first 13 strsm
stop_daemon

# A product that does not fit on the device is computed in blocks, each of which counts as a call.
# The program itself makes only 10 calls.
start_daemon --staged --max-device-memory 2
served_at_least 11 "$conformance" properties api-ordinary --cases 8 --least 400 --size 600 \
    --work 30000000 dgemm
