/* syevd, syev, syevr, sygvd and sygv. */
#include "protocol/util/util.h"
#include "tests/lapack/suites.h"
#include "tests/lapack/verify_spectra.h"

enum { MOST_GRADE = 8 };

/* A X = B X W, A B X = X W or B A X = X W for `itype` 1, 2 or 3, and A X = X W for 0. */
struct eigenproblem {
    int64_t itype;
    struct matrix a, b;
    struct matrix factor; /* L, with B = L L' */

    /*
     * The routine is given D B D, and D A D or D^-1 A D^-1, which have the same values. D holds
     * powers of two, so it must not affect the accuracy. It is a column here.
     */
    struct matrix grades;
};

static int64_t between(struct problem *p, int64_t low, int64_t high)
{
    return random_between(&p->random, low, high);
}

/* Its eigenvalues are between about 1/2 and 3/2, so errors are as in a standard problem. */
static struct matrix draw_b(struct problem *p, int64_t n)
{
    const struct matrix b = hermitian(BLASD_LOWER, draw_uniform(p, n, n));
    const real damping = 0.3L / sqrtl(n);

    FOR_EACH_ELEMENT(i, j, b) {
        AT(b, i, j) = (i == j) + damping * AT(b, i, j);
    }
    return rounded(p, b);
}

static struct matrix draw_grades(struct problem *p, int64_t n, bool are_ones)
{
    const struct matrix d = zeros(n, 1);

    for (int64_t i = 0; i < n; i++)
        AT(d, i, 0) = ldexpl(1, are_ones ? 0 : (int)between(p, -MOST_GRADE, MOST_GRADE));
    return d;
}

/* The imaginary parts on the diagonal must be ignored. */
static struct matrix operand_of(struct problem *p, struct matrix a, struct matrix grades)
{
    const struct matrix given = zeros(a.rows, a.cols);

    FOR_EACH_ELEMENT(i, j, a) {
        AT(given, i, j) = creall(AT(grades, i, 0)) * creall(AT(grades, j, 0)) * AT(a, i, j);
        if (i == j && p->call.precision->is_complex)
            AT(given, i, j) = from_parts(creall(AT(given, i, j)), 77);
    }
    return given;
}

static void take_factor(struct problem *p, struct eigenproblem *e, const struct call *done)
{
    const struct matrix stored = done->operand[B], probes = draw_probes(p, stored.rows);
    const struct matrix l = scale_rows(
        reciprocals(e->grades), done->integer[UPLO] == BLASD_LOWER ? stored : adjoint(stored));

    for (int64_t i = 0; i < l.rows; i++)
        assert_true(creall(AT(l, i, i)) > 0 && cimagl(AT(l, i, i)) == 0);
    assert_small("B - L L'",
                 norm(difference(product(e->b, probes), product(l, adjoint_product(l, probes)))),
                 residual_error(p, l, 1));
    e->factor = l;
}

static void assert_generalised_vectors(struct problem *p, const struct eigenproblem *e,
                                       struct matrix w, struct matrix x, real size)
{
    x = scale_rows(e->itype == 3 ? reciprocals(e->grades) : e->grades, x);

    const struct matrix probes = draw_probes(p, x.cols), xp = product(x, probes);
    const struct matrix xwp = product(x, scale_rows(w, probes));
    struct matrix residual, weighted; /* the second is B X P, or B^-1 X P */

    if (e->itype == 3) {
        weighted = substitute(BLASD_LOWER, e->factor, xp);
        weighted = substitute(BLASD_UPPER, adjoint(e->factor), weighted);
        residual = difference(product(e->b, product(e->a, xp)), xwp);
    } else {
        weighted = product(e->b, xp);
        residual = e->itype == 1 ? difference(product(e->a, xp), product(e->b, xwp))
                                 : difference(product(e->a, weighted), xwp);
    }
    assert_small("the residual", norm(residual), residual_error(p, e->a, size));
    assert_small(e->itype == 3 ? "I - X' B^-1 X" : "I - X' B X",
                 norm(difference(probes, adjoint_product(x, weighted))),
                 residual_error(p, e->a, 1));
}

/* `size` is the largest magnitude of all the values, of which W may be only some. */
static void assert_vectors(struct problem *p, const struct eigenproblem *e, struct matrix w,
                           struct matrix x, real size)
{
    if (e->itype) {
        assert_generalised_vectors(p, e, w, x, size);
    } else {
        const struct matrix probes = draw_probes(p, x.cols);
        const struct matrix axp = product(e->a, product(x, probes));

        assert_small("A X - X W", norm(difference(axp, product(x, scale_rows(w, probes)))),
                     residual_error(p, e->a, size));
        assert_orthonormal(p, "I - X' X", x, e->a);
    }
    assert_signs(p, "the sign rule's sum", x);
}

static void assert_supports(const struct call *done)
{
    const struct matrix supports = done->operand[ISUPPZ];

    for (int64_t i = 0; i < supports.rows; i++)
        assert_int_equal(creall(AT(supports, i, 0)), i % 2 ? done->integer[N] : 1);
}

static void draw_indices(struct problem *p, int64_t *v)
{
    const bool are_all = v[N] == 0 || one_in(&p->random, 4);

    v[IU] = are_all ? v[N] : 1 + draw_index(p, v[N]);
    v[IL] = are_all ? 1 : 1 + draw_index(p, v[IU]);
}

/* Infinite, 0, one of the values, or half way between two. */
static double draw_bound(struct problem *p, struct matrix w)
{
    if (w.rows == 0 || one_in(&p->random, 4))
        return one_in(&p->random, 3) ? 0 : one_in(&p->random, 2) ? INFINITY : -INFINITY;

    const int64_t i = draw_index(p, w.rows), next = min64(i + between(p, 0, 1), w.rows - 1);
    const struct matrix bound = zeros(1, 1);

    AT(bound, 0, 0) = (AT(w, i, 0) + AT(w, next, 0)) / 2;
    return (double)creall(AT(rounded(p, bound), 0, 0));
}

static int64_t count_up_to(struct matrix w, double bound)
{
    int64_t count = 0;

    while (count < w.rows && creall(AT(w, count, 0)) <= bound)
        count++;
    return count;
}

/* syevr must return exactly the right part of all the values, which are in W. */
static void check_range(struct problem *p, const struct eigenproblem *e, struct call call,
                        struct matrix w)
{
    int64_t *v = call.integer, first = 0, end = w.rows;

    if (v[RANGE] == BLASD_BY_INDEX) {
        draw_indices(p, v);
        first = v[IL] - 1;
        end = v[IU];
    } else if (v[RANGE] == BLASD_BY_VALUE) {
        do {
            call.scalar[VL] = draw_bound(p, w);
            call.scalar[VU] = draw_bound(p, w);
        } while (call.scalar[VL] >= call.scalar[VU]);
        first = count_up_to(w, call.scalar[VL]);
        end = count_up_to(w, call.scalar[VU]);
    }
    call.scalar[ABSTOL] = between(p, -1, 1);

    const struct call done = on_daemon(call);
    const struct matrix chosen = block(w, first, 0, end - first, 1), z = done.operand[Z];
    const struct matrix found = done.operand[VALUES];

    assert_int_equal(info_of(&done), 0);
    assert_int_equal(integer_result(&done, FOUND), chosen.rows);
    assert_true(are_equal(found, block(chosen, 0, 0, found.rows, 1)));
    if (v[JOBZ] == BLASD_VECTORS) {
        assert_vectors(p, e, chosen, columns(z, 0, chosen.rows), largest_magnitude(w));
        assert_true(norm(columns(z, chosen.rows, z.cols - chosen.rows)) == 0);
        assert_supports(&done);
    }
}

/* on_daemon sees to it that A and w are left alone. */
static void check_indefinite(struct problem *p, struct call call)
{
    const int64_t n = call.integer[N], i = draw_index(p, n);
    const real faults[] = { -1, 0, NAN };

    call.operand[B] = copy_of(call.operand[B]);
    AT(call.operand[B], i, i) = faults[between(p, 0, 2)];
    call = on_daemon(call);
    assert_int_equal(info_of(&call), n + i + 1);
}

static void check_not_finite(struct problem *p, struct call call)
{
    draw_indices(p, call.integer);
    call.scalar[VL] = -1;
    call.scalar[VU] = 1;
    call = on_daemon(call);
    assert_reported_as_not_finite(&call);
}

static void compare_with_reference(struct problem *p, struct call call, struct matrix w,
                                   real explained)
{
    call.routine = is_generalised(p->call.routine) ? SYGV : SYEV;
    call.integer[JOBZ] = BLASD_NO_VECTORS;
    call = on_reference(call);
    assert_int_equal(info_of(&call), 0);
    assert_values("w - the reference's", w, call.operand[VALUES], explained);
}

/* Solves the whole problem, with vectors, whatever the call's job and range. Returns the values. */
static struct matrix check_whole(struct problem *p, struct eigenproblem *e, struct call call)
{
    call.integer[JOBZ] = BLASD_VECTORS;
    call.integer[RANGE] = BLASD_ALL_VALUES;

    const struct call done = run_checked(p, call);
    const struct matrix w = done.operand[VALUES];
    const real size = largest_magnitude(w);

    assert_int_equal(info_of(&done), 0);
    assert_ascending(w);
    if (e->itype)
        take_factor(p, e, &done);
    assert_vectors(p, e, w, done.operand[call.routine == SYEVR ? Z : A], size);
    if (call.routine == SYEVR) {
        assert_int_equal(integer_result(&done, FOUND), w.rows);
        assert_supports(&done);
    }
    if (suits_reference(e->a))
        compare_with_reference(p, call, w, value_error(p, e->a, size));
    return w;
}

void check_eigenproblem(struct problem *p, struct sample sample)
{
    const int64_t n = sample.a.rows;
    const bool is_scaled = p->data == NEAR_OVERFLOW || p->data == NEAR_UNDERFLOW;
    struct eigenproblem e = { .a = sample.a, .grades = draw_grades(p, n, true) };
    struct call call = p->call;

    call.integer[N] = n;
    call.seed = random_bits(&p->random);

    /* With B = I, the values that are known stay known. */
    const bool keeps_values = !is_generalised(call.routine) || one_in(&p->random, 4);

    if (is_generalised(call.routine)) {
        e.itype = call.integer[ITYPE];
        e.b = keeps_values ? identity(n, n) : draw_b(p, n);
        e.grades = draw_grades(p, n, is_scaled || one_in(&p->random, 2));
        call.operand[B] = operand_of(p, e.b, e.grades);
    }
    call.operand[A] = operand_of(p, e.a, e.itype > 1 ? reciprocals(e.grades) : e.grades);
    if (e.itype && n > 0 && one_in(&p->random, 4))
        check_indefinite(p, call);
    if (!is_finite(e.a)) {
        check_not_finite(p, call);
        return;
    }

    const struct matrix w = check_whole(p, &e, call);

    if (keeps_values)
        assert_values("w - the known values", w, sample.lowest,
                      value_error(p, e.a, largest_magnitude(w)));
    if (call.routine == SYEVR) {
        check_range(p, &e, call, w);
    } else if (call.integer[JOBZ] == BLASD_NO_VECTORS) {
        const struct call done = on_daemon(call);

        assert_int_equal(info_of(&done), 0);
        assert_true(are_equal(done.operand[VALUES], w));
        if (e.itype)
            take_factor(p, &e, &done);
    }
}

void test_eigenproblem(struct problem *p)
{
    check_eigenproblem(p, draw_sample(p, p->call.integer[N], p->call.integer[N]));
}
