#include "tests/dropin/task.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/util/util.h"

#define AT(matrix, i, j) t->matrix[(i) + (size_t)(j)*t->n]

static double element(int i, int j, int salt)
{
    return (7 * i + 3 * j + salt) % 1009 + 1;
}

/* The first element of `out` becomes the product of its first column and a's. */
static void prepare_ddot(struct task *t, int i, int j, int salt)
{
    AT(a, i, j) = element(i, j, salt);
    AT(out, i, j) = AT(expected, i, j) = i == t->n - 1 ? 2 : 0;
    if (i == 0 && j == 0)
        AT(expected, i, j) = 2 * element(t->n - 1, 0, salt);
}

static void call_ddot(struct task *t, const struct blas *blas)
{
    *t->out = blas->ddot(&t->n, t->a, &(int){ 1 }, t->out, &(int){ 1 });
}

/* B is a permutation, so that A B is A with its columns rotated one place to the left. */
static void prepare_dgemm(struct task *t, int i, int j, int salt)
{
    const int next = (j + 1) % t->n;

    AT(a, i, j) = element(i, j, salt);
    AT(b, i, j) = i == next;
    AT(out, i, j) = element(j, i, salt);
    AT(expected, i, j) = 2 * element(i, next, salt) + 3 * element(j, i, salt);
}

static void call_dgemm(struct task *t, const struct blas *blas)
{
    const int *n = &t->n;

    blas->dgemm("N", "N", n, n, n, &(double){ 2 }, t->a, n, t->b, n, &(double){ 3 }, t->out, n);
}

/* Only the lower left quarter is filled, so that even the inverse is exact. */
static double triangle(int n, int i, int j, int salt)
{
    return i == j ? 2 : i >= n / 2 && j < n / 2 ? element(i, j, salt) : 0;
}

/* Each right-hand side is a column of A. */
static void prepare_dtrsm(struct task *t, int i, int j, int salt)
{
    AT(a, i, j) = triangle(t->n, i, j, salt);
    AT(out, i, j) = triangle(t->n, i, j / 2, salt);
    AT(expected, i, j) = i == j / 2 ? 3 : 0;
}

static void call_dtrsm(struct task *t, const struct blas *blas)
{
    const int *n = &t->n;

    blas->dtrsm("L", "L", "N", "N", n, n, &(double){ 3 }, t->a, n, t->out, n);
}

static const struct routine {
    const char *name;
    void (*prepare)(struct task *t, int i, int j, int salt);
    void (*call)(struct task *t, const struct blas *blas);
} routines[] = {
    { "ddot", prepare_ddot, call_ddot },
    { "dgemm", prepare_dgemm, call_dgemm },
    { "dtrsm", prepare_dtrsm, call_dtrsm },
};

struct task task_create(const char *name, int n)
{
    const size_t size = (size_t)n * n;
    double *all = calloc(4 * size, sizeof *all);

    if (!all)
        err(EXIT_FAILURE, "allocating matrices of order %d", n);
    for (const struct routine *r = routines; r < routines + COUNT(routines); r++)
        if (strcmp(r->name, name) == 0)
            return (struct task){ r, n, all, all + size, all + 2 * size, all + 3 * size };
    errx(EXIT_FAILURE, "no routine is called %s", name);
}

void task_destroy(struct task *task)
{
    free(task->a);
}

void task_prepare(struct task *task, int salt)
{
    for (int j = 0; j < task->n; j++)
        for (int i = 0; i < task->n; i++)
            task->routine->prepare(task, i, j, salt);
}

void task_run(struct task *task, const struct blas *blas)
{
    task->routine->call(task, blas);
    for (size_t i = 0; i < (size_t)task->n * task->n; i++)
        if (task->out[i] != task->expected[i])
            errx(EXIT_FAILURE, "%s of order %d: element %zu is %g, not %g", task->routine->name,
                 task->n, i, task->out[i], task->expected[i]);
}
