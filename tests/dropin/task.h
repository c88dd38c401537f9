/* A BLAS call of order n whose right answer is exact, and known without any BLAS. */
#ifndef TESTS_DROPIN_TASK_H
#define TESTS_DROPIN_TASK_H

#include "tests/dropin/host.h"

struct blas {
    ddot_function *ddot;
    dgemm_function *dgemm;
    dtrsm_function *dtrsm;
};

struct task {
    const struct routine *routine;
    int n;
    /* Each is n by n. `out` is an input too, so a call that runs twice gives a wrong answer. */
    double *a, *b, *out, *expected;
};

/* Exits if the name is not ddot, dgemm or dtrsm. */
struct task task_create(const char *name, int n);
void task_destroy(struct task *task);

/* Fills in the operands and the expected result. Each value of `salt` gives different data. */
void task_prepare(struct task *task, int salt);

/* Exits if the answer is wrong. Makes no system call of its own. */
void task_run(struct task *task, const struct blas *blas);

#endif
