#!/bin/bash
# R gives its own answers through the daemon.

# shellcheck source=tests/programs/common.sh
. "${srcdir:?}/tests/programs/common.sh"

need Rscript r-base-core
start_daemon
same_answers 12 Rscript --vanilla "$programs/answers.R"
check_steering r 'a <- matrix(1, 300, 300) %*% matrix(1, 300, 300)' Rscript --vanilla
