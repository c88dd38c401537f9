#include "daemon/lapack/cholesky.h"

#include "daemon/blas/gemm.h"
#include "daemon/blas/scalars.h"
#include "daemon/blas/triangular.h"
#include "daemon/lapack/auxiliary.h"
#include "daemon/lapack/triangular.h"
#include "daemon/params/lapack_families.h"
#include "kernels/lapack/sizes.h"
#include "protocol/util/util.h"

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

/* Each group factorises a diagonal block of n columns, together with `below` rows under it. */
static void launch(const struct factorisation *f, const char *kernel, int64_t groups, int64_t n,
                   int64_t below)
{
    const struct grid grid = { { groups, 1 }, { f->program.key.tuning.value[LAPACK_WGS], 1 } };
    const double bytes = (double)(groups * (n + below) * n * precision_size(f->plan->precision));

    /* For its arithmetic, each element counts as if it were read several times more. */
    plan_launch(f->plan, &f->program, kernel, grid,
                (struct cost){ .bytes = 8 * bytes, .steps = (double)n });
}

/* Factorises n columns from column k, except for their diagonal block, which stays as it is. */
static void factor_panel(const struct factorisation *f, int64_t k, int64_t n)
{
    const int *v = f->program.key.tuning.value;
    const int64_t span = CHOLESKY_LANES(v[LAPACK_WGS], v[CHOLESKY_BLOCK]) * v[CHOLESKY_WPT];
    const int64_t rows = f->l.shape.rows - k;

    launch(f, "cholesky_panel", max64(ceil_div(rows - n, span), 1), n, span);
    pass_view(f->plan, view_block(f->l, k, k, rows, n));
    pass_view(f->plan, f->info);
    pass_int(f->plan, (int)k);
}

static void factor_diagonal_blocks(const struct factorisation *f)
{
    const int64_t n = f->l.shape.rows, block = f->program.key.tuning.value[CHOLESKY_BLOCK];

    launch(f, "cholesky_diagonal", ceil_div(n, block), block, 0);
    pass_view(f->plan, f->l);
}

/* Brings the n2 columns that follow n1 factorised ones, from column k, up to date with them. */
static void update(const struct factorisation *f, int64_t k, int64_t n1, int64_t n2)
{
    const int64_t second = k + n1, rows = f->l.shape.rows - second;

    /* [A22; A32] -= [L21; L31] L21', which is a lower trapezoid */
    gemm(f->plan, MINUS_ONE, view_block(f->l, second, k, rows, n1),
         view_adjoint(view_block(f->l, second, k, n2, n1)), ONE,
         view_hermitian(view_block(f->l, second, second, rows, n2)));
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
    if (a.shape.rows == 0)
        return;
    factor(&f, 0, a.shape.rows);
    factor_diagonal_blocks(&f);
}

struct view lower_factor(struct view factor)
{
    return view_lower(factor.shape.above == 0 ? factor : view_adjoint(factor));
}

void potrs(struct plan *plan, struct view factor, struct view b)
{
    const struct view l = lower_factor(factor);

    solve_triangular(plan, l, b);
    solve_triangular(plan, view_adjoint(l), b);
}

void potri(struct plan *plan, struct view factor)
{
    trtri(plan, factor);
    lauum(plan, as_lower(factor));
}
