/*
 * Calls MKL's batched GEMMs, and checks each element: batches ROUNDS. Every matrix is a mapping
 * of its own between inaccessible pages.
 */
#include <err.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "protocol/util/constants.h"
#include "tests/dropin/binding/tiny.h"

enum { GROUPS = 6, PRODUCTS = 49, SHARED_B = 2 };

/* Two small groups, a large one, an empty one, one large product, and a small group. */
static const INT m[GROUPS] = { 3, 5, 70, 9, 150, 2 }, n[GROUPS] = { 4, 1, 60, 9, 140, 2 };
static const INT k[GROUPS] = { 2, 7, 50, 9, 130, 2 }, sizes[GROUPS] = { 2, 3, 40, 0, 1, 3 };
static const INT ld[GROUPS] = { 4, 7, 71, 9, 150, 2 };
static const double alpha[GROUPS] = { 1, 2, 3, 4, 5, 6 }, beta[GROUPS] = { 1, 0, 2, 1, 0, 3 };
static const int none[GROUPS] = { BLASD_NO_TRANS, BLASD_NO_TRANS, BLASD_NO_TRANS,
                                  BLASD_NO_TRANS, BLASD_NO_TRANS, BLASD_NO_TRANS };

static double *a[PRODUCTS], *b[PRODUCTS], *c[PRODUCTS], *expected[PRODUCTS];

static double *matrix(int64_t elements)
{
    static int salt;
    const size_t page = (size_t)getpagesize(), bytes = (elements * 8 / page + 1) * page;
    char *start = mmap(NULL, bytes + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    double *values = (double *)(start + page);

    if (start == MAP_FAILED || mprotect(values, bytes, PROT_READ | PROT_WRITE) != 0)
        err(EXIT_FAILURE, "mapping a matrix");
    salt++;
    for (int64_t i = 0; i < elements; i++)
        values[i] = (double)((i * i + salt) % 7 - 3);
    return values;
}

/* Fills c[p] anew, and works out what it is to become, padding included. */
static void expect(int g, int p)
{
    for (INT j = 0; j < n[g]; j++)
        for (INT i = 0; i < ld[g]; i++) {
            double sum = 0;

            for (INT l = 0; l < k[g]; l++)
                sum += a[p][i + l * ld[g]] * b[p][l + j * ld[g]];
            c[p][i + j * ld[g]] = (double)(i - j + p);
            expected[p][i + j * ld[g]] =
                (i < m[g] ? alpha[g] * sum : 0) + (i < m[g] ? beta[g] : 1) * (double)(i - j + p);
        }
}

static void check(int g, int p)
{
    for (INT i = 0; i < ld[g] * n[g]; i++)
        if (c[p][i] != expected[p][i])
            errx(EXIT_FAILURE, "product %d has %g, not %g", p, c[p][i], expected[p][i]);
}

static void allocate(int g, int p)
{
    /* In the large group, two matrices take turns as A, and one is every B. */
    a[p] = g == SHARED_B && p > 6 ? a[p - 2] : matrix(ld[g] * k[g]);
    b[p] = g == SHARED_B && p > 5 ? b[p - 1] : matrix(ld[g] * n[g]);
    c[p] = matrix(ld[g] * n[g]);
    expected[p] = matrix(ld[g] * n[g]);
}

static void for_each_product(void (*action)(int g, int p))
{
    for (int g = 0, p = 0; g < GROUPS; g++)
        for (INT i = 0; i < sizes[g]; i++)
            action(g, p++);
}

static void in_groups(bool cblas)
{
    const double *const *as = (const double *const *)a, *const *bs = (const double *const *)b;

    for_each_product(expect);
    if (cblas)
        cblas_dgemm_batch(BLASD_COL_MAJOR, none, none, m, n, k, alpha, as, ld, bs, ld, beta, c, ld,
                          GROUPS, sizes);
    else
        dgemm_batch_("NNNNNN", "nnnnnn", m, n, k, alpha, as, ld, bs, ld, beta, c, ld,
                     &(INT){ GROUPS }, sizes);
    for_each_product(check);
}

/* The large group again, with its matrices side by side. */
static void strided(void)
{
    const int g = SHARED_B;
    const INT stride = ld[g] * n[g] + 3;
    double *const all_a = matrix(stride * sizes[g]), *const all_c = matrix(stride * sizes[g]);

    for (int p = 0; p < sizes[g]; p++) {
        a[p] = all_a + p * stride;
        b[p] = b[5];
        c[p] = all_c + p * stride;
        expected[p] = matrix(stride);
        expect(g, p);
    }
    cblas_dgemm_batch_strided(BLASD_COL_MAJOR, none[g], none[g], m[g], n[g], k[g], alpha[g], all_a,
                              ld[g], stride, b[5], ld[g], 0, beta[g], all_c, ld[g], stride,
                              sizes[g]);
    for (int p = 0; p < sizes[g]; p++)
        check(g, p);
}

int main(int argc, char **argv)
{
    for (long round = strtol(argv[argc - 1], NULL, 10); round > 0; round--) {
        for_each_product(allocate);
        in_groups(true);
        in_groups(false);
        strided();
    }
    return EXIT_SUCCESS;
}
