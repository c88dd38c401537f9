#!/bin/bash
# The standard routines under Oclgrind, which reports overruns and races.

# shellcheck source=tests/conformance/common.sh
. "${srcdir:?}/tests/conformance/common.sh"

start_on_oclgrind
conform properties api-ordinary --cases 3 --size 20 --length 300
conform properties api-ordinary --cases 2 --least 65 --size 72 --work 100000 \
    '[sz]gemm' dsyrk chemm strsm ztrmm '[sz]gemv' dsymv ctrsv dger
conform properties api-ordinary --cases 3 --least 129 --size 140 ssymv zhemv
conform properties api-ordinary --cases 2 --least 90 --size 100 '[sz]axpy' sdot dznrm2 idamax
conform properties api-ordinary --nonfinite --cases 6 --least 33 --size 36 --work 12000 \
    dsyrk cher2k strsm ztrmm dtbsv ctpsv
stop_on_oclgrind
