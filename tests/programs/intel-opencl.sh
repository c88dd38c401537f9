#!/bin/bash
# The conformance suites on Intel's OpenCL runtime for CPUs, from conda-forge.

# shellcheck source=tests/programs/common.sh
. "${srcdir:?}/tests/programs/common.sh"

conda_environment intel intel-opencl-rt
check_driver '.vendor | test("Intel")'
