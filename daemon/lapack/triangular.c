#include "daemon/lapack/triangular.h"

#include "daemon/blas/level3.h"
#include "daemon/blas/pack.h"
#include "daemon/blas/scalars.h"
#include "daemon/blas/triangular.h"
#include "daemon/lapack/auxiliary.h"
#include "daemon/params/vector_families.h"

void solve_triangular(struct plan *plan, struct view a, struct view b)
{
    if (b.shape.rows == 0 || b.shape.cols == 0)
        return;
    if (b.shape.cols == 1)
        trsv(plan, a, b);
    else
        trsm(plan, ONE, a, b);
}

void solve_from_right(struct plan *plan, struct scalar alpha, struct view a, struct view b)
{
    if (b.shape.rows > 0 && b.shape.cols > 0)
        trsm(plan, alpha, view_transposed(a), view_transposed(b));
}

/* The recursions below end at the blocks that trsm takes in one launch. */
static int64_t block_size(const struct plan *plan, struct view a)
{
    return program_for_matrix(plan, FAMILY_TRIANGLE, a).key.tuning.value[TRIANGLE_BLOCK];
}

/* Solves X A = I in the workspace, and copies X's triangle back. */
static void invert_block(struct plan *plan, struct view a)
{
    const int64_t mark = plan->workspace_used;
    const struct view x = plan_workspace(plan, a.shape.rows, a.shape.rows);

    set_identity(plan, x);
    solve_from_right(plan, ONE, a, x);
    add_slices(plan, ONE, x, ZERO, a.shape.unit_diag ? view_without_diagonal(a) : a);
    plan->workspace_used = mark;
}

/* The comments describe a lower A. For an upper one, A11 is the block that comes last. */
static void invert(struct plan *plan, struct view a, int64_t block)
{
    const int64_t n = a.shape.rows, cut = recursion_cut(n, block);

    if (n <= block) {
        invert_block(plan, a);
    } else if (!plan->status) {
        const bool lower = a.shape.above == 0;
        const struct view top = view_block(a, 0, 0, cut, cut);
        const struct view bottom = view_block(a, cut, cut, n - cut, n - cut);
        const struct view a11 = lower ? top : bottom, a22 = lower ? bottom : top;
        const struct view a21 =
            lower ? view_block(a, cut, 0, n - cut, cut) : view_block(a, 0, cut, cut, n - cut);

        invert(plan, a22, block);

        /* A21 = -inverse(A22) A21 inverse(A11) */
        trmm(plan, ONE, a22, a21);
        solve_from_right(plan, MINUS_ONE, a11, a21);

        invert(plan, a11, block);
    }
}

void trtri(struct plan *plan, struct view a)
{
    if (a.shape.rows > 0)
        invert(plan, a, block_size(plan, a));
}

static void square(struct plan *plan, struct view l, int64_t block)
{
    const int64_t n = l.shape.rows, cut = recursion_cut(n, block), mark = plan->workspace_used;

    if (n <= block) {
        syrk(plan, ONE, view_adjoint(pack(plan, l)), ZERO, view_hermitian(l));
        plan->workspace_used = mark;
    } else if (!plan->status) {
        const struct view l11 = view_block(l, 0, 0, cut, cut);
        const struct view l21 = view_block(l, cut, 0, n - cut, cut);
        const struct view l22 = view_block(l, cut, cut, n - cut, n - cut);

        /* A11 = L11' L11 + L21' L21 */
        square(plan, l11, block);
        syrk(plan, ONE, view_adjoint(l21), ONE, view_hermitian(l11));

        /* A21 = L22' L21 */
        trmm(plan, ONE, view_adjoint(l22), l21);

        square(plan, l22, block);
    }
}

void lauum(struct plan *plan, struct view l)
{
    if (l.shape.rows > 0)
        square(plan, l, block_size(plan, l));
}
