/* One call with all its data. The operands lie in a single block of memory, the arena. */
#ifndef TESTS_CONFORMANCE_PROBLEM_H
#define TESTS_CONFORMANCE_PROBLEM_H

#include "protocol/util/constants.h"
#include "protocol/util/util.h"
#include "tests/conformance/catalog.h"

enum storage { STORED_FULL, STORED_BAND, STORED_PACKED };

/*
 * An array, seen as a column-major matrix: a row-major one is seen transposed, and a vector as one
 * row, in the order of its addresses. An array that the routine does not take has no columns.
 */
struct operand {
    enum precision type;
    enum storage storage;
    bool vector, output;
    bool structured; /* `uplo`, `diag` and the routine's traits apply to this one */
    int64_t rows, cols;
    int64_t below, above; /* how many diagonals are stored on each side of the main one */
    int64_t stride;       /* the leading dimension or the increment */
    int64_t offset;       /* bytes into the arena */
};

enum data {
    DATA_EXACT,     /* no operation on it rounds, in whatever order */
    DATA_ROUNDED,   /* every bit is used; no part exceeds 1, but for a solve's diagonal */
    DATA_NONFINITE, /* likewise, with a few NaNs and infinities, and often many zeros */
};

struct problem {
    const struct routine *routine;
    int number; /* among the routine's cases */
    enum data data;
    int64_t integer[ALPHA];         /* from LAYOUT to KU */
    struct scalar scalar[ROTATION]; /* from ALPHA to SIN */
    double rotation[5];
    struct operand operand[ARGUMENT_COUNT]; /* from A to RESULT */
    bool overlapping;                       /* the same array is passed twice */
    unsigned char *arena;
    int64_t bytes;
};

/* Sets the operands' shapes from the integer arguments, with the least strides. */
void problem_shape(struct problem *p);

/* Gives the operand a place of its own, aligned and with a margin, at the end of the arena. */
void problem_append(struct problem *p, struct operand *o);

/* Allocates the arena, which the caller frees, and fills it with signalling NaNs. */
void problem_allocate(struct problem *p);

/* The most terms that are summed into one element of the output. */
int64_t problem_depth(const struct problem *p);

/* Likewise, with each complex term multiplied out into products of real numbers. */
int64_t problem_real_terms(const struct problem *p);

/* Whether a zero increment makes a level 1 routine write one element again and again. */
bool problem_rewrites(const struct problem *p);

void problem_print(const struct problem *p);

/* Storage is a number of equally long runs, the stride's magnitude apart. */
int64_t operand_runs(const struct operand *o);
int64_t operand_run_length(const struct operand *o);

static inline bool operand_has_stride(const struct operand *o)
{
    return o->storage != STORED_PACKED;
}

/* Bytes from the start of the arena to an element. */
static inline int64_t operand_at(const struct operand *o, int64_t row, int64_t col)
{
    const int64_t pitch = max64(o->stride, -o->stride);
    const int64_t start = o->storage == STORED_FULL   ? col * pitch
                          : o->storage == STORED_BAND ? col * pitch + o->above - col
                          : o->below == 0             ? col * (col + 1) / 2
                                                      : col * (2 * o->rows - col - 1) / 2;

    return o->offset + (start + row) * precision_size(o->type);
}

/* An operand as the caller numbers its elements, or the transpose of that. A vector is a column. */
struct matrix {
    const struct operand *operand;
    bool transposed; /* with respect to the operand */
};

static inline struct matrix problem_matrix(const struct problem *p, enum argument a, bool transpose)
{
    const struct operand *o = &p->operand[a];

    return (struct matrix){ o, transpose != (o->vector || p->integer[LAYOUT] == BLASD_ROW_MAJOR) };
}

static inline int64_t matrix_rows(struct matrix m)
{
    return m.transposed ? m.operand->cols : m.operand->rows;
}

static inline int64_t matrix_cols(struct matrix m)
{
    return m.transposed ? m.operand->rows : m.operand->cols;
}

/* As operand_at. */
static inline int64_t matrix_at(struct matrix m, int64_t i, int64_t j)
{
    const struct operand *o = m.operand;
    const int64_t row = m.transposed ? j : i, col = m.transposed ? i : j;

    return operand_at(o, row, o->stride < 0 ? o->cols - 1 - col : col);
}

/* Visits the stored elements: for (struct cursor c = cursor_before(o); cursor_next(&c);) */
struct cursor {
    const struct operand *operand;
    int64_t row, col, end_row;
    int64_t at; /* bytes into the arena */
};

static inline struct cursor cursor_before(const struct operand *o)
{
    return (struct cursor){ .operand = o, .col = -1 };
}

static inline bool cursor_next(struct cursor *c)
{
    const struct operand *o = c->operand;

    for (c->row++; c->row >= c->end_row;) {
        if (++c->col >= o->cols)
            return false;
        c->row = max64(0, c->col - o->above);
        c->end_row = min64(o->rows, c->col + o->below + 1);
    }
    c->at = operand_at(o, c->row, c->col);
    return true;
}

#endif
