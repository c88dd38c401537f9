/* gesdd, gesvd and gelsd. */
#include "protocol/util/util.h"
#include "tests/lapack/suites.h"
#include "tests/lapack/verify_spectra.h"

enum { SAMPLED_VECTORS = 6 };

/* A = U S V'. A side that was not computed has no columns. */
struct svd {
    struct matrix u, s, v;
};

static real value_at(struct matrix s, int64_t i)
{
    return i < s.rows ? creall(AT(s, i, 0)) : 0;
}

static struct call call_on(struct problem *p, struct matrix a)
{
    struct call call = p->call;

    call.integer[M] = a.rows;
    call.integer[N] = a.cols;
    call.operand[A] = a;
    call.seed = random_bits(&p->random);
    return call;
}

static struct call with_job(struct call call, enum routine routine, int64_t job)
{
    call.routine = routine;
    call.integer[JOBZ] = call.integer[JOBU] = call.integer[JOBVT] = job;
    return call;
}

/* What job O leaves in the rest of A is not specified. */
static struct svd svd_of(const struct call *done)
{
    const struct matrix a = done->operand[A], s = done->operand[VALUES];
    struct matrix u = done->operand[U], vt = done->operand[VT];

    assert_int_equal(info_of(done), 0);
    if (job_for(done, U) == BLASD_OVERWRITE_VECTORS)
        u = columns(a, 0, s.rows);
    if (job_for(done, VT) == BLASD_OVERWRITE_VECTORS)
        vt = block(a, 0, 0, s.rows, a.cols);
    return (struct svd){ u, s, adjoint(vt) };
}

/* The columns of U, which come without those of V, must be left singular vectors of A. */
static void assert_one_side(struct problem *p, struct matrix a, struct matrix s, struct matrix u)
{
    const struct matrix ap = product(a, draw_probes(p, a.cols)), probes = draw_probes(p, s.rows);
    const struct matrix aaup = product(a, adjoint_product(a, product(u, probes)));
    const real size = value_at(s, 0), explained = residual_error(p, a, size);

    assert_small("A - U U' A", norm(difference(ap, product(u, adjoint_product(u, ap)))), explained);
    assert_small("A A' U - U S^2",
                 norm(difference(aaup, product(u, scale_rows(s, scale_rows(s, probes))))),
                 2 * explained * size);

    /* The squares hide the errors in the vectors of small values. */
    for (int count = 0; count < SAMPLED_VECTORS; count++) {
        const int64_t j = draw_index(p, s.rows);

        assert_small("|A' u| - s",
                     fabsl(norm(adjoint_product(a, columns(u, j, 1))) - value_at(s, j)), explained);
    }
}

static void assert_decomposes(struct problem *p, struct matrix a, struct svd d)
{
    const int64_t k = d.s.rows, paired = d.u.cols > 0 && d.v.cols > 0 ? k : 0;

    assert_orthonormal(p, "I - U' U", d.u, a);
    assert_orthonormal(p, "I - V' V", d.v, a);
    if (paired) {
        const struct matrix probes = draw_probes(p, a.cols);
        const struct matrix svp = scale_rows(d.s, adjoint_product(columns(d.v, 0, k), probes));

        assert_small("A - U S V'",
                     norm(difference(product(a, probes), product(columns(d.u, 0, k), svp))),
                     residual_error(p, a, value_at(d.s, 0)));
    } else if (d.u.cols > 0) {
        assert_one_side(p, a, d.s, columns(d.u, 0, k));
    } else if (d.v.cols > 0) {
        assert_one_side(p, adjoint(a), d.s, columns(d.v, 0, k));
    }
    assert_signs(p, "the sign rule's sum for V", d.v);
    assert_signs(p, "the sign rule's sum for U", columns(d.u, paired, d.u.cols - paired));
}

static int64_t count_nonzero_columns(struct matrix a)
{
    int64_t count = 0;

    for (int64_t j = 0; j < a.cols; j++)
        count += norm(columns(a, j, 1)) > 0;
    return count;
}

/* Each line of zeros along the longer side must give a value that is exactly 0. */
static int64_t most_rank(struct matrix a)
{
    return min64(a.rows >= a.cols ? count_nonzero_columns(a) : a.rows,
                 a.rows <= a.cols ? count_nonzero_columns(transposed(a)) : a.cols);
}

static void assert_singular_values(struct problem *p, struct sample sample, struct matrix s)
{
    const real explained = value_error(p, sample.a, value_at(s, 0));

    assert_ascending(reversed(s));
    assert_false(signbit(value_at(s, s.rows - 1)));
    assert_true(value_at(s, most_rank(sample.a)) == 0);
    assert_values("s - the known values", reversed(s), sample.lowest, explained);
    if (suits_reference(sample.a)) {
        const struct call expected =
            on_reference(with_job(call_on(p, sample.a), GESVD, BLASD_NO_VECTORS));

        assert_values("s - the reference's", s, svd_of(&expected).s, explained);
    }
}

void check_svd(struct problem *p, struct sample sample)
{
    const struct matrix a = sample.a;
    const struct call call = call_on(p, a), done = run_checked(p, call);

    if (!is_finite(a)) {
        assert_reported_as_not_finite(&done);
        return;
    }

    const struct svd d = svd_of(&done);

    /* As in LAPACK, an empty A leaves the other side's vectors unwritten. */
    if (d.s.rows == 0)
        return;
    assert_singular_values(p, sample, d.s);
    assert_decomposes(p, a, d);

    /* Only a whole decomposition proves the values. */
    if (d.u.cols == 0 || d.v.cols == 0) {
        const struct call whole = on_daemon(with_job(call, call.routine, BLASD_THIN_VECTORS));

        assert_decomposes(p, a, svd_of(&whole));
        assert_true(are_equal(whole.operand[VALUES], d.s));
    }
}

void test_svd(struct problem *p)
{
    check_svd(p, draw_sample(p, p->call.integer[M], p->call.integer[N]));
}

/* The reference's, or for a large matrix the daemon's once it has been checked. */
static struct svd trusted_svd(struct problem *p, struct matrix a)
{
    const real factor = norm(a) > 0 ? ldexpl(1, -ilogbl(norm(a))) : 1;
    const struct matrix unit = rounded(p, scaled(factor, a));
    const struct call call = with_job(call_on(p, unit), GESVD, BLASD_THIN_VECTORS);
    const struct call done = suits_reference(a) ? on_reference(call) : on_daemon(call);
    struct svd d = svd_of(&done);

    if (!suits_reference(a))
        assert_decomposes(p, unit, d);
    d.s = scaled(1 / factor, d.s);
    return d;
}

/* One that stands for epsilon, NumPy's default, or one that falls between two of the values. */
static double draw_rcond(struct problem *p, struct matrix a, struct matrix s)
{
    static const double outside[] = { -1, -1, 0, 1, 2 };
    const int64_t i = draw_index(p, s.rows);

    if (p->data == ZERO_LINES && one_in(&p->random, 2))
        return -1;
    if (one_in(&p->random, 3) || value_at(s, 0) == 0)
        return outside[random_between(&p->random, 0, COUNT(outside) - 1)];
    if (one_in(&p->random, 2))
        return (float)(2 * rounding(p, 1) * max64(a.rows, a.cols));
    return (float)fmaxl((value_at(s, i) + value_at(s, i + 1)) / 2 / value_at(s, 0), rounding(p, 1));
}

static int64_t count_above(struct matrix s, real bound)
{
    int64_t count = 0;

    while (count < s.rows && value_at(s, count) > bound)
        count++;
    return count;
}

/* It must follow from the call's own values, and be the reference's unless rounding decides it. */
static void assert_rank(struct problem *p, const struct call *call, const struct call *done)
{
    const struct matrix a = call->operand[A], s = done->operand[VALUES];
    const int64_t rank = integer_result(done, RANK);
    const real rcond = call->scalar[RCOND], size = value_at(s, 0);
    const real bound = (rcond > 0 && rcond < 1 ? rcond : rounding(p, 1)) * size;
    const real tie = value_error(p, zeros(4, 4), bound);
    const real margin = THRESHOLD * value_error(p, a, size);

    assert_in_range(rank, count_above(s, bound + tie), size > 0 ? count_above(s, bound - tie) : 0);
    if (p->data == ZERO_LINES && rcond == -1)
        assert_int_equal(rank, most_rank(a));
    if (suits_reference(a) && call->integer[NRHS] > 0 &&
        count_above(s, bound + margin) == count_above(s, bound - margin)) {
        const struct call expected = on_reference(*call);

        assert_int_equal(rank, integer_result(&expected, RANK));
    }
}

/* X must be V S^-1 U' B, with `rank` of the values. Both are given times the same probes. */
static void assert_least_norm(struct problem *p, struct matrix a, struct svd d, int64_t rank,
                              struct matrix b, struct matrix x)
{
    const struct matrix u = columns(d.u, 0, rank), r = difference(b, product(a, x));
    const struct matrix inverses = reciprocals(block(d.s, 0, 0, rank, 1));
    const real size = value_at(d.s, 0), error = value_error(p, a, size);
    const real last = value_at(d.s, rank - 1), dropped = value_at(d.s, rank);

    assert_small("A' (B - A X)", fmaxl(norm(adjoint_product(a, r)) - dropped * norm(b), 0),
                 error * (size * norm(x) + norm(b)));

    /* How far an error in A moves X depends on the gap at which the values are cut. */
    if (last - dropped > THRESHOLD * error) {
        const struct matrix expected =
            product(columns(d.v, 0, rank), scale_rows(inverses, adjoint_product(u, b)));

        assert_small("X - the solution of least norm", norm(difference(x, expected)),
                     error / (last - dropped) * (norm(expected) + norm(r) / last));
    }
}

/* Near a limit, B is scaled with A so that X is not. */
static struct matrix draw_b(struct problem *p, struct matrix a, int64_t nrhs)
{
    struct matrix b = draw_uniform(p, a.rows, nrhs);
    const real size = largest_magnitude(a);

    if (one_in(&p->random, 12))
        return zeros(a.rows, nrhs);
    if (size == 0 || !is_finite(a))
        return b;

    /* If A X = B has a solution, the bound on X's error is far smaller. */
    if (nrhs <= 8 && one_in(&p->random, 3))
        b = scaled(1 / norm(a), product(a, draw_uniform(p, a.cols, nrhs)));
    return rounded(p, scaled(size, b));
}

/* The reference leaves them scaled if it has had to scale B. */
static void assert_residual_rows(struct problem *p, struct matrix a, struct matrix b,
                                 struct matrix x, struct matrix below)
{
    assert_small("the norm of the residual rows",
                 fabsl(norm(below) - norm(difference(b, product(a, x)))),
                 value_error(p, a, norm(a) * norm(x) + norm(b)));
}

void check_gelsd(struct problem *p, struct sample sample)
{
    const struct matrix a = sample.a;
    const int64_t m = a.rows, n = a.cols, nrhs = p->call.integer[NRHS];
    const bool is_solvable = min64(m, n) > 0 && is_finite(a);
    const struct matrix b = draw_b(p, a, nrhs), probes = draw_probes(p, nrhs);
    const struct svd d = is_solvable ? trusted_svd(p, a) : (struct svd){ 0 };
    struct call call = call_on(p, a);

    call.scalar[RCOND] = is_solvable ? draw_rcond(p, a, d.s) : -1;
    call.operand[B] = block(b, 0, 0, max64(m, n), nrhs);
    set_block(call.operand[B], m, 0, scaled(NAN, zeros(max64(n - m, 0), nrhs)));

    const struct call done = run_checked(p, call);
    const struct matrix s = done.operand[VALUES], result = product(done.operand[B], probes);
    const struct matrix x = block(result, 0, 0, n, probes.cols);
    const int64_t rank = integer_result(&done, RANK);

    if (!is_finite(a)) {
        assert_reported_as_not_finite(&done);
        return;
    }
    assert_int_equal(info_of(&done), 0);
    if (!is_solvable) {
        assert_int_equal(rank, 0);
        assert_true(are_equal(done.operand[B], call.operand[B]));
        return;
    }
    assert_singular_values(p, sample, s);
    assert_values("s - the SVD's", s, d.s, value_error(p, a, value_at(d.s, 0)));
    assert_rank(p, &call, &done);
    if (norm(a) == 0) {
        assert_true(norm(done.operand[B]) == 0);
        return;
    }
    assert_least_norm(p, a, d, rank, product(b, probes), x);
    if (rank == n && p->data != NEAR_OVERFLOW && p->data != NEAR_UNDERFLOW)
        assert_residual_rows(p, a, product(b, probes), x, block(result, n, 0, m - n, probes.cols));
}

void test_gelsd(struct problem *p)
{
    check_gelsd(p, draw_sample(p, p->call.integer[M], p->call.integer[N]));
}
