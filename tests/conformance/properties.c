/* Random calls give the reference's answer, change nothing else, and repeat bit for bit. */
#include "tests/conformance/reference.h"
#include "tests/conformance/suites.h"
#include "tests/conformance/testing.h"
#include "tests/conformance/verify.h"

static unsigned char *solve_copy(const struct problem *p)
{
    unsigned char *outcome = duplicate(p->arena, p->bytes);

    entry_solve(&settings.entry, p, outcome);
    return outcome;
}

static void check_repeat(const struct problem *p, const unsigned char *outcome)
{
    unsigned char *again = solve_copy(p);

    if (memcmp(outcome, again, p->bytes) != 0) {
        problem_print(p);
        fail_msg("%s gave other bits the second time", p->routine->name);
    }
    free(again);
}

static void check(const struct problem *p)
{
    unsigned char *expected = reference_solve(p);
    unsigned char *outcome = solve_copy(p);

    if (p->data == DATA_ROUNDED)
        check_repeat(p, outcome);
    verify(p, expected, outcome);
    free(outcome);
    free(expected);
}

static void matches_the_reference(void **state)
{
    for (int64_t number = settings.first; number < settings.first + settings.cases; number++) {
        struct problem p = draw_problem(*state, settings.seed, number, &settings.limits);

        if (settings.verbose)
            problem_print(&p);
        if (entry_accepts(&settings.entry, &p))
            check(&p);
        free(p.arena);
    }
}

int test_properties(void)
{
    return test_routines(matches_the_reference, NULL);
}
