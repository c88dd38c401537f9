#include "daemon/lapack/divide_conquer.h"

#include "daemon/blas/gemm.h"
#include "daemon/blas/scalars.h"
#include "daemon/params/lapack_families.h"
#include "kernels/lapack/merge_tree.h"
#include "protocol/util/util.h"

/* A group's visit to one vector takes about as long as this much memory traffic. */
static const double VISIT_BYTES = 8;

/* Usual numbers of visits to each vector of the node. */
enum { DEFLATION_VISITS = 2, ROOT_VISITS = 8, VECTOR_VISITS = 4 };

struct tree {
    struct plan *plan;
    struct program_choice program;
    struct view d, e, table;
    bool is_svd;
    int depth; /* of the nodes being made */

    /* Matrices of the tree's order: a merge's own vectors, and a place for their product. */
    struct view merged, spare;
};

static int64_t order_of(const struct tree *t)
{
    return t->table.shape.rows;
}

static int64_t largest_node(const struct tree *t)
{
    return ceil_div(order_of(t), (int64_t)1 << t->depth);
}

static void launch(const struct tree *t, const char *kernel, int64_t groups, int64_t visits)
{
    const int64_t items = t->program.key.tuning.value[LAPACK_WGS];
    const double each = (double)visits * (double)max64(largest_node(t), items);

    plan_launch(t->plan, &t->program, kernel, (struct grid){ { groups, 1 }, { items, 1 } },
                (struct cost){ .bytes = (double)groups * each * VISIT_BYTES });
    pass_view(t->plan, t->table);
    pass_int(t->plan, t->depth);
    pass_int(t->plan, t->is_svd);
}

static void pass_diagonals(const struct tree *t)
{
    pass_view(t->plan, t->d);
    pass_view(t->plan, t->e);
}

static void merge_values(const struct tree *t)
{
    launch(t, "deflate", order_of(t), DEFLATION_VISITS);
    pass_diagonals(t);
    launch(t, "find_roots", order_of(t), ROOT_VISITS);
    launch(t, "find_exact_z", order_of(t), DEFLATION_VISITS);
}

static void make_vectors(const struct tree *t, bool is_left, struct view out)
{
    launch(t, "make_vectors", order_of(t), VECTOR_VISITS);
    pass_int(t->plan, is_left);
    pass_view(t->plan, out);
}

/* In each node, spare = diag(the halves' vectors) merged. */
static void multiply_vectors(const struct tree *t, struct view halves)
{
    const int64_t n = order_of(t);

    if (largest_node(t) <= t->program.key.tuning.value[SECULAR_BLOCK]) {
        launch(t, "multiply_vectors", n, largest_node(t) / 2);
        pass_view(t->plan, halves);
        pass_view(t->plan, t->merged);
        pass_view(t->plan, t->spare);
        return;
    }
    for (int64_t half = 0; half < (int64_t)2 << t->depth && !t->plan->status; half++) {
        const int64_t top = node_start(n, t->depth + 1, half);
        const int64_t rows = node_start(n, t->depth + 1, half + 1) - top;
        const int64_t first = node_start(n, t->depth, half / 2);
        const int64_t cols = node_start(n, t->depth, half / 2 + 1) - first;

        gemm(t->plan, ONE, view_block(halves, top, top, rows, rows),
             view_block(t->merged, top, first, rows, cols), ZERO,
             view_block(t->spare, top, first, rows, cols));
    }
}

/* Returns where the nodes' vectors now are. A leaf's own vector is 1. */
static struct view merge_vectors(struct tree *t, bool is_left, struct view halves)
{
    const struct view product = t->spare;

    if (halves.shape.rows == 0 || largest_node(t) <= 2) {
        if (!is_left || halves.shape.rows > 0)
            make_vectors(t, is_left, halves);
        return halves;
    }
    make_vectors(t, is_left, t->merged);
    multiply_vectors(t, halves);
    t->spare = halves;
    return product;
}

static struct view square_if(struct plan *plan, bool is_wanted, int64_t n)
{
    return plan_workspace(plan, is_wanted ? n : 0, is_wanted ? n : 0);
}

static struct view leading(struct view square, int64_t n)
{
    n = min64(n, square.shape.rows);
    return view_block(square, 0, 0, n, n);
}

/* A bidiagonal matrix gets a last column of zeros. Then it has the same form as its halves. */
static struct real_spectrum solve(struct plan *plan, struct view d, struct view e, bool is_svd,
                                  bool wants_left, bool wants_right)
{
    const enum precision precision = plan->precision;
    const int64_t n = d.shape.rows, order = n + is_svd;
    struct tree t = { .plan = plan, .d = d, .e = e, .is_svd = is_svd };
    struct view left, right;

    plan->precision = precision_real(precision);
    t.program = plan_program(plan, FAMILY_SECULAR, size_class_of((double)n * (double)n), 0);
    t.table = plan_workspace(plan, order, MERGE_COLUMNS);
    t.merged = square_if(plan, wants_left || wants_right, order);
    t.spare = square_if(plan, wants_left || wants_right, order);
    left = square_if(plan, wants_left, order);
    right = square_if(plan, wants_right, order);

    while (largest_node(&t) > 2)
        t.depth++;
    launch(&t, "make_leaves", ceil_div(order, t.program.key.tuning.value[LAPACK_WGS]), 1);
    pass_diagonals(&t);
    for (; t.depth >= 0; t.depth--) {
        merge_values(&t);
        left = merge_vectors(&t, true, left);
        right = merge_vectors(&t, false, right);
    }
    plan->precision = precision;
    return (struct real_spectrum){ view_block(t.table, 0, COLUMN_VALUE, n, 1), leading(left, n),
                                   leading(right, n) };
}

struct real_spectrum solve_tridiagonal(struct plan *plan, struct view d, struct view e,
                                       bool wants_vectors)
{
    return solve(plan, d, e, false, false, wants_vectors);
}

struct real_spectrum solve_bidiagonal(struct plan *plan, struct view d, struct view e,
                                      bool wants_left, bool wants_right)
{
    return solve(plan, d, e, true, wants_left, wants_right);
}
