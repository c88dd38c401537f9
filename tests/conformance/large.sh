#!/bin/bash
# The medium and large size classes, and operands that stream through the client's ring.

# shellcheck source=tests/conformance/common.sh
. "${srcdir:?}/tests/conformance/common.sh"

start_daemon
conform properties api-shared --cases 2 --least 641 --size 720 --work 20000000
conform properties api-shared --cases 1 --least 1601 --size 1680 --work 50000000 \
    '?gemm' '?gemv' '?ger' '?geru' '?axpy' '?dot' '?dotc'
stop_daemon

start_daemon --staged
conform properties cblas --cases 4 --least 1601 --size 1900 --work 50000000 \
    dgemm dsyrk dtrmm dtrsm dgemv dtrsv dsyr2 dspr dswap ddot
