/* Whether one device can go from the values in force to those of a stack, and at what speed. */
#ifndef DAEMON_TUNE_REVIEW_H
#define DAEMON_TUNE_REVIEW_H

#include "daemon/blas/census.h"
#include "daemon/params/stack.h"
#include "daemon/tune/trial.h"

struct review {
    /* For the caller to set; the rest starts as zeros. */
    struct trial trial;
    const char *state_dir;
    bool timed;
    struct params asked, before; /* by the files in force; and that, less any core that failed */

    struct lookup lookup;
    struct params after;
    struct census programs;           /* all that the trials need, and calls will */
    const struct param_file *culprit; /* after a failure that a file is to blame for */
    json_t *speeds;
    int checked; /* how many sets of values had to be tried */
};

/* Checks the rules and the device's limits, and lists the programs. Borrows the stack. */
blasd_status review_plan(struct review *review, const struct stack *stack, struct error *err);

/* For a listed program that does not build: if a file is to blame, says so in *err and fails. */
blasd_status review_blame_program(struct review *review, const struct recipe *recipe,
                                  struct error *err);

/* Checks and times what has changed, unless the ledger knows it already. Blocks. */
blasd_status review_try(struct review *review, struct error *err);

/* The device's entry in a reload's report; NULL if nothing changes. */
json_t *review_report(const struct review *review);

void review_release(struct review *review);

#endif
