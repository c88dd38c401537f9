#!/bin/bash
# The system's NumPy gives its own answers through the daemon.

# shellcheck source=tests/programs/common.sh
. "${srcdir:?}/tests/programs/common.sh"

python=${SYSTEM_PYTHON:-/usr/bin/python3}
need_modules "$python" numpy
start_daemon
same_answers 30 "$python" "$programs/answers.py"
check_steering python 'import numpy; numpy.ones((300, 300)) @ numpy.ones((300, 300))' "$python"
