#include "daemon/lapack/cholesky.h"

#include "daemon/blas/gemm.h"
#include "daemon/blas/level3.h"
#include "daemon/blas/scalars.h"
#include "daemon/blas/triangular.h"
#include "daemon/lapack/auxiliary.h"
#include "daemon/lapack/triangular.h"
#include "daemon/params/lapack_families.h"

/* A column of a diagonal block takes as long as this many rows of a substitution. */
static const double STEP_LENGTH = 3;

/* What stays the same throughout the recursion. */
struct factorisation {
    struct plan *plan;
    struct program_choice program;
    struct view l, info;
};

/* The transpose of A's upper triangle is the lower one of conj(A), whose factor is U transposed. */
static struct view as_lower(struct view a)
{
    return view_lower(a.shape.above == 0 ? a : view_transposed(a));
}

/* Factorises n columns from column k, which fit in one diagonal block. */
static void factor_panel(const struct factorisation *f, int64_t k, int64_t n)
{
    const struct view l11 = view_block(f->l, k, k, n, n);
    const struct view l21 = view_block(f->l, k + n, k, f->l.shape.rows - k - n, n);
    const struct grid grid = { { 1, 1 }, { f->program.key.tuning.value[LAPACK_WGS], 1 } };

    plan_launch(f->plan, &f->program, "cholesky_block", grid,
                (struct cost){ .steps = STEP_LENGTH * (double)n });
    pass_view(f->plan, l11);
    pass_view(f->plan, f->info);
    pass_int(f->plan, (int)k);

    /* L21 = A21 inverse(L11') */
    solve_from_right(f->plan, ONE, view_adjoint(l11), l21);
}

/* Brings the n2 columns that follow n1 factorised ones, from column k, up to date with them. */
static void update(const struct factorisation *f, int64_t k, int64_t n1, int64_t n2)
{
    const int64_t second = k + n1, third = second + n2, below = f->l.shape.rows - third;
    const struct view l21 = view_block(f->l, second, k, n2, n1);
    const struct view l31 = view_block(f->l, third, k, below, n1);

    /* A22 -= L21 L21' */
    syrk(f->plan, MINUS_ONE, l21, ONE, view_hermitian(view_block(f->l, second, second, n2, n2)));

    /* A32 -= L31 L21' */
    gemm(f->plan, MINUS_ONE, l31, view_adjoint(l21), ONE,
         view_block(f->l, third, second, below, n2));
}

static void factor(const struct factorisation *f, int64_t k, int64_t n)
{
    const int64_t block = f->program.key.tuning.value[CHOLESKY_BLOCK], n1 = recursion_cut(n, block);

    if (n <= block) {
        factor_panel(f, k, n);
    } else if (!f->plan->status) {
        factor(f, k, n1);
        update(f, k, n1, n - n1);
        factor(f, k + n1, n - n1);
    }
}

void potrf(struct plan *plan, struct view a, struct view info)
{
    const struct factorisation f = { plan, program_for_matrix(plan, FAMILY_CHOLESKY, a),
                                     as_lower(a), info };

    clear_info(plan, info);
    if (a.shape.rows > 0)
        factor(&f, 0, a.shape.rows);
}

void potrs(struct plan *plan, struct view factor, struct view b)
{
    const struct view l = view_lower(factor.shape.above == 0 ? factor : view_adjoint(factor));

    solve_triangular(plan, l, b);
    solve_triangular(plan, view_adjoint(l), b);
}

void potri(struct plan *plan, struct view factor)
{
    trtri(plan, factor);
    lauum(plan, as_lower(factor));
}
