#include "tests/conformance/problem.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/conformance/testing.h"

/* Bytes around each operand, and its alignment. */
enum { MARGIN = 256 };

static struct operand matrix(int64_t rows, int64_t cols)
{
    return (struct operand){ .rows = rows, .cols = cols, .below = rows, .above = cols };
}

static struct operand vector(int64_t length)
{
    return (struct operand){ .vector = true, .rows = 1, .cols = length, .above = length };
}

static struct operand transposed_if(bool condition, struct operand o)
{
    struct operand t = o;

    t.rows = o.cols;
    t.cols = o.rows;
    t.below = o.above;
    t.above = o.below;
    return condition ? t : o;
}

static bool transposes(const struct problem *p, enum argument option)
{
    return routine_takes(p->routine, option) && p->integer[option] != BLASD_NO_TRANS;
}

/* The operand's sizes as the caller thinks of them. */
static struct operand outline(const struct problem *p, enum argument a)
{
    const struct routine *r = p->routine;
    const int64_t n = p->integer[N], k = p->integer[K];
    const int64_t m = routine_takes(r, M) ? p->integer[M] : n;
    /* Whether x runs down A's columns, as in a transposed product or a rank-1 update. */
    const bool down = transposes(p, TRANS) || !routine_takes(r, BETA);

    if (a == RESULT)
        return (struct operand){ .storage = STORED_PACKED, .rows = 1, .cols = 1 };
    if (a == X)
        return vector(down ? m : n);
    if (a == Y)
        return vector(down ? n : m);
    if (a == C || routine_level(r) == 2)
        return matrix(m, n);
    if (routine_takes(r, SIDE))
        return a == A ? matrix(problem_depth(p), problem_depth(p)) : matrix(m, n);
    if (a == B && routine_takes(r, TRANSB))
        return transposed_if(transposes(p, TRANSB), matrix(k, n));
    return transposed_if(transposes(p, TRANS), matrix(m, k));
}

static void apply_structure(const struct problem *p, struct operand *o)
{
    const struct routine *r = p->routine;

    o->structured = true;
    if (r->traits & PACKED)
        o->storage = STORED_PACKED;
    if (r->traits & BANDED) {
        o->storage = STORED_BAND;
        o->below = p->integer[routine_takes(r, KL) ? KL : K];
        o->above = p->integer[routine_takes(r, KU) ? KU : K];
    }
    if (routine_takes(r, UPLO))
        *(p->integer[UPLO] == BLASD_UPPER ? &o->below : &o->above) = 0;
}

void problem_shape(struct problem *p)
{
    const struct routine *r = p->routine;
    const enum argument structured = routine_takes(r, C) && !routine_takes(r, SIDE) ? C : A;
    enum argument last = END;

    for (const enum argument *a = r->arguments; *a; a++) {
        struct operand *o = &p->operand[*a];

        if (*a < A)
            continue;
        *o = outline(p, *a);
        if (*a == structured)
            apply_structure(p, o);
        *o = transposed_if(*a < X && p->integer[LAYOUT] == BLASD_ROW_MAJOR, *o);
        o->type = routine_type_of(r, *a);
        o->stride = max64(1, operand_run_length(o));
        last = *a;
    }
    p->operand[last].output = true;
    if (r->traits & WRITES_BOTH)
        p->operand[X].output = true;
}

int64_t operand_runs(const struct operand *o)
{
    return o->storage == STORED_PACKED ? 1 : o->cols;
}

int64_t operand_run_length(const struct operand *o)
{
    return o->storage == STORED_FULL   ? o->rows
           : o->storage == STORED_BAND ? o->below + 1 + o->above
                                       : o->rows * (o->rows + 1) / 2;
}

void problem_append(struct problem *p, struct operand *o)
{
    const int64_t elements =
        max64(0, operand_runs(o) - 1) * llabs(o->stride) + operand_run_length(o);

    o->offset = p->bytes + MARGIN;
    p->bytes = round_up(o->offset + elements * precision_size(o->type), MARGIN) + MARGIN;
}

/*
 * A NaN that is read spoils the result. One that is written changes too: it differs from its
 * neighbours, and any arithmetic makes a signalling NaN quiet.
 */
void problem_allocate(struct problem *p)
{
    uint64_t *words = allocate(p->bytes);
    const bool wide = precision_is_double(p->routine->precision);

    for (int64_t i = 0; i < p->bytes / 8; i++) {
        const uint64_t mark = i % 0x10000;

        words[i] = wide ? 0x7ff4000000000000 | mark : 0x7fa000007fb00000 | mark << 32 | mark;
    }
    p->arena = (unsigned char *)words;
}

bool problem_rewrites(const struct problem *p)
{
    for (enum argument a = X; a <= Y; a++)
        if (p->operand[a].output && p->operand[a].stride == 0)
            return true;
    return false;
}

int64_t problem_depth(const struct problem *p)
{
    const struct routine *r = p->routine;

    if (routine_takes(r, SIDE))
        return p->integer[p->integer[SIDE] == BLASD_LEFT ? M : N];
    if (routine_level(r) == 3)
        return p->integer[K] * (routine_takes(r, B) && !routine_takes(r, TRANSB) ? 2 : 1);
    if (routine_level(r) == 2)
        return p->operand[A].output ? 2 : p->operand[X].cols;
    if (r->traits & GIVES_INDEX)
        return 1;
    return routine_takes(r, RESULT) || problem_rewrites(p) ? p->integer[N] : 1;
}

int64_t problem_real_terms(const struct problem *p)
{
    /* One more for the output's old value; three complex factors make four terms in each part. */
    return (problem_depth(p) + 1) * (precision_is_complex(p->routine->precision) ? 4 : 1);
}

static const char *choice_name(int64_t choice)
{
    static const char *const names[] = {
        [BLASD_ROW_MAJOR] = "row-major", [BLASD_COL_MAJOR] = "column-major",
        [BLASD_NO_TRANS] = "N",          [BLASD_TRANS] = "T",
        [BLASD_CONJ_TRANS] = "C",        [BLASD_UPPER] = "upper",
        [BLASD_LOWER] = "lower",         [BLASD_NON_UNIT] = "non-unit",
        [BLASD_UNIT] = "unit",           [BLASD_LEFT] = "left",
        [BLASD_RIGHT] = "right",
    };

    return names[choice];
}

static void print_argument(const struct problem *p, enum argument a)
{
    const struct operand *o = &p->operand[a];
    const double *h = p->rotation;

    printf(" %s=", argument_names[a]);
    if (a < M)
        printf("%s", choice_name(p->integer[a]));
    else if (a < ALPHA)
        printf("%" PRId64, p->integer[a]);
    else if (a < ROTATION)
        printf("%.17g%+.17gi", p->scalar[a].re, p->scalar[a].im);
    else if (a == ROTATION)
        printf("%g,%.17g,%.17g,%.17g,%.17g", h[0], h[1], h[2], h[3], h[4]);
    else
        printf("@%" PRId64, o->offset);
    if (a >= A && operand_has_stride(o))
        printf(" %s=%" PRId64, o->vector ? "inc" : "ld", o->stride);
}

void problem_print(const struct problem *p)
{
    static const char *const data_names[] = { "exact", "rounded", "non-finite" };

    printf("case %d, %s data: %s", p->number, data_names[p->data], p->routine->name);
    for (const enum argument *a = p->routine->arguments; *a; a++)
        print_argument(p, *a);
    printf("\n");
}
