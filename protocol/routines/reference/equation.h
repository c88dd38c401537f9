/* What LAPACK's checks share: the two sides of an equation, and the worst residual so far. */
#ifndef PROTOCOL_ROUTINES_REFERENCE_EQUATION_H
#define PROTOCOL_ROUTINES_REFERENCE_EQUATION_H

#include "protocol/routines/reference/lapack_residual.h"
#include "protocol/routines/reference/vector.h"

struct check {
    const struct call *call;
    const struct host_call *before, *after;
    double epsilon;
    struct vector left, right; /* the two sides of an equation */
    struct residual worst;
};

static inline struct matrix input(const struct check *c, enum param operand)
{
    return *host_operand(c->before, operand);
}

static inline struct matrix output(const struct check *c, enum param operand)
{
    return *host_operand(c->after, operand);
}

static inline struct matrix adjoint_of(struct matrix m)
{
    return matrix_transposed(m, true);
}

/* Keeps a difference, relative to its scale, if it is the worst so far. NaN counts as infinite. */
void record_difference(struct check *c, double difference, double scale, const char *fault);

static inline bool require(struct check *c, bool holds, const char *fault)
{
    record_difference(c, holds ? 0 : INFINITY, 1, fault);
    return holds;
}

void require_zero(struct check *c, const struct vector *v, const char *fault);

/* Makes both sides the same random vector. */
void begin_equation(struct check *c, int64_t length);

/* Leaves X on the left, for the caller to multiply by A, and B on the right. */
void begin_solve(struct check *c, int64_t equations, int64_t unknowns);

/* Requires the sides to be equal. Their difference is left on the left. */
void end_equation(struct check *c, const char *fault);

#endif
