#include "tests/conformance/draw.h"

#include <math.h>

#include "tests/conformance/fill.h"

/* Rotating one element again and again stays exact for about this many steps. */
enum { MAX_REPEATED_ROTATIONS = 12 };

static bool is_plain(const struct problem *p)
{
    return p->number < PLAIN_CASES;
}

static int64_t draw_transposition(const struct routine *r, struct random *random)
{
    const int64_t trans = random_between(random, BLASD_NO_TRANS, BLASD_CONJ_TRANS);
    const bool rank_k = routine_takes(r, C) && !routine_takes(r, TRANSB);

    /* A complex rank-k update takes only the transposition that keeps its symmetry. */
    if (rank_k && precision_is_complex(r->precision) && trans != BLASD_NO_TRANS)
        return r->traits & HERMITIAN ? BLASD_CONJ_TRANS : BLASD_TRANS;
    return trans;
}

static void draw_choices(struct problem *p, struct random *random)
{
    const bool row_major = routine_takes(p->routine, LAYOUT) && one_in(random, 2);

    p->integer[LAYOUT] = row_major ? BLASD_ROW_MAJOR : BLASD_COL_MAJOR;
    p->integer[SIDE] = random_between(random, BLASD_LEFT, BLASD_RIGHT);
    p->integer[UPLO] = random_between(random, BLASD_UPPER, BLASD_LOWER);
    p->integer[DIAG] = random_between(random, BLASD_NON_UNIT, BLASD_UNIT);
    p->integer[TRANS] = draw_transposition(p->routine, random);
    p->integer[TRANSB] = draw_transposition(p->routine, random);
}

/* Sizes of every magnitude, and often on or next to the edge of a tile. */
static int64_t draw_size(struct random *random, int64_t low, int64_t high)
{
    const int64_t halvings = one_in(random, 2) ? 0 : random_between(random, 0, ilogb(high + 1));
    const int64_t size = random_between(random, low, max64(low, high >> halvings));
    const int64_t tile = 1 << random_between(random, 2, 8);
    const int64_t edge = round_up(size, tile) + random_between(random, -1, 1);

    return one_in(random, 2) && edge >= low && edge <= high ? edge : size;
}

static int64_t level3_work(const struct problem *p)
{
    return p->integer[routine_takes(p->routine, M) ? M : N] * p->integer[N] * problem_depth(p);
}

/* The reference BLAS is too slow for a product that is large in all three directions. */
static void limit_work(struct problem *p, struct random *random, int64_t work)
{
    enum argument thin = K;

    if (!is_plain(p) || !routine_takes(p->routine, K))
        do
            thin = random_between(random, M, K);
        while (!routine_takes(p->routine, thin));
    while (level3_work(p) > work && p->integer[thin] > 1)
        p->integer[thin] = p->integer[thin] * 3 / 4;
}

static void draw_sizes(struct problem *p, struct random *random, const struct limits *limits)
{
    const int level = routine_level(p->routine);
    const int64_t high = level == 1 ? limits->length : limits->size;
    const int64_t low = max64(1, high * limits->least / limits->size);

    for (enum argument a = M; a <= KU; a++) {
        const bool band = a >= K && p->routine->traits & BANDED;

        if (!is_plain(p) && one_in(random, band ? 8 : 32))
            p->integer[a] = 0;
        else
            p->integer[a] = draw_size(random, band && !is_plain(p) ? 1 : low, high);
    }
    if (level == 3)
        limit_work(p, random, limits->work);
}

static int64_t draw_increment(const struct problem *p, struct random *random)
{
    const bool level1 = routine_level(p->routine) == 1;
    /* Level 1 routines of one vector mostly do nothing unless its increment is positive. */
    const bool forward = is_plain(p) && level1 && !routine_takes(p->routine, Y);
    const int64_t step = one_in(random, 2) ? 1 : random_between(random, 2, 3);

    if (level1 && !is_plain(p) && one_in(random, 10))
        return 0;
    return !forward && one_in(random, 3) ? -step : step;
}

/* Tight, padded to an alignment that vector loads like, or padded by a little. */
static int64_t draw_leading_dimension(struct random *random, int64_t least)
{
    if (one_in(random, 3))
        return least;
    return one_in(random, 2) ? round_up(least, 16) : least + random_between(random, 1, 5);
}

static void place_apart(struct problem *p, struct random *random, struct operand *o)
{
    o->stride = o->vector ? draw_increment(p, random) : draw_leading_dimension(random, o->stride);
    problem_append(p, o);
    if (one_in(random, 2))
        o->offset += random_between(random, 1, 7) * precision_size(o->type);
}

/* The operands become blocks of rows of one matrix, as in LAPACK's calls. */
static void interleave(struct problem *p, struct random *random)
{
    struct operand whole = { .type = p->routine->precision };
    int64_t first_row[ARGUMENT_COUNT] = { 0 };

    for (enum argument a = A; a <= Y; a++) {
        if (!routine_takes(p->routine, a) || !operand_has_stride(&p->operand[a]))
            continue;
        first_row[a] = whole.rows;
        whole.rows += max64(1, operand_run_length(&p->operand[a]));
        whole.cols = max64(whole.cols, p->operand[a].cols);
    }
    whole.stride = whole.rows;
    if (routine_level(p->routine) == 1)
        problem_append(p, &whole);
    else
        place_apart(p, random, &whole);

    for (enum argument a = A; a <= RESULT; a++) {
        struct operand *o = &p->operand[a];

        if (!routine_takes(p->routine, a))
            continue;
        if (operand_has_stride(o)) {
            o->offset = operand_at(&whole, first_row[a], 0);
            o->stride = o->vector && draw_increment(p, random) < 0 ? -whole.stride : whole.stride;
        } else {
            place_apart(p, random, o);
        }
    }
}

/*
 * Passes the first array again as the second, if both are inputs or the routine goes element by
 * element. A rotation of a vector against itself has no defined result.
 */
static void overlap(struct problem *p, struct random *random)
{
    const struct routine *r = p->routine;
    const enum argument *a = r->arguments;

    while (*a < A)
        a++;
    struct operand *first = &p->operand[*a];
    struct operand *second = &p->operand[*a == X ? Y : routine_takes(r, X) ? X : B];
    const bool elementwise = routine_level(r) == 1 && second->output;

    if (!second->cols || (second->output && !elementwise) || routine_takes(r, COS) ||
        routine_takes(r, ROTATION))
        return;
    if (elementwise)
        first->stride = second->stride = first->stride ? first->stride : 1;
    else if (first->vector == second->vector && one_in(random, 2))
        first->stride = second->stride = max64(first->stride, second->stride);

    /* Room for either, since it is not known which is longer. */
    problem_append(p, first);
    problem_append(p, second);
    second->offset = first->offset;
    p->overlapping = true;
}

static void place(struct problem *p, struct random *random)
{
    if (one_in(random, 5)) {
        interleave(p, random);
        return;
    }
    for (enum argument a = A; a <= RESULT; a++)
        if (routine_takes(p->routine, a))
            place_apart(p, random, &p->operand[a]);
    if (!is_plain(p) && one_in(random, 5))
        overlap(p, random);
}

static enum data choose_data(const struct problem *p, const struct limits *limits)
{
    static const enum data cycle[] = { DATA_EXACT, DATA_EXACT, DATA_ROUNDED, DATA_NONFINITE };

    if (problem_rewrites(p))
        return DATA_EXACT;
    if (limits->rounded)
        return DATA_ROUNDED;
    return limits->nonfinite ? DATA_NONFINITE : cycle[p->number % COUNT(cycle)];
}

struct problem draw_problem(const struct routine *routine, uint64_t seed, int number,
                            const struct limits *limits)
{
    struct problem p = { .routine = routine, .number = number };
    struct random random = { scramble(seed) + number };

    for (const char *letter = routine->name; *letter; letter++)
        random.state = scramble(random.state) + *letter;

    draw_choices(&p, &random);
    draw_sizes(&p, &random, limits);
    problem_shape(&p);
    place(&p, &random);
    if (routine_takes(routine, ROTATION) || routine_takes(routine, COS))
        if (p.operand[X].stride == 0 && p.operand[Y].stride == 0)
            p.integer[N] = min64(p.integer[N], MAX_REPEATED_ROTATIONS);
    p.data = choose_data(&p, limits);
    problem_allocate(&p);
    fill_problem(&p, &random, is_plain(&p));
    return p;
}
