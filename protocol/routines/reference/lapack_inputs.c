#include "protocol/routines/reference/lapack_inputs.h"

#include "protocol/routines/reference/random.h"
#include "protocol/util/util.h"

/* Real and imaginary parts lie between -radius and radius. */
static void fill(const struct matrix *m, double radius, uint64_t *random)
{
    const struct stored_matrix *s = &m->stored;
    const bool pair = precision_is_complex(m->precision);

    for (int64_t col = 0; col < s->cols; col++) {
        const int64_t end = min64(col + s->below + 1, s->rows);

        for (int64_t row = max64(col - s->above, 0); row < end; row++) {
            const double re = next_uniform(random), im = pair ? next_uniform(random) : 0;

            scalar_store(m->precision, m->data, row + col * m->stride,
                         (struct scalar){ radius * re, radius * im });
        }
    }
}

/* What lies beside the diagonal has a 2-norm below 1, and the diagonal is 1.5 or more. */
static void fill_well_conditioned(const struct matrix *a, bool real_diagonal, uint64_t *random)
{
    fill(a, 0.5 / sqrt((double)matrix_rows(a)), random);
    for (int64_t i = 0; i < matrix_rows(a); i++) {
        const double re = 2 + next_uniform(random) / 2, im = next_uniform(random) / 2;

        matrix_set(a, i, i, __builtin_complex(re, real_diagonal ? 0 : im));
    }
}

static void fill_hermitian(struct matrix a, bool lower, uint64_t *random)
{
    a = matrix_hermitian(a, lower);
    fill(&a, 1, random);
    for (int64_t i = 0; i < matrix_rows(&a); i++)
        matrix_set(&a, i, i, creal(matrix_at(&a, i, i)));
}

static void repeat_first_column(const struct matrix *a)
{
    for (int64_t i = 0; i < matrix_rows(a); i++)
        matrix_set(a, i, matrix_columns(a) - 1, matrix_at(a, i, 0));
}

static void fill_pivots(const struct matrix *ipiv, uint64_t *random)
{
    const int64_t n = matrix_rows(ipiv);

    for (int64_t i = 0; i < n; i++)
        ((int32_t *)ipiv->data)[i] = (int32_t)(i + 1 + next_random(random) % (uint64_t)(n - i));
}

/* I - tau v v' is unitary if tau v'v lies on the circle of radius 1 about 1. */
static void fill_reflectors(const struct matrix *a, const struct matrix *tau, uint64_t *random)
{
    fill(a, 1 / sqrt((double)matrix_rows(a)), random);
    for (int64_t j = 0; j < matrix_rows(tau); j++) {
        const double angle = precision_is_complex(a->precision) ? next_uniform(random) : 0;
        double square = 1;

        for (int64_t i = j + 1; i < matrix_rows(a); i++)
            square += squared_modulus(matrix_at(a, i, j));
        matrix_set(tau, j, 0, __builtin_complex(1 + cos(angle), sin(angle)) / square);
    }
}

void lapack_fill_inputs(const struct host_call *h)
{
    const struct matrix *a = host_operand(h, P_A);
    const struct matrix *sides = host_operand(h, h->call->op == OP_ORMQR ? P_C : P_B);
    uint64_t random = 1;

    switch (h->call->op) {
    case OP_GETRS:
    case OP_GETRI:
        fill_well_conditioned(a, false, &random);
        fill_pivots(host_operand(h, P_IPIV), &random);
        break;
    case OP_POTRF:
    case OP_POTRS:
    case OP_POSV:
    case OP_POTRI:
        fill_well_conditioned(a, true, &random);
        break;
    case OP_TRTRS:
    case OP_TRTRI:
        fill_well_conditioned(a, false, &random);
        break;
    case OP_ORGQR:
    case OP_ORMQR:
        fill_reflectors(a, host_operand(h, P_TAU), &random);
        break;
    case OP_SYEVD:
    case OP_SYEV:
    case OP_SYEVR:
        fill_hermitian(*a, h->call->uplo == BLASD_LOWER, &random);
        break;
    case OP_SYGVD:
    case OP_SYGV:
        fill_hermitian(*a, h->call->uplo == BLASD_LOWER, &random);
        fill_well_conditioned(host_operand(h, P_B), true, &random);
        return;
    case OP_GELSD:
        fill(a, 1, &random);
        if (h->call->m < h->call->n)
            repeat_first_column(a);
        break;
    default:
        fill(a, 1, &random);
    }
    if (sides)
        fill(sides, 1, &random);
}
