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
    arguments.integer[IL] = 1;
    arguments.integer[IU] = COLS;
    arguments.scalar[VU] = 1;
    for (enum argument ld = LDA; ld <= LDVT; ld++)
        arguments.integer[ld] = LD;
    for (enum argument a = A; a <= INFO; a++)
        arguments.address[a] = memset(memory[a], FILLER, sizeof memory[a]);
    return arguments;
}

/* As in LAPACKE, the layout is argument 1. */
static int position_of(enum routine routine, enum argument argument)
{
    int position = 1;

    for (const enum argument *a = signatures[routine].arguments; *a != argument; a++)
        position += *a < WORK;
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

/* The rows and columns of Z, U or VT, which are 0 if the job does not use it. */
static void shape_of_vectors(const struct problem *p, enum argument operand, int64_t shape[2])
{
    struct call call = p->call;

    call.integer[M] = ROWS;
    call.integer[N] = COLS;

    const int64_t job = operand == Z ? call.integer[JOBZ] : job_for(&call, operand);
    const bool has_array = job == BLASD_VECTORS || job == BLASD_THIN_VECTORS;

    shape[0] = !has_array ? 0 : operand == U ? ROWS : COLS;
    shape[1] = !has_array ? 0 : operand == U && job == BLASD_VECTORS ? ROWS : COLS;
}

static bool is_used(const struct problem *p, enum argument operand)
{
    const int64_t *v = p->call.integer;
    int64_t shape[2];

    if (operand == ISUPPZ)
        return v[JOBZ] == BLASD_VECTORS && v[RANGE] != BLASD_BY_VALUE;
    if (operand < Z || operand > VT)
        return true;
    shape_of_vectors(p, operand, shape);
    return shape[0] > 0;
}

static void try_ranges(struct problem p)
{
    p.call.integer[RANGE] = BLASD_BY_INDEX;
    try_value(&p, IL, 0, "is 0; it must be from 1 to 4");
    try_value(&p, IL, COLS + 1, "is 5; it must be from 1 to 4");
    try_value(&p, IU, 0, "is 0; it must be from 1 to 4");
    try_value(&p, IU, COLS + 1, "is 5; it must be from 1 to 4");

    p.call.integer[RANGE] = BLASD_BY_VALUE;
    for (int below = 0; below <= 2; below++) {
        struct arguments arguments = valid_arguments(&p);

        arguments.scalar[VU] = below == 2 ? NAN : -below;
        assert_blamed(&p, &arguments, VU, "must be above vl");
    }
}

static void try_spectral_arguments(const struct problem *p)
{
    const enum routine routine = p->call.routine;

    for (enum argument a = Z; a <= VT; a++) {
        int64_t shape[2];

        shape_of_vectors(p, a, shape);
        try_leading_dimension(p, LDA + a - A, max64(shape[0], 1), max64(shape[1], 1));
    }
    try_value(p, ITYPE, 0, "is 0; it must be 1, 2 or 3");
    try_value(p, ITYPE, 4, "is 4; it must be 1, 2 or 3");
    if (takes(routine, UPLO)) {
        try_value(p, JOBZ, BLASD_THIN_VECTORS, "BLASD_NO_VECTORS or BLASD_VECTORS");
        try_value(p, JOBZ, BLASD_OVERWRITE_VECTORS, "BLASD_NO_VECTORS or BLASD_VECTORS");
    }
    if (routine == SYEVR)
        try_ranges(*p);
    if (routine == GESVD) {
        struct problem both = *p;

        both.call.integer[JOBU] = BLASD_OVERWRITE_VECTORS;
        try_value(&both, JOBVT, BLASD_OVERWRITE_VECTORS, "and so is jobu");
    }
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
        try_leading_dimension(p, LDB, rows, is_generalised(routine) ? COLS : SIDES);
    }
    if (routine == ORGQR)
        try_value(p, N, ROWS + 1, "at most m");
}

/* Pivots and `info` have 32 bits. */
static void try_too_many_rows(const struct problem *p)
{
    const enum argument size = takes(p->call.routine, M) ? M : N;
    struct arguments arguments = valid_arguments(p);

    arguments.integer[size] = (int64_t)1 << 31;
    for (enum argument ld = LDA; ld <= LDVT; ld++)
        arguments.integer[ld] = arguments.integer[size];
    assert_blamed(p, &arguments, size, "at most 2^31 - 1");
}

static void try_each_argument(struct problem *p)
{
    const enum routine routine = p->call.routine;

    for (enum argument a = LAYOUT; a <= RANGE; a++)
        try_value(p, a, 'N', "is 78");
    if (p->call.precision->is_complex && (routine == ORMQR || routine == GELS))
        try_value(p, TRANS, BLASD_TRANS, "is 112");
    try_sizes(p);
    try_too_many_rows(p);
    if (is_spectral(routine))
        try_spectral_arguments(p);
    for (enum argument a = A; a <= INFO; a++) {
        struct arguments arguments = valid_arguments(p);

        arguments.address[a] = NULL;
        if (takes(routine, a) && is_used(p, a))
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
