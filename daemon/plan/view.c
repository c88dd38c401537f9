#include "daemon/plan/view.h"

#include <math.h>

struct view view_transposed(struct view v)
{
    struct view t = v;

    t.shape.rows = v.shape.cols;
    t.shape.cols = v.shape.rows;
    t.shape.row_step = v.shape.col_step;
    t.shape.col_step = v.shape.row_step;
    t.shape.row_curve = v.shape.col_curve;
    t.shape.col_curve = v.shape.row_curve;
    t.shape.below = v.shape.above;
    t.shape.above = v.shape.below;
    return t;
}

struct view view_conjugated(struct view v)
{
    v.shape.conj = !v.shape.conj;
    return v;
}

struct view view_adjoint(struct view v)
{
    return view_transposed(view_conjugated(v));
}

struct view view_lower(struct view v)
{
    v.shape.below = ALL_DIAGONALS;
    v.shape.above = 0;
    v.shape.mirror = MIRROR_NONE;
    return v;
}

struct view view_upper(struct view v)
{
    return view_transposed(view_lower(view_transposed(v)));
}

struct view view_unit_lower(struct view v)
{
    v.shape.unit_diag = 1;
    return view_lower(v);
}

struct view view_without_diagonal(struct view v)
{
    if (v.shape.below == 0)
        v.shape.below = -1;
    else
        v.shape.above = -1;
    v.shape.mirror = MIRROR_NONE;
    v.shape.unit_diag = 0;
    return v;
}

struct view view_hermitian(struct view v)
{
    v.shape.mirror = MIRROR_HERMITIAN;
    return v;
}

struct view view_block(struct view v, int64_t i, int64_t j, int64_t rows, int64_t cols)
{
    struct shape *s = &v.shape;

    s->offset = shape_index(s, i, j);
    s->row_step += s->row_curve * i;
    s->col_step += s->col_curve * j;
    s->below -= i - j;
    s->above += i - j;
    s->rows = rows;
    s->cols = cols;
    if (i != j) {
        s->mirror = MIRROR_NONE;
        s->unit_diag = 0;
    }
    return v;
}

double shape_stored_share(const struct shape *s)
{
    const double rows = (double)s->rows, cols = (double)s->cols;

    return shape_is_cut(s) ? 1 - fmin(rows, cols) / fmax(rows, cols) / 2 : 1;
}

bool view_is_dense(struct view v)
{
    const struct shape *s = &v.shape;

    return (!shape_is_cut(s) || v.is_zero_filled) && !s->row_curve && !s->col_curve &&
           s->mirror != MIRROR_HERMITIAN && !s->unit_diag;
}
