#!/bin/bash
# LAPACK's own test programs, in all four precisions and up to their largest size.

LAPACK_PRECISIONS=sdcz LAPACK_SIZES=usual exec bash "${srcdir:?}/tests/conformance/lapack.sh"
