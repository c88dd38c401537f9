#include "protocol/routines/reference/equation.h"

#include <float.h>

void record_difference(struct check *c, double difference, double scale, const char *fault)
{
    const double relative =
        isfinite(difference) && isfinite(scale) ? fabs(difference) / (scale + DBL_MIN) : INFINITY;

    if (relative > c->worst.relative)
        c->worst =
            (struct residual){ relative, relative / (c->epsilon * sqrt((double)c->left.capacity)),
                               fault };
}

void require_zero(struct check *c, const struct vector *v, const char *fault)
{
    record_difference(c, vector_largest(v), v->scale, fault);
}

void begin_equation(struct check *c, int64_t length)
{
    vector_set_random(&c->left, length);
    vector_copy(&c->right, &c->left);
}

void begin_solve(struct check *c, int64_t equations, int64_t unknowns)
{
    begin_equation(c, c->call->nrhs);
    vector_multiply(&c->left, matrix_corner(output(c, P_B), unknowns, c->call->nrhs));
    vector_multiply(&c->right, matrix_corner(input(c, P_B), equations, c->call->nrhs));
}

void end_equation(struct check *c, const char *fault)
{
    vector_subtract(&c->left, &c->right);
    require_zero(c, &c->left, fault);
}
