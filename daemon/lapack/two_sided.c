#include "daemon/lapack/two_sided.h"

#include "daemon/blas/gemm.h"
#include "daemon/blas/pack.h"
#include "daemon/blas/scalars.h"
#include "daemon/lapack/auxiliary.h"
#include "daemon/params/lapack_families.h"
#include "kernels/lapack/two_sided_step.h"
#include "protocol/util/util.h"

/* The tiles start at a multiple of this, so that their columns are aligned. */
enum { ORIGIN_GRAIN = 16 };

/* On a GPU, each launch takes at least as long as this many rows of a substitution. */
static const double LAUNCH_LENGTH = 16;

struct reduction {
    struct plan *plan;
    struct view a, d, e, tau_q, tau_p;
    struct view x; /* two columns, used in turn */
    int64_t steps; /* so far */

    /* Of the current panel. The matrix is A - L R', in their first `delayed` columns. */
    struct program_choice program;
    struct view l, r, sums, forms, dots;
    int64_t delayed;
};

static int parameter(const struct reduction *s, int index)
{
    return s->program.key.tuning.value[index];
}

static int64_t count_tiles(const struct reduction *s, int64_t order, bool is_triangle)
{
    const int64_t side = ceil_div(order, parameter(s, TWO_SIDED_TILE));

    return is_triangle ? side * (side + 1) / 2 : side * side;
}

/* Chooses the program for the trailing matrix from column k on, and reserves the panel's arrays. */
static void begin_panel(struct reduction *s, int64_t k)
{
    struct plan *plan = s->plan;
    const int64_t n = s->a.shape.rows, rest = n - k / ORIGIN_GRAIN * ORIGIN_GRAIN;

    s->program = program_for_matrix(plan, FAMILY_TWO_SIDED, view_block(s->a, k, k, n - k, n - k));
    s->l = plan_workspace(plan, n, 2 * (int64_t)parameter(s, TWO_SIDED_PANEL));
    s->r = plan_workspace(plan, n, s->l.shape.cols);
    s->sums = plan_workspace(plan, n, ceil_div(rest, parameter(s, TWO_SIDED_TILE)));
    s->forms = plan_workspace(plan, count_tiles(s, rest, true), 1);
    s->dots = plan_workspace(plan, s->l.shape.cols, 1);
    s->delayed = 0;
}

static void launch(const struct reduction *s, const char *kernel, int64_t groups, double elements,
                   const struct step *step)
{
    struct plan *plan = s->plan;

    plan_launch(plan, &s->program, kernel,
                (struct grid){ { groups, 1 }, { parameter(s, LAPACK_WGS), 1 } },
                (struct cost){ .bytes = elements * (double)precision_size(plan->precision),
                               .steps = LAUNCH_LENGTH });
    pass_buffer(plan, BUFFER_WORKSPACE);
    pass_bytes(plan, step, sizeof *step);
}

/* Makes reflector k. Going through the tiles in both directions by turns finds some in the cache.
 */
static void take_step(struct reduction *s, enum step_kind kind, int64_t k)
{
    static const char *const multipliers[] = { [STEP_BOTH_SIDES] = "multiply_both_sides",
                                               [STEP_LEFT] = "multiply_left",
                                               [STEP_RIGHT] = "multiply_right" };
    const bool is_right = kind == STEP_RIGHT;
    const int64_t n = s->a.shape.rows, head = k + (kind != STEP_LEFT), turn = s->steps++ % 2;
    const int64_t origin = head / ORIGIN_GRAIN * ORIGIN_GRAIN;
    const double rows = (double)(n - head), tile = parameter(s, TWO_SIDED_TILE);
    const struct step step = {
        .kind = kind,
        .n = n,
        .number = k,
        .head = head,
        .origin = origin,
        .tiles = count_tiles(s, n - origin, kind == STEP_BOTH_SIDES),
        .backwards = turn,
        .a = s->a.shape.offset,
        .a_pitch = s->a.shape.col_step,
        .left = (is_right ? s->r : s->l).shape.offset,
        .right = (is_right ? s->l : s->r).shape.offset,
        .delayed = s->delayed,
        .x = shape_index(&s->x.shape, 0, turn),
        .next_x = shape_index(&s->x.shape, 0, !turn),
        .tau = (is_right ? s->tau_p : s->tau_q).shape.offset,
        .diagonal = s->d.shape.offset,
        .beta = (kind == STEP_LEFT ? s->d : s->e).shape.offset,
        .sums = s->sums.shape.offset,
        .forms = s->forms.shape.offset,
        .dots = s->dots.shape.offset,
        .pitch = s->l.shape.col_step,
    };

    s->delayed += kind == STEP_BOTH_SIDES ? 2 : 1;

    /* A dry run learns all that it needs from one step of each panel. */
    if (s->plan->is_dry_run && step.delayed > 0)
        return;
    if (head < n)
        launch(s, multipliers[kind], step.delayed + 1 + step.tiles,
               (double)step.tiles * tile * tile, &step);
    launch(s, "reflect", max64(ceil_div(n - head, parameter(s, TWO_SIDED_ROWS)), 1),
           rows * (rows / tile + (double)s->delayed), &step);
}

/* A22 -= L2 R2', from row and column k on. */
static void end_panel(const struct reduction *s, int64_t k, bool is_hermitian)
{
    const int64_t rest = s->a.shape.rows - k;
    const struct view a22 = view_block(s->a, k, k, rest, rest);

    gemm(s->plan, MINUS_ONE, view_block(s->l, k, 0, rest, s->delayed),
         view_adjoint(view_block(s->r, k, 0, rest, s->delayed)), ONE,
         is_hermitian ? view_hermitian(view_lower(a22)) : a22);
}

static struct reduction reduce(struct plan *plan, struct view a, bool is_hermitian)
{
    const int64_t n = a.shape.rows;
    struct reduction s = { .plan = plan, .a = a };

    s.d = workspace_reals(plan, n);
    s.e = workspace_reals(plan, n);
    s.tau_q = plan_workspace(plan, n, 1);
    s.tau_p = plan_workspace(plan, n, 1);
    s.x = plan_workspace(plan, n, 2);
    copy_scaled(plan, ONE, view_block(a, 0, 0, n, 1), view_block(s.x, 0, 0, n, 1));

    for (int64_t k = 0, mark = plan->workspace_used; k < n && !plan->status;) {
        begin_panel(&s, k);
        for (; k < n && s.delayed < s.l.shape.cols; k++) {
            take_step(&s, is_hermitian ? STEP_BOTH_SIDES : STEP_LEFT, k);
            if (!is_hermitian)
                take_step(&s, STEP_RIGHT, k);
        }
        end_panel(&s, k, is_hermitian);
        plan->workspace_used = mark;
    }
    return s;
}

/* The reflectors that start one row below the diagonal. */
static struct householder below_diagonal(struct view a, struct view tau)
{
    const int64_t count = a.shape.rows - 1;

    return (struct householder){ view_block(a, 1, 0, count, count),
                                 view_block(tau, 0, 0, count, 1) };
}

struct condensed_form tridiagonalise(struct plan *plan, struct view a)
{
    const struct reduction s = reduce(plan, a, true);
    const struct householder q = below_diagonal(a, s.tau_q);

    return (struct condensed_form){ s.d, s.e, q, q };
}

struct condensed_form bidiagonalise(struct plan *plan, struct view a)
{
    const struct reduction s = reduce(plan, a, false);

    return (struct condensed_form){
        s.d, s.e, { a, s.tau_q }, below_diagonal(view_transposed(a), s.tau_p)
    };
}
