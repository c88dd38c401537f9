/* Arrays of more than 2^31 floats, every one of which is really there. Needs 64-bit integers. */
#include <inttypes.h>

#include "tests/conformance/suites.h"
#include "tests/conformance/testing.h"

/* The huge array is a vector, or a matrix of this shape. */
enum { ROWS = 65539, COLS = 32771 };
static const int64_t elements = (int64_t)ROWS * COLS;

/* It holds zeros, but for 1, 2, 3 and so on at these places, each in a column of its own. */
static const int64_t marks[] = { 0, INT32_MAX - ROWS, (int64_t)INT32_MAX + 1,
                                 (int64_t)ROWS *COLS - 1 };

static struct problem make_problem(const char *name, blasd_transpose trans, int64_t m, int64_t n,
                                   int64_t k)
{
    struct problem p = {
        .routine = catalog_find(name),
        .integer = { [LAYOUT] = BLASD_COL_MAJOR,
                     [TRANS] = trans,
                     [TRANSB] = BLASD_NO_TRANS,
                     [M] = m,
                     [N] = n,
                     [K] = k },
        .scalar[ALPHA].re = -1,
    };

    problem_shape(&p);
    for (enum argument a = A; a <= RESULT; a++)
        problem_append(&p, &p.operand[a]);
    p.arena = calloc(1, p.bytes);
    assert_non_null(p.arena);
    return p;
}

static float *array(const struct problem *p, enum argument a)
{
    return (float *)(p->arena + p->operand[a].offset);
}

static void set_marks(float *x)
{
    for (size_t i = 0; i < COUNT(marks); i++)
        x[marks[i]] = (float)(i + 1);
}

/* A period that divides no power of two, so that an index that wraps finds another value. */
static float pattern(int64_t i)
{
    return (float)(i % 1021 + 1);
}

static void set_pattern(float *x, int64_t n)
{
    for (int64_t i = 0; i < n; i++)
        x[i] = pattern(i);
}

static void require_element(const float *x, int64_t i, float want)
{
    if (x[i] != want)
        fail_msg("element %" PRId64 " is %g, not %g", i, x[i], want);
}

static void check_scal(void)
{
    struct problem p = make_problem("sscal", BLASD_NO_TRANS, 0, elements, 0);
    float *x = array(&p, X);

    set_pattern(x, elements);
    entry_solve(&settings.entry, &p, p.arena);
    for (int64_t i = 0; i < elements; i++)
        require_element(x, i, -pattern(i));
    free(p.arena);
}

static void check_dot(void)
{
    struct problem p = make_problem("sdot", BLASD_NO_TRANS, 0, elements, 0);

    /* The same array twice, to stay within 8 GiB. */
    p.operand[RESULT].offset = p.operand[Y].offset;
    p.bytes = p.operand[RESULT].offset + sizeof(float);
    p.operand[Y].offset = p.operand[X].offset;
    set_marks(array(&p, X));
    entry_solve(&settings.entry, &p, p.arena);
    require_element(array(&p, RESULT), 0, 1 + 4 + 9 + 16);
    free(p.arena);
}

static void check_iamax(void)
{
    struct problem p = make_problem("isamax", BLASD_NO_TRANS, 0, elements, 0);
    int64_t index;

    set_marks(array(&p, X));
    entry_solve(&settings.entry, &p, p.arena);
    memcpy(&index, array(&p, RESULT), sizeof index);
    assert_int_equal(index, elements - 1);
    free(p.arena);
}

/* The product of a huge A, transposed or not, and one column. */
static void check_product(struct problem p, enum argument in, enum argument out)
{
    const bool transposed = p.integer[TRANS] == BLASD_TRANS;
    float want[ROWS] = { 0 };

    set_marks(array(&p, A));
    set_pattern(array(&p, in), transposed ? ROWS : COLS);
    for (size_t i = 0; i < COUNT(marks); i++) {
        const int64_t row = marks[i] % ROWS, col = marks[i] / ROWS;

        want[transposed ? col : row] -= (float)(i + 1) * pattern(transposed ? row : col);
    }
    entry_solve(&settings.entry, &p, p.arena);
    for (int64_t i = 0; i < (transposed ? COLS : ROWS); i++)
        require_element(array(&p, out), i, want[i]);
    free(p.arena);
}

static void check_gemv(void)
{
    check_product(make_problem("sgemv", BLASD_NO_TRANS, ROWS, COLS, 0), X, Y);
    check_product(make_problem("sgemv", BLASD_TRANS, ROWS, COLS, 0), X, Y);
}

static void check_gemm(void)
{
    check_product(make_problem("sgemm", BLASD_NO_TRANS, ROWS, 1, COLS), B, C);

    struct problem p = make_problem("sgemm", BLASD_NO_TRANS, ROWS, COLS, 1);
    const float *a = array(&p, A), *b = array(&p, B), *c = array(&p, C);

    set_pattern(array(&p, A), ROWS);
    set_pattern(array(&p, B), COLS);
    entry_solve(&settings.entry, &p, p.arena);
    for (int64_t col = 0; col < COLS; col++)
        for (int64_t row = 0; row < ROWS; row++)
            require_element(c, row + col * ROWS, -a[row] * b[col]);
    free(p.arena);
}

static const struct check {
    const char *routine;
    void (*run)(void);
} checks[] = {
    { "sscal", check_scal }, { "sdot", check_dot },   { "isamax", check_iamax },
    { "sgemv", check_gemv }, { "sgemm", check_gemm },
};

static const struct check *find_check(const struct routine *routine)
{
    for (size_t i = 0; i < COUNT(checks); i++)
        if (strcmp(checks[i].routine, routine->name) == 0)
            return &checks[i];
    return NULL;
}

static bool has_check(const struct routine *routine)
{
    return find_check(routine) != NULL;
}

static void covers_every_element(void **state)
{
    find_check(*state)->run();
}

int test_huge_arrays(void)
{
    if (settings.entry.binding.integer_bits < 64)
        errx(2, "%s cannot count past 2^31", settings.entry.name);
    return test_routines(covers_every_element, has_check);
}
