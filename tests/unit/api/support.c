#include "tests/unit/api/support.h"

#include <err.h>
#include <stdio.h>
#include <unistd.h>

int connect_state(void **state)
{
    return blasd_connect(NULL, (blasd **)state);
}

int disconnect_state(void **state)
{
    blasd_disconnect(*state);
    return 0;
}

static void must(blasd_status status)
{
    if (status)
        errx(EXIT_FAILURE, "%s", blasd_last_error(NULL));
}

double *new_doubles(blasd *b, int kind, int64_t count)
{
    void *memory = NULL;

    if (kind != ORDINARY)
        must(blasd_alloc(b, kind, count * (int64_t)sizeof(double), &memory));
    else if (!(memory = calloc((size_t)count, sizeof(double))))
        err(EXIT_FAILURE, "calloc");
    return memory;
}

void free_doubles(blasd *b, int kind, double *memory)
{
    if (kind == ORDINARY)
        free(memory);
    else
        must(blasd_free(b, memory));
}

blasd_status add_product(blasd *b, int64_t n, const double *a, const double *x, double *c,
                         int64_t ld)
{
    return blasd_dgemm(b, BLASD_COL_MAJOR, BLASD_NO_TRANS, BLASD_NO_TRANS, n, n, n, 1, a, ld, x, ld,
                       1, c, ld);
}

/* Compares A (B v) + C v with the result times v, which for small whole numbers is exact. */
static bool is_sum_of_product(int64_t n, int64_t ld, const double *a, const double *x,
                              const double *c, const double *result)
{
    double *xv = new_doubles(NULL, ORDINARY, 2 * n), *excess = xv + n;
    bool right = true;

    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i < n; i++)
            xv[i] += x[i + j * ld] * (double)(j + 1);
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i < n; i++)
            excess[i] +=
                a[i + j * ld] * xv[j] + (c[i + j * ld] - result[i + j * ld]) * (double)(j + 1);
    for (int64_t i = 0; i < n; i++)
        right &= excess[i] == 0;
    free(xv);
    return right;
}

bool multiplies_right(blasd *b, int64_t n, const int kinds[3], int seed)
{
    const int64_t ld = n + 3, count = ld * (n + 2), corner = 1 + ld;
    const int64_t bytes = count * (int64_t)sizeof(double);
    double *result = new_doubles(b, ORDINARY, count), *given[3], *placed[3];
    unsigned short random[3] = { (unsigned short)seed };
    bool right;

    for (int k = 0; k < 3; k++) {
        given[k] = new_doubles(b, ORDINARY, count);
        for (int64_t i = 0; i < count; i++)
            given[k][i] = (double)(nrand48(random) % 19 - 9);
        placed[k] = new_doubles(b, kinds[k], count);
        must(blasd_copy(b, placed[k], given[k], bytes));
    }
    must(add_product(b, n, placed[0] + corner, placed[1] + corner, placed[2] + corner, ld));
    must(blasd_copy(b, result, placed[2], bytes));
    right = is_sum_of_product(n, ld, given[0] + corner, given[1] + corner, given[2] + corner,
                              result + corner);
    for (int64_t i = 0; i < count; i++)
        if (i % ld < 1 || i % ld > n || i / ld < 1 || i / ld > n)
            right &= result[i] == given[2][i];
    for (int k = 0; k < 3; k++) {
        free_doubles(b, kinds[k], placed[k]);
        free(given[k]);
    }
    free(result);
    return right;
}

int64_t status_of(const char *field)
{
    char command[128], answer[32];
    FILE *output;

    snprintf(command, sizeof command, "blasctl status --json | jq -e .%s", field);
    output = popen(command, "r");
    if (!output || !fgets(answer, sizeof answer, output) || pclose(output) != 0)
        errx(EXIT_FAILURE, "failed: %s", command);
    return strtoll(answer, NULL, 10);
}

bool status_reaches(const char *field, int64_t value)
{
    const double deadline = now() + 10;

    while (status_of(field) != value)
        if (now() > deadline)
            return false;
    return true;
}
