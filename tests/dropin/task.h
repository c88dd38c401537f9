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
    double *a, *b, *out, *right; /* n by n; `out` is read too, so a call made twice is wrong */
};

/* Exits if the name is not ddot, dgemm or dtrsm. */
struct task task_create(const char *name, int n);
void task_destroy(struct task *task);

/* Each salt gives other data. */
void task_prepare(struct task *task, int salt);

/* Exits if the answer is wrong. Makes no system call of its own. */
void task_run(struct task *task, const struct blas *blas);

#endif
