/*
 * Divide and conquer for a real tridiagonal or bidiagonal matrix, from nodes of one column up.
 * docs/internals/kernels.md describes it. A merge finds the eigenvalues of P + z z', where P is the
 * diagonal matrix of the halves' eigenvalues, or of the squares of their singular values.
 *
 * Each launch takes all the merges of one depth, with a work-group for each vector. A group loops
 * over the others in its node, which are never sorted. So no step is sequential.
 */
#include "kernels/common/group.cl"
#include "kernels/lapack/merge_tree.h"

#if IS_DOUBLE
#define EPSILON DBL_EPSILON
#define LEAST_NORMAL DBL_MIN
#else
#define EPSILON FLT_EPSILON
#define LEAST_NORMAL FLT_MIN
#endif

/*
 * After UNGUARDED_ITERATIONS, every other iteration halves the logarithm of the bracket's ratio.
 * Any root is reached in 64 halvings, and so before MOST_ITERATIONS.
 */
enum { UNGUARDED_ITERATIONS = 16, MOST_ITERATIONS = UNGUARDED_ITERATIONS + 2 * 64 };

#define MERGE_ARGUMENTS VIEW(real, table), int depth, int is_svd
#define MERGE_OF_GROUP() find_merge(table_data, table, depth, is_svd)

/*
 * The halves are [first, middle) and [middle, end). In an SVD each has one column more than rows,
 * and its last right vector is a null vector. Row `centre` lies between the halves.
 */
struct merge {
    global real *table;
    long pitch;
    int first, middle, end, centre;
    int own; /* this group's vector */
    bool is_svd;
};

#define AT(column, i) m->table[COLUMN_##column * m->pitch + (i)]
#define FOR_EACH_VECTOR(i) for (int i = m->first + ITEM; i < m->end; i += WGS)

INLINE struct merge find_merge(VIEW(real, table), int depth, int is_svd)
{
    const long n = table.rows, own = GROUP_ID(0), node = (((own + 1) << depth) - 1) / n;
    const int middle = node_start(n, depth + 1, 2 * node + 1);
    const struct merge m = { table_data + table.offset,
                             table.col_step,
                             node_start(n, depth, node),
                             middle,
                             node_start(n, depth, node + 1),
                             is_svd ? middle - 1 : -1,
                             own,
                             is_svd != 0 };

    return m;
}

/* A node of one column, at the greatest depth. */
INLINE bool is_leaf(const struct merge *m)
{
    return m->end - m->first == 1;
}

/* The difference of two poles, to a small relative error. */
INLINE real gap(const struct merge *m, real a, real b)
{
    return m->is_svd ? (a - b) * (a + b) : a - b;
}

/* The order of a cluster's members. */
INLINE bool precedes(const struct merge *m, int i, int j)
{
    return j != m->centre && (i < j || i == m->centre);
}

/* Each off-diagonal element of a tridiagonal matrix is split off as a term of rank 1. */
kernel GROUP_SIZE(WGS, 1) void make_leaves(MERGE_ARGUMENTS, VIEW(const real, d),
                                           VIEW(const real, e))
{
    const struct merge whole = { table_data + table.offset, table.col_step }, *m = &whole;
    const long i = (long)GROUP_ID(0) * WGS + ITEM;

    if (i >= table.rows)
        return;
    AT(VALUE, i) = is_svd ? 0
                          : ELEMENT(d, i, 0) - fabs(ELEMENT(e, i, 0)) -
                                (i > 0 ? fabs(ELEMENT(e, i - 1, 0)) : 0);
    AT(FIRST, i) = AT(LAST, i) = 1;
}

/* Deflation */

/* z is `left` times the left half's last row of vectors, and then `right` times the other's first.
 */
struct coupling {
    real left, right, negligible;
    real cosine, sine, at_centre; /* of the rotation that joins the halves' null vectors */
};

INLINE struct coupling couple_halves(const struct merge *m, real d, real e)
{
    struct coupling c = { d, e, EPSILON, 1, 0, 0 };

    if (!m->is_svd) {
        c.left = sqrt(fabs(e));
        c.right = copysign(c.left, e);
        c.negligible = e == 0 ? 0 : EPSILON / sqrt(2 * fabs(e));
        return c;
    }

    const real x = d * AT(LAST, m->centre), y = e * AT(FIRST, m->end - 1), norm = hypot(x, y);
    const bool rotates = norm >= LEAST_NORMAL / EPSILON;

    c.cosine = rotates ? x / norm : copysign((real)1, x);
    c.sine = rotates ? y / norm : 0;
    c.at_centre = rotates ? norm : fabs(x);
    return c;
}

/* The centre's left vector is unlike the others, so it must stay in the secular equation. */
INLINE real z_of(const struct merge *m, const struct coupling *c, int i)
{
    const real z = i < m->middle ? c->left * AT(LAST, i) : c->right * AT(FIRST, i);

    if (i == m->centre)
        return fmax(c->at_centre, EPSILON);
    return fabs(z) > c->negligible && !(m->is_svd && i == m->end - 1) ? z : 0;
}

/*
 * A vector whose z is negligible is already an eigenvector. Of the others, those whose values round
 * to the same multiple of EPSILON form a cluster, which counts as one pole.
 */
kernel GROUP_SIZE(WGS, 1) void deflate(MERGE_ARGUMENTS, VIEW(const real, d), VIEW(const real, e))
{
    local struct group_scratch scratch;
    const struct merge merge = MERGE_OF_GROUP(), *m = &merge;

    if (is_leaf(m))
        return;

    const real diagonal = is_svd ? ELEMENT(d, m->middle - 1, 0) : 0;
    const real beside = ELEMENT(e, m->middle - 1, 0);
    real norm = fmax(fmax(fabs(diagonal), (is_svd ? 1 : 2) * fabs(beside)), LEAST_NORMAL);

    FOR_EACH_VECTOR(i) {
        norm = fmax(norm, fabs(AT(VALUE, i)));
    }

    const real scale = ldexp((real)1, -ilogb(over_group(MAXIMUM, (real4)norm, &scratch).x));
    const struct coupling c = couple_halves(m, scale * diagonal, scale * beside);
    const real bin = rint(scale * AT(VALUE, m->own) / EPSILON);
    real4 squares = 0; /* of the members before this one, and of those after */
    real pole = scale * AT(VALUE, m->own);

    FOR_EACH_VECTOR(i) {
        const real value = scale * AT(VALUE, i);
        const real z = i != m->own && rint(value / EPSILON) == bin ? z_of(m, &c, i) : 0;

        squares += precedes(m, i, m->own) ? (real4)(z * z, 0, 0, 0) : (real4)(0, z * z, 0, 0);
        pole = z != 0 ? fmin(pole, value) : pole;
    }
    squares = over_group(SUM, squares, &scratch);
    pole = over_group(MINIMUM, (real4)pole, &scratch).x;

    if (ITEM == 0) {
        const int i = m->own;
        const real z = z_of(m, &c, i);

        AT(SCALE, i) = scale;
        AT(EDGE, i) = i < m->middle ? AT(FIRST, i) : AT(LAST, i);
        AT(Z, i) = z;
        AT(POLE, i) = pole;
        AT(WEIGHT, i) = z != 0 && squares.x == 0 ? z * z + squares.y : 0;
        AT(BEFORE, i) = squares.x;
        AT(COSINE, i) = c.cosine;
        AT(SINE, i) = c.sine;
        AT(SHRINK, i) = i == m->centre && squares.y == 0 ? c.at_centre / z : 1;
    }
}

/* The secular equation */

/*
 * The root is at a distance x from `origin`, the nearer of the two poles around it, in the
 * direction `sign`. The other pole is at `width`. The root lies between `low` and `high`.
 */
struct search {
    real origin, sign, width;
    real x, low, high;
};

/*
 * With t = x / (a pole's distance ahead of the point), the sums of weight |t| and of weight t^2:
 * for the poles behind the point, and then for those ahead. As |t| is never much over 1, none
 * overflows.
 */
INLINE real4 share_of_terms(const struct merge *m, const struct search *s)
{
    real4 sums = 0;

#pragma unroll 4
    FOR_EACH_VECTOR(i) {
        const real weight = AT(WEIGHT, i);
        const real ahead = s->sign * gap(m, AT(POLE, i), s->origin) - s->x;
        const real t = s->x / (weight > 0 ? ahead : 1), term = weight * fabs(t);

        sums += t < 0 ? (real4)(term, -term * t, 0, 0) : (real4)(0, 0, term, term * t);
    }
    return sums;
}

/* The root of a function with only the two nearest poles, and the same value and slopes at x. */
INLINE real interpolate(const struct search *s, real residual, real4 sums)
{
    const real nearness = s->x / (s->width - s->x), rest = residual + sums.y;
    const real a = sums.w - nearness * rest, c = sums.y * (1 + nearness);
    const real b = rest * (1 + nearness) + nearness * sums.y - sums.w;
    const real root = sqrt(fmax(b * b + 4 * a * c, 0));

    return s->x * (b > 0 ? 2 * c / (b + root) : (root - b) / (2 * a));
}

/* Takes one iteration. Returns whether x is the root. */
INLINE bool advance(struct search *s, real4 sums, int iteration, real next_pole)
{
    const real residual = s->sign * s->x - sums.x + sums.z;
    real x;

    if (fabs(residual) <= EPSILON * (s->x + sums.x + sums.z))
        return true;
    if (iteration == 0 && residual < 0 && next_pole < INFINITY) {
        s->origin = next_pole;
        s->sign = -1;
        return false;
    }
    s->low = residual < 0 ? s->x : s->low;
    s->high = residual < 0 ? s->high : s->x;
    x = interpolate(s, residual, sums);
    if (fabs(x - s->x) <= EPSILON * s->x || s->high - s->low <= 2 * EPSILON * s->high)
        return true;
    if (!(x > s->low && x < s->high) || (iteration >= UNGUARDED_ITERATIONS && iteration % 2))
        x = sqrt(s->low) * sqrt(s->high);
    s->x = x;
    return false;
}

/* In the merge's scale. */
INLINE real root_of(const struct merge *m, real origin, real offset)
{
    return m->is_svd ? sqrt(origin * origin + offset) : origin + offset;
}

/* Each pole's group finds the next root above it of 1 + the sum of weight / (pole - root). */
kernel GROUP_SIZE(WGS, 1) void find_roots(MERGE_ARGUMENTS)
{
    local struct group_scratch scratch;
    const struct merge merge = MERGE_OF_GROUP(), *m = &merge;

    if (is_leaf(m) || AT(WEIGHT, m->own) == 0)
        return;

    const real pole = AT(POLE, m->own);
    real next = INFINITY, total = 0;

    FOR_EACH_VECTOR(i) {
        total += AT(WEIGHT, i);
        next = AT(WEIGHT, i) > 0 && AT(POLE, i) > pole ? fmin(next, AT(POLE, i)) : next;
    }
    next = over_group(MINIMUM, (real4)next, &scratch).x;
    total = over_group(SUM, (real4)total, &scratch).x;

    const real width = gap(m, next, pole), start = next < INFINITY ? width / 2 : total;
    struct search s = { pole, 1, width, start, LEAST_NORMAL, 3 * start / 2 };
    bool is_found = false;

    for (int iteration = 0; iteration < MOST_ITERATIONS && !is_found; iteration++)
        is_found = advance(&s, over_group(SUM, share_of_terms(m, &s), &scratch), iteration, next);

    if (ITEM == 0) {
        const int i = m->own;

        AT(ORIGIN, i) = s.origin;
        AT(OFFSET, i) = s.sign * s.x;
        AT(VALUE, i) = root_of(m, s.origin, s.sign * s.x) * AT(SHRINK, i) / AT(SCALE, i);
    }
}

/* The vectors */

/*
 * Finds the z for which the computed roots are exact, by Loewner's formula. Vectors from that z are
 * orthogonal however close the roots are, as Gu and Eisenstat showed.
 */
kernel GROUP_SIZE(WGS, 1) void find_exact_z(MERGE_ARGUMENTS)
{
    local struct group_scratch scratch;
    const struct merge merge = MERGE_OF_GROUP(), *m = &merge;

    if (is_leaf(m) || AT(Z, m->own) == 0)
        return;

    const real pole = AT(POLE, m->own);
    real4 product = 1; /* of the other poles' factors; this pole's own; and its weight */

    FOR_EACH_VECTOR(i) {
        if (AT(WEIGHT, i) > 0) {
            const real to_root = AT(OFFSET, i) - gap(m, pole, AT(ORIGIN, i));

            product *= AT(POLE, i) == pole ? (real4)(1, to_root, AT(WEIGHT, i), 1)
                                           : (real4)(to_root / gap(m, AT(POLE, i), pole), 1, 1, 1);
        }
    }
    product = over_group(PRODUCT, product, &scratch);
    if (ITEM == 0)
        AT(EXACT_Z, m->own) = AT(Z, m->own) * sqrt(product.x * product.y / product.z);
}

/* What the group needs of its own row of the table. */
struct new_vector {
    real z, pole, before, origin, offset, cosine, sine;
    real per_root; /* 0 unless the vector belongs to a root */
    bool is_left;
};

/* Element i of the unnormalised vector, before the null vectors' rotation is undone. */
INLINE real rotated_element(const struct merge *m, const struct new_vector *v, int i)
{
    const real z = AT(Z, i), pole = AT(POLE, i);

    if (v->per_root != 0 && z != 0) {
        const real right = AT(EXACT_Z, i) * (v->offset / (gap(m, pole, v->origin) - v->offset));

        return !v->is_left ? right : (i == m->centre ? -v->offset : pole * right) * v->per_root;
    }
    if (v->per_root != 0)
        return 0;
    if (v->z == 0 || (v->is_left && v->pole == 0))
        return i == m->own;

    /* A cluster's later member is made orthogonal to z, within itself and the earlier ones. */
    return i == m->own ? -v->before : pole == v->pole && precedes(m, i, m->own) ? v->z * z : 0;
}

INLINE real element_of(const struct merge *m, const struct new_vector *v, int i)
{
    if (!m->is_svd || v->is_left || (i != m->centre && i != m->end - 1))
        return rotated_element(m, v, i);

    const real joined = rotated_element(m, v, m->centre), null = m->own == m->end - 1;

    return i == m->centre ? v->cosine * joined - v->sine * null
                          : v->sine * joined + v->cosine * null;
}

/*
 * Writes the merge's vectors, in terms of the halves' vectors, unless `out` has no rows. For all
 * but left singular vectors it also finds their first and last elements, which the next merge
 * needs.
 */
kernel GROUP_SIZE(WGS, 1) void make_vectors(MERGE_ARGUMENTS, int is_left, VIEW(real, out))
{
    local struct group_scratch scratch;
    const struct merge merge = MERGE_OF_GROUP(), *m = &merge;
    const int j = m->own;

    if (is_leaf(m)) {
        if (out.rows > 0 && ITEM == 0)
            ELEMENT(out, j, j) = 1;
        return;
    }

    const bool has_root = AT(WEIGHT, j) > 0;
    const real origin = has_root ? AT(ORIGIN, j) : 0, offset = has_root ? AT(OFFSET, j) : 0;
    const struct new_vector v = {
        AT(Z, j),      AT(POLE, j),
        AT(BEFORE, j), origin,
        offset,        AT(COSINE, j),
        AT(SINE, j),   has_root && is_left ? 1 / root_of(m, origin, offset) : has_root,
        is_left != 0,
    };
    real4 sums = 0; /* the squared norm, the first element and the last */

    FOR_EACH_VECTOR(i) {
        const real x = element_of(m, &v, i), term = x * AT(EDGE, i);

        sums += (real4)(x * x, i < m->middle ? term : 0, i < m->middle ? 0 : term, 0);
    }
    sums = over_group(SUM, sums, &scratch);

    const real norm = sqrt(sums.x);

    FOR_EACH_VECTOR(i) {
        if (out.rows > 0)
            ELEMENT(out, i, j) = element_of(m, &v, i) / norm;
    }
    if (!is_left && ITEM == 0) {
        AT(FIRST, j) = sums.y / norm;
        AT(LAST, j) = sums.z / norm;
    }
}

/* For merges that are too small for GEMM: out = diag(the halves' vectors) times the merge's. */
kernel GROUP_SIZE(WGS, 1) void multiply_vectors(MERGE_ARGUMENTS, VIEW(const real, halves),
                                                VIEW(const real, merged), VIEW(real, out))
{
    const struct merge merge = MERGE_OF_GROUP(), *m = &merge;

    FOR_EACH_VECTOR(i) {
        const int end = i < m->middle ? m->middle : m->end;
        real sum = 0;

#pragma unroll 8
        for (int k = i < m->middle ? m->first : m->middle; k < end; k++)
            sum += ELEMENT(halves, i, k) * ELEMENT(merged, k, m->own);
        ELEMENT(out, i, m->own) = sum;
    }
}
