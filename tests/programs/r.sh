#!/bin/bash
# R gives the same answers through the daemon as without it.

# shellcheck source=tests/programs/common.sh
. "${srcdir:?}/tests/programs/common.sh"

need Rscript r-base-core
start_daemon
same_answers 12 Rscript --vanilla "$programs/answers.R"
served_each 1 dgesv dgetrf dpotrf dpotri dsyevr dgesdd
check_set_mode r 'a <- matrix(1, 300, 300) %*% matrix(1, 300, 300)' Rscript --vanilla
