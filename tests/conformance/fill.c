#include "tests/conformance/fill.h"

#include <float.h>
#include <math.h>

struct filler {
    struct problem *problem;
    struct random *random;
    int bits[ARGUMENT_COUNT]; /* exact values are integers of magnitude at most 2 to this power */
    uint64_t halves;          /* seeds a split of a solve's unknowns in two */
};

static int significand_bits(enum precision type)
{
    return precision_is_double(type) ? DBL_MANT_DIG : FLT_MANT_DIG;
}

/* Whether the routine multiplies one array's elements by one another. */
static bool squares(const struct problem *p)
{
    const struct routine *r = p->routine;

    return p->overlapping || r->traits & GIVES_NORM ||
           (routine_takes(r, UPLO) && !routine_takes(r, DIAG) && !routine_takes(r, B) &&
            !routine_takes(r, Y));
}

/*
 * Each term is a scalar, times an element of the first array, times one of another. Sharing out
 * the significand among the three keeps every sum exact, yet leaves no room for less precision.
 */
static void share_bits(struct filler *f)
{
    const struct problem *p = f->problem;
    const struct routine *r = p->routine;
    const int stored = significand_bits(r->precision);
    const int summed = r->traits & SUMS_IN_DOUBLE ? DBL_MANT_DIG : stored;
    const int for_sum = ilogb(problem_real_terms(p)) + 1;
    const int for_division = r->traits & SOLVES ? 4 : 0;
    const int total = max64(0, summed - for_sum - for_division);
    /* A scalar that is applied to one element again and again must not make it grow. */
    const int scalar = problem_rewrites(p)    ? 0
                       : one_in(f->random, 3) ? random_between(f->random, 0, total)
                                              : min64(2, total / 3);
    const int arrays = problem_rewrites(p) ? min64(total, 8) : total - scalar;
    const int first = squares(p) ? arrays / 2 : random_between(f->random, 0, arrays);
    int next = first;

    for (enum argument a = ALPHA; a <= ROTATION; a++)
        f->bits[a] = min64(scalar, stored);
    for (const enum argument *a = r->arguments; *a; a++) {
        if (*a >= A) {
            f->bits[*a] = min64(next, stored);
            next = arrays - first;
        }
    }
}

static double draw_part(struct filler *f, enum argument a)
{
    const uint64_t bits = random_bits(f->random);
    const int64_t most = (int64_t)1 << f->bits[a];

    if (f->problem->data == DATA_EXACT)
        return (double)((int64_t)(bits % (2 * most + 1)) - most);
    /* Away from zero, so that no term is small enough to hide within the error bound. */
    return (bits & 1 ? -1 : 1) * (0.5 + 0x1p-54 * (double)(bits >> 11));
}

static struct scalar draw_value(struct filler *f, enum argument a, enum precision type)
{
    const double re = draw_part(f, a);

    return (struct scalar){ re, precision_is_complex(type) ? draw_part(f, a) : 0 };
}

static struct scalar draw_scalar(struct filler *f, enum argument a, bool plain)
{
    const struct problem *p = f->problem;
    struct scalar s = draw_value(f, a, routine_type_of(p->routine, a));

    if (plain && a == BETA && p->number > 0)
        return (struct scalar){ 0, 0 };
    if (!plain && one_in(f->random, a == ALPHA ? 4 : 2))
        return (struct scalar){ random_between(f->random, -1, 1), 0 };
    /* With both parts set, a repeated complex factor would grow. */
    if (problem_rewrites(p) && s.im != 0)
        s.re = 0;
    return plain && scalar_is(s, 0) ? (struct scalar){ -1, 0 } : s;
}

/* The flag says which of h11, h21, h12 and h22 are implied. Those must not be read. */
static void draw_rotation(struct filler *f, bool plain)
{
    double *h = f->problem->rotation;

    h[0] = random_between(f->random, plain ? -1 : -2, 1);
    for (int i = 1; i <= 4; i++) {
        const bool diagonal = i == 1 || i == 4;

        h[i] = h[0] == -1 || h[0] == (diagonal ? 1 : 0) ? draw_part(f, ROTATION) : NAN;
    }
}

static bool in_first_half(const struct filler *f, int64_t index)
{
    return scramble(f->halves + index) & 1;
}

/*
 * Makes the triangle of a solve harmless. For exact data the diagonal holds powers of two, and one
 * half of the unknowns depends on the other half alone, so that even the inverse is exact. Other
 * data is diagonally dominant: the rest of each row and column sums to less than half of it.
 */
static struct scalar tame(struct filler *f, struct scalar value, const struct cursor *c)
{
    const bool diagonal = c->row == c->col;

    if (f->problem->data != DATA_EXACT) {
        const double scale = diagonal ? 2 : 0.25 / c->operand->rows;

        return (struct scalar){ scale * value.re, scale * value.im };
    }
    if (diagonal) {
        const double d = ldexp(value.re < 0 ? -1 : 1, random_between(f->random, -1, 1));

        return value.im < 0 ? (struct scalar){ 0, d } : (struct scalar){ d, 0 };
    }
    return in_first_half(f, c->row) && !in_first_half(f, c->col) ? value : (struct scalar){ 0, 0 };
}

static bool is_read(const struct problem *p, enum argument a)
{
    const struct routine *r = p->routine;
    const bool no_alpha = routine_takes(r, ALPHA) && scalar_is(p->scalar[ALPHA], 0);
    const bool no_beta = routine_takes(r, BETA) && scalar_is(p->scalar[BETA], 0);

    if (!routine_takes(r, a))
        return false;
    if (!p->operand[a].output)
        return !no_alpha || routine_takes(r, RESULT);
    return !no_beta && !(r->traits & COPIES) && !(no_alpha && routine_takes(r, DIAG));
}

/* Stores as much of an element as the routine may read. */
static void put(struct problem *p, const struct cursor *c, struct scalar value)
{
    const struct operand *o = c->operand;
    const bool diagonal = o->structured && c->row == c->col;
    const bool real = diagonal && p->routine->traits & HERMITIAN;

    if (!diagonal || p->integer[DIAG] != BLASD_UNIT || !routine_takes(p->routine, DIAG))
        scalar_store(real ? precision_real(o->type) : o->type, p->arena + c->at, 0, value);
}

/* Zero times infinity is NaN, unless the routine passes over the zero. Returns 1 for no zeros. */
static int64_t draw_sparsity(struct filler *f, const struct operand *o)
{
    const int64_t choices[] = { 1, 2, 8, max64(o->rows, o->cols) / 2 + 1 };

    if (f->problem->data != DATA_NONFINITE)
        return 1;
    return choices[random_between(f->random, 0, COUNT(choices) - 1)];
}

static void fill_operand(struct filler *f, enum argument a)
{
    struct problem *p = f->problem;
    const struct operand *o = &p->operand[a];
    const bool divides = o->structured && p->routine->traits & SOLVES;
    const int64_t sparsity = draw_sparsity(f, o);

    for (struct cursor c = cursor_before(o); cursor_next(&c);) {
        const struct scalar value = draw_value(f, a, o->type);

        if (sparsity > 1 && !(divides && c.row == c.col) && !one_in(f->random, sparsity))
            put(p, &c, (struct scalar){ 0, 0 });
        else
            put(p, &c, divides ? tame(f, value, &c) : value);
    }
}

static struct scalar draw_nonfinite(struct filler *f, const struct operand *o)
{
    static const double values[] = { NAN, INFINITY, -INFINITY };
    const double value = values[random_between(f->random, 0, COUNT(values) - 1)];
    const bool imaginary = precision_is_complex(o->type) && one_in(f->random, 2);

    return imaginary ? (struct scalar){ 1, value } : (struct scalar){ value, 0 };
}

/* A zero or an infinity on the diagonal, in the row or the column of another element. */
static void spoil_pivot(struct filler *f, struct cursor c)
{
    c.row = c.col = one_in(f->random, 2) ? c.row : c.col;
    c.at = operand_at(c.operand, c.row, c.col);
    put(f->problem, &c, (struct scalar){ one_in(f->random, 2) ? 0 : INFINITY, 0 });
}

static void plant_nonfinite(struct filler *f, const struct operand *o)
{
    const bool has_pivots = o->structured && routine_takes(f->problem->routine, DIAG);
    struct cursor c = cursor_before(o);
    int64_t count = 0;

    for (struct cursor all = c; cursor_next(&all);)
        count++;
    if (count == 0)
        return;
    /* The first element is special to iamax, and starts the longest chain of a solve. */
    for (int64_t steps = one_in(f->random, 8) ? 1 : random_between(f->random, 1, count); steps--;)
        cursor_next(&c);
    if (!has_pivots || !one_in(f->random, 4))
        put(f->problem, &c, draw_nonfinite(f, o));
    if (has_pivots && one_in(f->random, 2))
        spoil_pivot(f, c);
}

static void spoil(struct filler *f)
{
    struct problem *p = f->problem;
    enum argument read[ARGUMENT_COUNT];
    int count = 0;

    for (enum argument a = A; a <= Y; a++)
        if (is_read(p, a))
            read[count++] = a;
    for (int64_t left = random_between(f->random, 1, 3); count > 0 && left > 0; left--)
        plant_nonfinite(f, &p->operand[read[random_between(f->random, 0, count - 1)]]);
    if (!scalar_is(p->scalar[ALPHA], 0) && one_in(f->random, 12))
        p->scalar[ALPHA].re = NAN;
}

void fill_problem(struct problem *p, struct random *random, bool plain)
{
    struct filler f = { .problem = p, .random = random, .halves = random_bits(random) };

    share_bits(&f);
    for (enum argument a = ALPHA; a <= SIN; a++)
        p->scalar[a] = draw_scalar(&f, a, plain);
    draw_rotation(&f, plain);
    for (enum argument a = A; a <= Y; a++)
        if (is_read(p, a))
            fill_operand(&f, a);
    if (p->data == DATA_NONFINITE)
        spoil(&f);
}
