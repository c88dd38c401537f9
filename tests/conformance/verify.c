#include "tests/conformance/verify.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "tests/conformance/testing.h"

enum { MAX_REPORTS = 5 };

/*
 * How far two correct answers can lie apart, in each part of an element; relative for a norm.
 *
 * A sum of t terms of magnitude at most 1, each rounded 3 times on its way, is within t (t + 3) u
 * of the truth in any order, where u is half of epsilon. A solve's relative error is (t + 8) u
 * times its condition number; here that is at most 3, and the solution at most 4. See Higham,
 * Accuracy and Stability of Numerical Algorithms, chapters 3 and 8.
 */
static double tolerance(const struct problem *p)
{
    const struct routine *r = p->routine;
    const bool wide = precision_is_double(r->precision) || r->traits & GIVES_DOUBLE;
    const double epsilon = wide ? DBL_EPSILON : FLT_EPSILON;
    const double terms = problem_real_terms(p);

    /* Even an exact sum of squares has a root that rounds, in OpenCL by up to 3 units. */
    if (r->traits & GIVES_NORM)
        return epsilon * (4 + (p->data == DATA_EXACT ? 0 : terms));
    if (p->data == DATA_EXACT || r->traits & COPIES)
        return 0;
    return epsilon * (r->traits & SOLVES ? 12 * (terms + 8) : terms * (terms + 3));
}

static bool parts_agree(double want, double got, double allowed)
{
    if (!isfinite(want))
        return isnan(want) ? isnan(got) : want == got;
    return fabs(want - got) <= allowed;
}

static bool is_finite(struct scalar s)
{
    return isfinite(s.re) && isfinite(s.im);
}

static bool agree(const struct problem *p, enum precision type, struct scalar want,
                  struct scalar got, double allowed)
{
    /* Which part of a complex product turns infinite or NaN depends on the order of its factors. */
    if (p->data == DATA_NONFINITE && precision_is_complex(type) && !is_finite(want))
        return !is_finite(got);
    if (p->routine->traits & GIVES_NORM && is_finite(want))
        allowed *= want.re;
    return parts_agree(want.re, got.re, allowed) && parts_agree(want.im, got.im, allowed);
}

static int64_t count_wrong_elements(const struct problem *p, enum argument a,
                                    const unsigned char *expected, const unsigned char *outcome)
{
    const struct operand *o = &p->operand[a];
    const double allowed = tolerance(p);
    int64_t wrong = 0;

    for (struct cursor c = cursor_before(o); cursor_next(&c);) {
        const struct scalar want = scalar_load(o->type, expected + c.at, 0);
        const struct scalar got = scalar_load(o->type, outcome + c.at, 0);

        if (!agree(p, o->type, want, got, allowed) && wrong++ < MAX_REPORTS)
            printf("%s[%" PRId64 " + %" PRId64 " strides] is %.17g%+.17gi, not %.17g%+.17gi\n",
                   argument_names[a], c.row, c.col, got.re, got.im, want.re, want.im);
    }
    return wrong;
}

static bool index_is_wrong(int64_t at, const unsigned char *expected, const unsigned char *outcome)
{
    int64_t want, got;

    memcpy(&want, expected + at, sizeof want);
    memcpy(&got, outcome + at, sizeof got);
    if (got != want)
        printf("the index, from 0, is %" PRId64 ", not %" PRId64 "\n", got, want);
    return got != want;
}

static int64_t count_wrong_outputs(const struct problem *p, const unsigned char *expected,
                                   const unsigned char *outcome)
{
    int64_t wrong = 0;

    if (p->routine->traits & GIVES_INDEX)
        return index_is_wrong(p->operand[RESULT].offset, expected, outcome);
    for (enum argument a = A; a <= RESULT; a++)
        if (p->operand[a].output)
            wrong += count_wrong_elements(p, a, expected, outcome);
    return wrong;
}

/* Returns the first byte outside the outputs' elements that has changed, or -1. */
static int64_t find_stray_write(const struct problem *p, unsigned char *outcome)
{
    int64_t at = 0;

    for (const struct operand *o = &p->operand[A]; o <= &p->operand[RESULT]; o++)
        for (struct cursor c = cursor_before(o); o->output && cursor_next(&c);)
            memcpy(outcome + c.at, p->arena + c.at, precision_size(o->type));
    if (memcmp(outcome, p->arena, p->bytes) == 0)
        return -1;
    while (outcome[at] == p->arena[at])
        at++;
    return at;
}

void verify(const struct problem *p, const unsigned char *expected, unsigned char *outcome)
{
    const int64_t wrong = count_wrong_outputs(p, expected, outcome);
    const int64_t stray = find_stray_write(p, outcome);

    if (wrong > 0 || stray >= 0)
        problem_print(p);
    if (stray >= 0)
        fail_msg("the byte @%" PRId64 " changed, which is in no output", stray);
    if (wrong > 0)
        fail_msg("%" PRId64 " wrong elements; %g is allowed", wrong, tolerance(p));
}
