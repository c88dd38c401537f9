/* Calls that other BLAS libraries got wrong, as they were reported, and more of each kind. */
#include <float.h>
#include <fnmatch.h>
#include <math.h>

#include "tests/conformance/suites.h"
#include "tests/conformance/testing.h"
#include "tests/conformance/verify.h"

enum { MAX_LISTED = 8 };

/* Column-major and not transposed. Arrays list their stored elements, a complex one in parts. */
struct report {
    const char *fault, *routine;
    int64_t m, n, k;
    double alpha, beta;
    enum argument stands_still; /* has increment 0 */
    double given[ARGUMENT_COUNT][MAX_LISTED], right[ARGUMENT_COUNT][MAX_LISTED];
};

/* clang-format off */
static const struct report reports[] = {
    { "gemm read C when beta was 0", "cgemm", .m = 1, .n = 1, .k = 1, .alpha = 1, .beta = 0,
      .given = { [A] = { 1, 2 }, [B] = { 3, 4 }, [C] = { NAN, NAN } }, .right[C] = { -5, 10 } },
    { "gemv read y when beta was 0", "dgemv", .m = 2, .n = 2, .alpha = 1, .beta = 0,
      .given = { [A] = { 1, 2, 3, 4 }, [X] = { 1, 1 }, [Y] = { NAN, INFINITY } },
      .right[Y] = { 4, 6 } },
    { "gemm read A when alpha was 0", "dgemm", .m = 1, .n = 1, .k = 1, .alpha = 0, .beta = 2,
      .given = { [A] = { NAN }, [B] = { 1 }, [C] = { 5 } }, .right[C] = { 10 } },
    { "gemm refused an empty inner size", "dgemm", .m = 2, .n = 2, .k = 0, .alpha = 1, .beta = 2,
      .given[C] = { 1, 2, 3, 4 }, .right[C] = { 2, 4, 6, 8 } },
    { "trsv passed over 0 / 0", "dtrsv", .n = 1, .right[X] = { NAN } },
    { "trsm passed over 0 / 0", "dtrsm", .m = 1, .n = 1, .alpha = 1, .right[B] = { NAN } },
    { "trmm passed over 0 times Inf", "dtrmm", .m = 1, .n = 1, .alpha = 1,
      .given[A] = { INFINITY }, .right[B] = { NAN } },
    { "snrm2 overflowed", "snrm2", .n = 1, .given[X] = { 2e20 }, .right[RESULT] = { 2e20 } },
    { "snrm2 underflowed", "snrm2", .n = 1, .given[X] = { 2e-28 }, .right[RESULT] = { 2e-28 } },
    { "dnrm2 overflowed", "dnrm2", .n = 2,
      .given[X] = { 3e200, 4e200 }, .right[RESULT] = { 5e200 } },
    { "iamax chose the later of two", "idamax", .n = 4,
      .given[X] = { 0, 9, 9, 0 }, .right[RESULT] = { 1 } },
    { "iamax chose a later one of many", "isamax", .n = 8,
      .given[X] = { 8, -7, 9, 5, 9, 8, 7, 7 }, .right[RESULT] = { 2 } },
    { "iamax found something in nothing", "idamax", .n = 0, .right[RESULT] = { -1 } },
    { "iamax found nothing among zeros", "idamax", .n = 3, .right[RESULT] = { 0 } },
    { "axpy raced on a zero increment", "daxpy", .n = 3, .alpha = 2, .stands_still = Y,
      .given = { [X] = { 1, 2, 3 }, [Y] = { 10, 10, 10 } }, .right[Y] = { 22, 22, 22 } },
    { "swap raced on a zero increment", "dswap", .n = 3, .stands_still = X,
      .given = { [X] = { 9, 9, 9 }, [Y] = { 1, 2, 3 } },
      .right = { [X] = { 3, 3, 3 }, [Y] = { 9, 1, 2 } } },
};
/* clang-format on */

/* From one work-item's share to that of many groups. */
static const int64_t lengths[] = { 2, 67, 1025, 70001, 500009 };

static struct problem make_problem(const struct report *report)
{
    struct problem p = {
        .routine = catalog_find(report->routine),
        .integer = { [LAYOUT] = BLASD_COL_MAJOR,
                     [TRANS] = BLASD_NO_TRANS,
                     [TRANSB] = BLASD_NO_TRANS,
                     [SIDE] = BLASD_LEFT,
                     [UPLO] = BLASD_LOWER,
                     [DIAG] = BLASD_NON_UNIT,
                     [M] = report->m,
                     [N] = report->n,
                     [K] = report->k },
        .scalar = { [ALPHA].re = report->alpha, [BETA].re = report->beta },
    };

    problem_shape(&p);
    p.operand[report->stands_still].stride = 0;
    for (enum argument a = A; a <= RESULT; a++)
        problem_append(&p, &p.operand[a]);
    problem_allocate(&p);
    return p;
}

static void store_list(const struct problem *p, unsigned char *arena, enum argument a,
                       const double *list)
{
    const struct operand *o = &p->operand[a];
    const bool pairs = precision_is_complex(o->type);

    if (a == RESULT && p->routine->traits & GIVES_INDEX) {
        memcpy(arena + o->offset, &(int64_t){ (int64_t)*list }, sizeof(int64_t));
        return;
    }
    for (struct cursor c = cursor_before(o); cursor_next(&c); list += 1 + pairs)
        scalar_store(o->type, arena + c.at, 0, (struct scalar){ list[0], list[pairs] });
}

static void expect(const struct problem *p, const double right[ARGUMENT_COUNT][MAX_LISTED])
{
    unsigned char *expected = duplicate(p->arena, p->bytes);
    unsigned char *outcome = duplicate(p->arena, p->bytes);

    for (enum argument a = A; a <= RESULT; a++)
        if (p->operand[a].output)
            store_list(p, expected, a, right[a]);
    entry_solve(&settings.entry, p, outcome);
    verify(p, expected, outcome);
    free(outcome);
    free(expected);
}

static void expect_result(const struct problem *p, double result)
{
    const double right[ARGUMENT_COUNT][MAX_LISTED] = { [RESULT] = { result } };

    expect(p, right);
}

static void reported_fault_is_absent(void **state)
{
    const struct report *report = *state;
    struct problem p = make_problem(report);

    for (enum argument a = A; a <= Y; a++)
        store_list(&p, p.arena, a, report->given[a]);
    expect(&p, report->right);
    free(p.arena);
}

/* A complex element gets the value in its real and its imaginary part by turns. */
static void set_element(struct problem *p, int64_t i, double value)
{
    const struct operand *x = &p->operand[X];
    const bool imaginary = precision_is_complex(x->type) && i % 2;

    scalar_store(x->type, p->arena + x->offset, i,
                 imaginary ? (struct scalar){ 0, value } : (struct scalar){ value, 0 });
}

static void set_all(struct problem *p, double value)
{
    for (int64_t i = 0; i < p->integer[N]; i++)
        set_element(p, i, value);
}

/*
 * Zeros with 3 and 4 at the ends, scaled across the whole range of exponents. At some scale the
 * two fall on either side of any threshold at which an implementation changes its method.
 */
static void check_norms(struct problem *p, int step)
{
    const bool wide = precision_is_double(p->routine->precision);
    const int top = (wide ? DBL_MAX_EXP : FLT_MAX_EXP) - 3;
    const int bottom = wide ? DBL_MIN_EXP - DBL_MANT_DIG : FLT_MIN_EXP - FLT_MANT_DIG;

    set_all(p, 0);
    for (int exponent = top; exponent >= bottom; exponent -= step) {
        set_element(p, 0, ldexp(3, exponent));
        set_element(p, p->integer[N] - 1, ldexp(-4, exponent));
        expect_result(p, ldexp(5, exponent));
    }
    /* Tiny elements neither spoil a huge one nor overflow when it is scaled. */
    set_all(p, ldexp(1, bottom));
    set_element(p, p->integer[N] / 2, ldexp(7, top));
    expect_result(p, ldexp(7, top));
    set_element(p, 0, -INFINITY);
    expect_result(p, INFINITY);
    set_element(p, p->integer[N] - 1, NAN);
    expect_result(p, NAN);
}

static void check_maxima(struct problem *p)
{
    const int64_t n = p->integer[N];

    set_all(p, 0);
    expect_result(p, 0);
    /* Each new maximum equals those after it, which are ever further away. */
    set_all(p, 1);
    for (int64_t back = 1; back <= n; back = back * 7 + 1) {
        set_element(p, n - back, back % 2 ? -9 : 9);
        expect_result(p, n - back);
    }
    /* The reference keeps its candidate unless another compares greater, which NaN never does. */
    set_all(p, 1);
    set_element(p, n / 2, NAN);
    set_element(p, n - 1, n > 2 ? 2 : NAN);
    expect_result(p, n > 2 ? n - 1 : 0);
    set_element(p, 0, NAN);
    expect_result(p, 0);
}

static bool is_norm_or_index(const struct routine *routine)
{
    return routine->traits & (GIVES_NORM | GIVES_INDEX);
}

static void handles_extremes_at_every_length(void **state)
{
    const struct routine *routine = *state;
    const int coarse = precision_is_double(routine->precision) ? 299 : 39;

    for (size_t i = 0; i < COUNT(lengths); i++) {
        struct problem p =
            make_problem(&(struct report){ .routine = routine->name, .n = lengths[i] });

        if (routine->traits & GIVES_INDEX)
            check_maxima(&p);
        else
            check_norms(&p, i == 0 ? 1 : coarse);
        free(p.arena);
    }
}

static bool is_triangular_in_place(const struct routine *routine)
{
    return fnmatch("[sd]tr[ms][mv]", routine->name, 0) == 0;
}

/* Only trmv passes over the zero, which then keeps its sign. */
static void a_negative_pivot_turns_a_zero(void **state)
{
    const struct routine *routine = *state;
    struct problem p =
        make_problem(&(struct report){ .routine = routine->name, .m = 1, .n = 1, .alpha = 1 });
    const enum argument output = p.operand[B].output ? B : X;
    const struct operand *o = &p.operand[output];
    const double right = strstr(routine->name, "trmv") ? INFINITY : -INFINITY;

    store_list(&p, p.arena, A, (const double[MAX_LISTED]){ -2 });
    store_list(&p, p.arena, output, (const double[MAX_LISTED]){ 0 });
    entry_solve(&settings.entry, &p, p.arena);
    assert_true(1 / scalar_load(o->type, p.arena + o->offset, 0).re == right);
    free(p.arena);
}

static void set_at(struct problem *p, enum argument a, int64_t i, int64_t j, double value)
{
    scalar_store(p->operand[a].type, p->arena + matrix_at(problem_matrix(p, a, false), i, j), 0,
                 (struct scalar){ value, 0 });
}

static void set_stored(struct problem *p, enum argument a, double value)
{
    for (struct cursor c = cursor_before(&p->operand[a]); cursor_next(&c);)
        scalar_store(p->operand[a].type, p->arena + c.at, 0, (struct scalar){ value, 0 });
}

static bool is_nan_at(const struct problem *p, enum argument a, int64_t i, int64_t j)
{
    const int64_t at = matrix_at(problem_matrix(p, a, false), i, j);

    return isnan(scalar_load(p->operand[a].type, p->arena + at, 0).re);
}

static bool is_rank_k(const struct routine *routine)
{
    return fnmatch("*rk", routine->name, 0) == 0;
}

/* X'X for a matrix of ones, but for a row of zeros with one NaN. A is X'. */
static void a_nan_among_zeros_fills_a_row_and_a_column(void **state)
{
    const struct routine *routine = *state;
    const int64_t n = 700, missing = 350;
    struct problem p =
        make_problem(&(struct report){ .routine = routine->name, .n = n, .k = n, .alpha = 1 });
    int64_t nans = 0;

    set_stored(&p, A, 1);
    for (int64_t i = 0; i < n; i++)
        set_at(&p, A, i, 0, i == missing ? NAN : 0);
    entry_solve(&settings.entry, &p, p.arena);
    for (int64_t j = 0; j < n; j++) {
        for (int64_t i = 0; i < n; i++) {
            const bool is_nan = is_nan_at(&p, C, max64(i, j), min64(i, j));

            assert_int_equal(is_nan, i == missing || j == missing);
            nans += is_nan;
        }
    }
    assert_int_equal(nans, 1399);
    free(p.arena);
}

static bool forms_every_triangular_term(const struct routine *routine)
{
    return is_triangular_in_place(routine) && !strstr(routine->name, "trmv");
}

/*
 * A is the identity, stored as a lower triangle, and B is zero, but for one element of either. The
 * NaNs must fill B from that element's row down, or for a product with a NaN in A that row alone.
 */
static void check_spread(const struct routine *routine, bool in_a, int64_t row, int64_t col)
{
    const bool is_vector = routine_takes(routine, X);
    const enum argument output = is_vector ? X : B;
    const int64_t rows = 300, cols = is_vector ? 1 : 37;
    const int64_t last = in_a && !(routine->traits & SOLVES) ? row : rows - 1;
    struct problem p = make_problem(&(struct report){
        .routine = routine->name, .m = rows, .n = is_vector ? rows : cols, .alpha = 1 });

    set_stored(&p, A, 0);
    for (int64_t i = 0; i < rows; i++)
        set_at(&p, A, i, i, 1);
    set_stored(&p, output, 0);
    set_at(&p, in_a ? A : output, row, col, in_a ? INFINITY : NAN);
    entry_solve(&settings.entry, &p, p.arena);
    for (int64_t j = 0; j < cols; j++)
        for (int64_t i = 0; i < rows; i++)
            assert_int_equal(is_nan_at(&p, output, i, j),
                             i >= row && i <= last && (in_a || j == col));
    free(p.arena);
}

static void a_nan_spreads_as_far_as_the_triangle_reaches(void **state)
{
    for (int64_t row = 1; row < 300; row += 33) {
        check_spread(*state, false, row, 0);
        check_spread(*state, true, row, 0);
        check_spread(*state, true, row, row - 1);
    }
}

static bool is_gemv(const struct routine *routine)
{
    return strstr(routine->name, "gemv");
}

/* The last row lies beyond the whole strips, whatever their width. */
static void the_seventeenth_equal_row_gives_the_same_sum(void **state)
{
    const struct routine *routine = *state;
    struct problem p =
        make_problem(&(struct report){ .routine = routine->name, .m = 17, .n = 16, .alpha = 1 });
    const struct matrix y = problem_matrix(&p, Y, false);

    for (struct cursor c = cursor_before(&p.operand[A]); cursor_next(&c);)
        set_at(&p, A, c.row, c.col, 1.0 / (double)(c.col + 1));
    set_stored(&p, X, 1);
    entry_solve(&settings.entry, &p, p.arena);
    assert_false(is_nan_at(&p, Y, 0, 0));
    for (int64_t i = 1; i < matrix_rows(y); i++)
        assert_memory_equal(p.arena + matrix_at(y, i, 0), p.arena + matrix_at(y, 0, 0),
                            precision_size(routine->precision));
    free(p.arena);
}

int test_known_faults(void)
{
    struct CMUnitTest tests[COUNT(reports)];

    for (size_t i = 0; i < COUNT(reports); i++)
        tests[i] = (struct CMUnitTest){ reports[i].fault, reported_fault_is_absent, NULL, NULL,
                                        (void *)&reports[i] };
    return cmocka_run_group_tests(tests, NULL, NULL) +
           test_routines(handles_extremes_at_every_length, is_norm_or_index) +
           test_routines(a_negative_pivot_turns_a_zero, is_triangular_in_place) +
           test_routines(the_seventeenth_equal_row_gives_the_same_sum, is_gemv) +
           test_routines(a_nan_among_zeros_fills_a_row_and_a_column, is_rank_k) +
           test_routines(a_nan_spreads_as_far_as_the_triangle_reaches, forms_every_triangular_term);
}
