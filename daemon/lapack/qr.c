#include "daemon/lapack/qr.h"

#include "daemon/blas/gemm.h"
#include "daemon/blas/pack.h"
#include "daemon/blas/scalars.h"
#include "daemon/blas/triangular.h"
#include "daemon/lapack/auxiliary.h"
#include "daemon/lapack/panel.h"
#include "daemon/lapack/triangular.h"
#include "daemon/params/lapack_families.h"
#include "protocol/util/util.h"

/* A block of reflectors is copied to the workspace, so a narrow matrix gets this many blocks. */
enum { LEAST_BLOCKS = 4 };

/* V' C is about as large as a C of few rows. Such a C takes this many passes, if it is wide too. */
enum { WIDE_PASSES = 8, LEAST_PASS_COLUMNS = 4096 };

struct blocking {
    struct plan *plan;
    struct program_choice program;
    int64_t panel, block; /* columns */
};

static struct blocking choose_blocking(struct plan *plan, struct view a)
{
    const struct program_choice program = program_for_matrix(plan, FAMILY_QR, a);
    const int *v = program.key.tuning.value;
    const int64_t reflectors = min64(a.shape.rows, a.shape.cols);
    const int64_t share = round_up(ceil_div(reflectors, LEAST_BLOCKS), v[PANEL_WIDTH]);

    return (struct blocking){ plan, program, v[PANEL_WIDTH], clamp64(share, 1, v[QR_BLOCK]) };
}

struct householder householder_conjugated(struct householder q)
{
    return (struct householder){ view_conjugated(q.reflectors), view_conjugated(q.tau) };
}

/* Up to n of the reflectors from number k, without the rows above k, which they leave alone. */
static struct householder block_of(struct householder q, int64_t k, int64_t n)
{
    n = min64(n, q.tau.shape.rows - k);
    return (struct householder){ view_block(q.reflectors, k, k, q.reflectors.shape.rows - k, n),
                                 view_block(q.tau, k, 0, n, 1) };
}

/* A copy in the workspace, with the ones and zeros written out. */
static struct householder expanded(struct plan *plan, struct householder q)
{
    return (struct householder){ pack(plan, view_unit_lower(q.reflectors)), q.tau };
}

/*
 * C = Q C or Q' C, for expanded reflectors V. With D = diag(tau), Q = I - V inverse(N) D V', where
 * N is the unit upper triangle of D V' V. For Q', D is conjugated and N is the lower triangle.
 * Solving with N takes the place of LAPACK's triangular factor T, and never divides by a tau.
 */
static void reflect(const struct blocking *s, struct householder q, bool adjoint, struct view c)
{
    struct plan *plan = s->plan;
    const struct view v = q.reflectors;
    const int64_t k = v.shape.cols, mark = plan->workspace_used;
    const struct view both = plan_workspace(plan, k, k + c.shape.cols);
    const struct view n = view_block(both, 0, 0, k, k), w = view_block(both, 0, k, k, c.shape.cols);

    /* [N W] = D V' [V C] */
    gemm(plan, ONE, view_adjoint(v), v, ZERO, n);
    gemm(plan, ONE, view_adjoint(v), c, ZERO, w);
    launch_over_elements(plan, &s->program, "scale_rows", both);
    pass_view(plan, adjoint ? view_conjugated(q.tau) : q.tau);

    /* C -= V inverse(N) W */
    solve_triangular(
        plan, adjoint ? view_unit_lower(n) : view_transposed(view_unit_lower(view_transposed(n))),
        w);
    gemm(plan, MINUS_ONE, v, w, ONE, c);
    plan->workspace_used = mark;
}

/* Likewise for reflectors as they are stored. */
static void apply_block(const struct blocking *s, struct householder q, bool adjoint, struct view c)
{
    const int64_t mark = s->plan->workspace_used;
    const int64_t rows = c.shape.rows, cols = c.shape.cols;
    const int64_t pass = rows > 2 * q.tau.shape.rows + WIDE_PASSES
                             ? cols
                             : round_up(ceil_div(cols, WIDE_PASSES), LEAST_PASS_COLUMNS);

    if (cols > 0)
        q = expanded(s->plan, q);
    for (int64_t j = 0; j < cols; j += pass)
        reflect(s, q, adjoint, view_block(c, 0, j, rows, min64(pass, cols - j)));
    s->plan->workspace_used = mark;
}

/* The part of A from row i and column j on. */
static struct view trailing(struct view a, int64_t i, int64_t j)
{
    return view_block(a, i, j, a.shape.rows - i, a.shape.cols - j);
}

static void factor_panel(const struct blocking *s, struct householder q)
{
    const int64_t mark = s->plan->workspace_used;
    struct panel panel = panel_begin(s->plan, &s->program, q.reflectors);

    while (panel_launch_next(s->plan, &panel, "qr_panel"))
        pass_view(s->plan, q.tau);
    s->plan->workspace_used = mark;
}

/* Turns the columns that are in the place of Q's reflectors into those, and R. */
static void factor_block(const struct blocking *s, struct householder q)
{
    const int64_t n = q.tau.shape.rows, n1 = recursion_cut(n, s->panel);

    if (n <= s->panel) {
        factor_panel(s, q);
        return;
    }
    factor_block(s, block_of(q, 0, n1));
    apply_block(s, block_of(q, 0, n1), true, trailing(q.reflectors, 0, n1));
    factor_block(s, block_of(q, n1, n - n1));
}

void geqrf(struct plan *plan, struct view a, struct view tau)
{
    const struct blocking s = choose_blocking(plan, a);

    for (int64_t k = 0; k < tau.shape.rows && !plan->status; k += s.block) {
        const struct householder q = block_of((struct householder){ a, tau }, k, s.block);

        factor_block(&s, q);
        apply_block(&s, q, true, trailing(a, k, k + q.tau.shape.rows));
    }
}

/* Sets n columns of A, from column k, to those of the identity. */
static void set_identity_columns(struct plan *plan, struct view a, int64_t k, int64_t n)
{
    if (k > 0 && n > 0)
        clear(plan, view_block(a, 0, k, k, n));
    if (n > 0)
        set_identity(plan, view_block(a, k, k, a.shape.rows - k, n));
}

/* It goes backwards, as each block then changes only the trailing part of the identity. */
void orgqr(struct plan *plan, struct view a, struct view tau)
{
    const struct blocking s = choose_blocking(plan, a);
    const int64_t count = tau.shape.rows, mark = plan->workspace_used;

    set_identity_columns(plan, a, count, a.shape.cols - count);
    for (int64_t k = round_up(count, s.block) - s.block; k >= 0 && !plan->status; k -= s.block) {
        const struct householder q =
            expanded(plan, block_of((struct householder){ a, tau }, k, s.block));

        set_identity_columns(plan, a, k, q.tau.shape.rows);
        reflect(&s, q, false, trailing(a, k, k));
        plan->workspace_used = mark;
    }
}

void ormqr(struct plan *plan, struct householder q, bool adjoint, struct view c)
{
    const struct blocking s = choose_blocking(plan, q.reflectors);
    const int64_t blocks = ceil_div(q.tau.shape.rows, s.block);

    for (int64_t i = 0; i < blocks && !plan->status; i++) {
        const int64_t k = (adjoint ? i : blocks - 1 - i) * s.block;

        apply_block(&s, block_of(q, k, s.block), adjoint, trailing(c, k, 0));
    }
}
