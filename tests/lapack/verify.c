#include "tests/lapack/verify.h"

enum { PROBES = 4, MOST_EXACT_PROBES = 12 };

real worst_ratio;

real rounding(const struct problem *p, int64_t n)
{
    return ldexpl(fminl(n, 4 * sqrtl(n)), -p->call.precision->digits);
}

void assert_small(const char *what, real error, real explained)
{
    const real ratio = error == 0 ? 0 : error / explained;

    if (!(ratio < THRESHOLD))
        fail_msg("%s has the ratio %Lg", what, ratio);
    worst_ratio = fmaxl(worst_ratio, ratio);
}

struct matrix draw_probes(struct problem *p, int64_t n)
{
    if (n <= MOST_EXACT_PROBES)
        return identity(n, n);

    const struct matrix probes = zeros(n, PROBES);

    FOR_EACH_ELEMENT(i, j, probes) {
        AT(probes, i, j) = draw_sign(p) / sqrtl(PROBES);
    }
    return probes;
}

struct call run_checked(struct problem *p, struct call call)
{
    const struct call done = on_daemon(call);

    if (one_in(&p->random, 4)) {
        const struct call again = on_daemon(call);

        for (enum argument a = A; a <= INFO; a++)
            if (!are_equal(done.operand[a], again.operand[a]))
                fail_msg("the same call gave another %s", argument_name(call.routine, a));
    }
    return done;
}

struct call factor_somewhere(struct problem *p, enum routine routine, struct matrix a)
{
    struct call call = p->call;

    call.routine = routine;
    call.integer[M] = a.rows;
    call.integer[N] = a.cols;
    call.operand[A] = a;
    call = one_in(&p->random, 2) ? on_daemon(call) : on_reference(call);
    assert_int_equal(info_of(&call), 0);
    return call;
}

struct matrix diagonal_scales(struct matrix a)
{
    const struct matrix d = zeros(a.rows, 1);

    for (int64_t i = 0; i < a.rows; i++)
        AT(d, i, 0) = 1 / sqrtl(creall(AT(a, i, i)));
    return d;
}

/* The scaled matrix is diag(rows) A diag(cols). */
struct equilibrated {
    struct matrix a, rows, cols;
};

static struct equilibrated equilibrate(const struct problem *p, struct matrix a)
{
    struct equilibrated e;

    if (p->call.routine >= POTRF && p->call.routine <= POTRI) {
        e.rows = e.cols = diagonal_scales(a);
        e.a = scale_rows(e.rows, scale_columns(a, e.cols));
    } else {
        e.rows = column_scales(zeros(0, a.rows)); /* ones */
        e.cols = column_scales(a);
        e.a = scale_columns(a, e.cols);
    }
    return e;
}

void assert_solves(struct problem *p, struct matrix a, struct matrix x, struct matrix b)
{
    const int64_t trans = p->call.integer[TRANS];
    const struct equilibrated e = equilibrate(p, a);
    const struct matrix probes = draw_probes(p, x.cols);

    x = scale_rows(reciprocals(trans == BLASD_NO_TRANS ? e.cols : e.rows), x);
    b = scale_rows(trans == BLASD_NO_TRANS ? e.rows : e.cols, product(b, probes));
    assert_small("B - op(A) X", norm(difference(b, product(op(trans, e.a), product(x, probes)))),
                 rounding(p, 1) * norm(e.a) * norm(x));
}

void assert_inverts(struct problem *p, struct matrix a, struct matrix x)
{
    const struct equilibrated e = equilibrate(p, a);
    const struct matrix probes = draw_probes(p, a.cols);

    x = scale_rows(reciprocals(e.cols), scale_columns(x, reciprocals(e.rows)));
    assert_small("I - X A", norm(difference(probes, product(x, product(e.a, probes)))),
                 rounding(p, 1) * norm(e.a) * norm(x));
}
