/* Equal rows of op(A), with equal rows of the old output, give rows that are equal bit for bit. */
#include <fnmatch.h>
#include <inttypes.h>

#include "tests/conformance/reference.h"
#include "tests/conformance/suites.h"
#include "tests/conformance/testing.h"
#include "tests/conformance/verify.h"

static struct matrix matrix_of(const struct problem *p, enum argument a)
{
    return problem_matrix(p, a, a == A && p->integer[TRANS] != BLASD_NO_TRANS);
}

static void repeat_first_row(struct problem *p, struct matrix m)
{
    for (int64_t j = 0; j < matrix_cols(m); j++)
        for (int64_t i = 1; i < matrix_rows(m); i++)
            memcpy(p->arena + matrix_at(m, i, j), p->arena + matrix_at(m, 0, j),
                   precision_size(m.operand->type));
}

static void check(struct problem *p)
{
    const struct matrix output = matrix_of(p, routine_takes(p->routine, Y) ? Y : C);
    unsigned char *expected, *outcome;

    repeat_first_row(p, matrix_of(p, A));
    repeat_first_row(p, output);
    expected = reference_solve(p);
    outcome = duplicate(p->arena, p->bytes);
    entry_solve(&settings.entry, p, outcome);
    for (int64_t j = 0; j < matrix_cols(output); j++) {
        for (int64_t i = 1; i < matrix_rows(output); i++) {
            if (memcmp(outcome + matrix_at(output, i, j), outcome + matrix_at(output, 0, j),
                       precision_size(output.operand->type)) != 0) {
                problem_print(p);
                fail_msg("row %" PRId64 " differs from row 0 in column %" PRId64, i, j);
            }
        }
    }
    verify(p, expected, outcome);
    free(outcome);
    free(expected);
}

static void random_rows_stay_equal(void **state)
{
    struct limits limits = settings.limits;

    limits.rounded = true;
    for (int64_t number = settings.first; number < settings.first + settings.cases; number++) {
        struct problem p = draw_problem(*state, settings.seed, number, &limits);

        if (entry_accepts(&settings.entry, &p))
            check(&p);
        free(p.arena);
    }
}

static bool is_general_product(const struct routine *routine)
{
    return fnmatch("?gem[mv]", routine->name, 0) == 0;
}

int test_equal_rows(void)
{
    return test_routines(random_rows_stay_equal, is_general_product);
}
