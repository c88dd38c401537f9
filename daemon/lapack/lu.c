#include "daemon/lapack/lu.h"

#include "daemon/blas/gemm.h"
#include "daemon/blas/pack.h"
#include "daemon/blas/scalars.h"
#include "daemon/blas/triangular.h"
#include "daemon/lapack/auxiliary.h"
#include "daemon/lapack/panel.h"
#include "daemon/lapack/triangular.h"
#include "daemon/params/lapack_families.h"
#include "kernels/lapack/sizes.h"
#include "protocol/util/util.h"

/* getri goes through L in this many blocks of columns, and keeps one in the workspace. */
enum { INVERSE_BLOCKS = 8 };

/* Which interchanges to make, and the columns that already have them. */
struct interchanges {
    int64_t first, count;
    bool backwards;
    int64_t gap_start, gap;
};

static void swap_rows(struct plan *plan, struct view a, struct view pivots, struct interchanges s)
{
    const struct program_choice program = program_for_matrix(plan, FAMILY_LU, a);
    const struct grid grid = { { ceil_div(a.shape.cols - s.gap, SWAP_COLUMNS), 1 },
                               { program.key.tuning.value[LAPACK_WGS], 1 } };

    /* Two rows are read and written, and each of their elements may have a cache line to itself. */
    const double bytes = 4 * 64 * (double)s.count * (double)a.shape.cols;

    plan_launch(plan, &program, "swap_rows", grid,
                (struct cost){ .bytes = bytes, .steps = (double)s.count / 2 });
    pass_view(plan, a);
    pass_view(plan, pivots);
    pass_int(plan, (int)s.first);
    pass_int(plan, (int)s.count);
    pass_int(plan, s.backwards);
    pass_int(plan, (int)s.gap_start);
    pass_int(plan, (int)s.gap);
}

static void apply_pivots(struct plan *plan, struct view a, struct view pivots)
{
    swap_rows(plan, a, pivots, (struct interchanges){ .count = pivots.shape.rows });
}

static void undo_pivots(struct plan *plan, struct view a, struct view pivots)
{
    swap_rows(plan, a, pivots,
              (struct interchanges){ .count = pivots.shape.rows, .backwards = true });
}

/* What stays the same throughout the recursion. */
struct factorisation {
    struct plan *plan;
    struct program_choice program;
    struct view a, pivots, info;
};

/* Factorises n columns from column k, and makes their interchanges in all the other columns too. */
static void factor_panel(const struct factorisation *f, int64_t k, int64_t n)
{
    struct plan *plan = f->plan;
    const int64_t mark = plan->workspace_used;
    struct panel panel =
        panel_begin(plan, &f->program, view_block(f->a, k, k, f->a.shape.rows - k, n));

    while (panel_launch_next(plan, &panel, "lu_panel")) {
        pass_view(plan, f->pivots);
        pass_view(plan, f->info);
        pass_int(plan, (int)k);
    }
    swap_rows(plan, f->a, f->pivots,
              (struct interchanges){ .first = k, .count = n, .gap_start = k, .gap = n });
    plan->workspace_used = mark;
}

/* Brings the n2 columns that follow n1 factorised ones, from column k, up to date with them. */
static void update(const struct factorisation *f, int64_t k, int64_t n1, int64_t n2)
{
    const int64_t below = f->a.shape.rows - k - n1;
    const struct view a11 = view_block(f->a, k, k, n1, n1);
    const struct view a12 = view_block(f->a, k, k + n1, n1, n2);
    const struct view a21 = view_block(f->a, k + n1, k, below, n1);
    const struct view a22 = view_block(f->a, k + n1, k + n1, below, n2);

    /* A12 = inverse(L11) A12 */
    solve_triangular(f->plan, view_unit_lower(a11), a12);

    /* A22 -= A21 A12 */
    gemm(f->plan, MINUS_ONE, a21, a12, ONE, a22);
}

static void factor(const struct factorisation *f, int64_t k, int64_t n)
{
    const int64_t width = f->program.key.tuning.value[PANEL_WIDTH], n1 = recursion_cut(n, width);

    if (n <= width) {
        factor_panel(f, k, n);
    } else if (!f->plan->status) {
        factor(f, k, n1);
        update(f, k, n1, n - n1);
        factor(f, k + n1, n - n1);
    }
}

void getrf(struct plan *plan, struct view a, struct view pivots, struct view info)
{
    const struct factorisation f = { plan, program_for_matrix(plan, FAMILY_LU, a), a, pivots,
                                     info };
    const int64_t n = min64(a.shape.rows, a.shape.cols);

    clear_info(plan, info);
    if (n == 0)
        return;
    factor(&f, 0, n);
    update(&f, 0, n, a.shape.cols - n);
}

void getrs(struct plan *plan, struct view factors, struct view pivots, struct view b)
{
    if (b.shape.rows == 0)
        return;
    apply_pivots(plan, b, pivots);
    solve_triangular(plan, view_unit_lower(factors), b);
    solve_triangular(plan, view_upper(factors), b);
}

void getrs_transposed(struct plan *plan, struct view factors, struct view pivots, struct view b)
{
    solve_triangular(plan, view_transposed(view_upper(factors)), b);
    solve_triangular(plan, view_transposed(view_unit_lower(factors)), b);
    undo_pivots(plan, b, pivots);
}

/* One step in solving X L = inverse(U): the n columns of X from column k, given those after them.
 */
static void invert_columns(struct plan *plan, struct view a, int64_t k, int64_t n)
{
    const int64_t order = a.shape.rows, after = order - k - n, mark = plan->workspace_used;
    const struct view stored = view_unit_lower(view_block(a, k, k, order - k, n));
    const struct view l = pack(plan, stored), x1 = view_block(a, 0, k, order, n);

    clear(plan, view_without_diagonal(stored));

    /* X1 = (X1 - X2 L21) inverse(L11) */
    if (after > 0)
        gemm(plan, MINUS_ONE, view_block(a, 0, k + n, order, after), view_block(l, n, 0, after, n),
             ONE, x1);
    solve_from_right(plan, ONE, view_unit_lower(view_block(l, 0, 0, n, n)), x1);
    plan->workspace_used = mark;
}

void getri(struct plan *plan, struct view factors, struct view pivots)
{
    const int64_t n = factors.shape.rows;
    const int64_t width =
        program_for_matrix(plan, FAMILY_LU, factors).key.tuning.value[PANEL_WIDTH];
    const int64_t block = round_up(ceil_div(n, INVERSE_BLOCKS), width);

    if (n == 0)
        return;
    trtri(plan, view_upper(factors));
    for (int64_t k = (n - 1) / block * block; k >= 0; k -= block)
        invert_columns(plan, factors, k, min64(block, n - k));
    undo_pivots(plan, view_transposed(factors), pivots);
}
