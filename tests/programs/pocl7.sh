#!/bin/bash
# The conformance suites on PoCL 7, from conda-forge.

# shellcheck source=tests/programs/common.sh
. "${srcdir:?}/tests/programs/common.sh"

conda_environment pocl7 pocl-cpu=7
check_driver '.driver | startswith("7.")'
