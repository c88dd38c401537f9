/* Each invalid argument is refused with a message that names it, and nothing is written. */
#include <inttypes.h>
#include <stdio.h>

#include "tests/lapack/binding.h"
#include "tests/lapack/suites.h"
#include "tests/unit/api/support.h"

enum { ROWS = 5, COLS = 4, REFLECTORS = 3, SIDES = 2, LD = 8, FILLER = 0x5a };

static _Alignas(16) unsigned char memory[OPERAND_END][LD * LD * sizeof(double complex)];

static struct arguments valid_arguments(const struct problem *p)
{
    struct arguments arguments = { 0 };

    memcpy(arguments.integer, p->call.integer, sizeof arguments.integer);
    arguments.integer[M] = ROWS;
    arguments.integer[N] = COLS;
    arguments.integer[K] = REFLECTORS;
    arguments.integer[NRHS] = SIDES;
    arguments.integer[LDA] = arguments.integer[LDB] = LD;
    for (enum argument a = A; a <= INFO; a++)
        arguments.address[a] = memset(memory[a], FILLER, sizeof memory[a]);
    return arguments;
}

/* As in LAPACKE, the layout is argument 1. */
static int position_of(enum routine routine, enum argument argument)
{
    int position = 1;

    for (const enum argument *a = signatures[routine].arguments; *a != argument; a++)
        position += *a != WORK;
    return position;
}

static void assert_blamed(const struct problem *p, const struct arguments *arguments,
                          enum argument blamed, const char *cause)
{
    const enum routine routine = p->call.routine;
    char name[NAME_SIZE], words[64];

    routine_name(routine, p->call.precision, name);
    snprintf(words, sizeof words, "%s: %s (argument %d) ", name, argument_name(routine, blamed),
             position_of(routine, blamed));
    assert_refused(call_daemon(routine, p->call.precision, arguments), words);
    assert_contains(blasd_last_error(NULL), cause);
    for (size_t i = sizeof memory[0] * A; i < sizeof memory; i++)
        assert_int_equal(((const unsigned char *)memory)[i], FILLER);
}

static void try_value(const struct problem *p, enum argument a, int64_t value, const char *cause)
{
    struct arguments arguments = valid_arguments(p);

    arguments.integer[a] = value;
    if (takes(p->call.routine, a))
        assert_blamed(p, &arguments, a, cause);
}

static int64_t order_of_q(const struct problem *p)
{
    return p->call.integer[SIDE] == BLASD_LEFT ? ROWS : COLS;
}

static void try_leading_dimension(const struct problem *p, enum argument ld, int64_t rows,
                                  int64_t cols)
{
    const int64_t least = p->call.integer[LAYOUT] == BLASD_ROW_MAJOR ? cols : rows;
    char cause[64];

    snprintf(cause, sizeof cause, "is %" PRId64 "; it must be at least %" PRId64, least - 1, least);
    try_value(p, ld, least - 1, cause);
}

static void try_sizes(const struct problem *p)
{
    const enum routine routine = p->call.routine;
    const int64_t rows = takes(routine, M) ? ROWS : COLS;

    for (enum argument a = M; a <= NRHS; a++)
        try_value(p, a, -1, "is -1; it must be at least 0");
    if (routine == ORMQR) {
        try_value(p, K, order_of_q(p) + 1, order_of_q(p) == ROWS ? "at most m" : "at most n");
        try_leading_dimension(p, LDA, order_of_q(p), REFLECTORS);
        try_leading_dimension(p, LDB, ROWS, COLS);
    } else {
        try_value(p, K, COLS + 1, "at most n");
        try_leading_dimension(p, LDA, rows, COLS);
        try_leading_dimension(p, LDB, rows, SIDES);
    }
    if (routine == ORGQR)
        try_value(p, N, ROWS + 1, "at most m");
}

/* Pivots and `info` have 32 bits. */
static void try_too_many_rows(const struct problem *p)
{
    const enum argument size = takes(p->call.routine, M) ? M : N;
    struct arguments arguments = valid_arguments(p);

    arguments.integer[size] = arguments.integer[LDA] = arguments.integer[LDB] = (int64_t)1 << 31;
    assert_blamed(p, &arguments, size, "at most 2^31 - 1");
}

static void try_each_argument(struct problem *p)
{
    const enum routine routine = p->call.routine;

    for (enum argument a = LAYOUT; a <= DIAG; a++)
        try_value(p, a, 'N', "is 78");
    if (p->call.precision->is_complex && (routine == ORMQR || routine == GELS))
        try_value(p, TRANS, BLASD_TRANS, "is 112");
    try_sizes(p);
    try_too_many_rows(p);
    for (enum argument a = A; a <= INFO; a++) {
        struct arguments arguments = valid_arguments(p);

        arguments.address[a] = NULL;
        if (takes(routine, a))
            assert_blamed(p, &arguments, a, "NULL");
    }
}

int test_invalid_arguments(void)
{
    problem_test *tests[ROUTINE_COUNT];

    for (enum routine r = 0; r < ROUTINE_COUNT; r++)
        tests[r] = try_each_argument;
    return test_routines(tests);
}
