#include "protocol/routines/reference/vector.h"

#include <stdlib.h>
#include <string.h>

#include "protocol/routines/reference/random.h"
#include "protocol/util/util.h"

bool vector_create(struct vector *v, int64_t capacity)
{
    *v = (struct vector){
        .capacity = capacity,
        .at = calloc((size_t)capacity, sizeof *v->at),
        .product = calloc((size_t)capacity, sizeof *v->product),
        .row_squares = calloc((size_t)capacity, sizeof *v->row_squares),
    };
    return v->at && v->product && v->row_squares;
}

void vector_release(struct vector *v)
{
    free(v->at);
    free(v->product);
    free(v->row_squares);
}

void vector_set_random(struct vector *v, int64_t length)
{
    uint64_t random = 2;

    for (int64_t i = 0; i < v->capacity; i++) {
        const double u = next_uniform(&random);

        v->at[i] = i < length ? (u + copysign(1, u)) / 2 : 0;
    }
    v->scale = 1;
}

void vector_copy(struct vector *to, const struct vector *from)
{
    memcpy(to->at, from->at, (size_t)to->capacity * sizeof *to->at);
    to->scale = from->scale;
}

void vector_subtract(struct vector *v, const struct vector *w)
{
    for (int64_t i = 0; i < v->capacity; i++)
        v->at[i] -= w->at[i];
    v->scale += w->scale;
}

double vector_largest(const struct vector *v)
{
    double largest = 0;

    for (int64_t i = 0; i < v->capacity; i++)
        largest = fmax(largest, isnan(cabs(v->at[i])) ? INFINITY : cabs(v->at[i]));
    return largest;
}

static inline void add_term(struct vector *v, int64_t i, int64_t j, double complex element)
{
    v->product[i] += element * v->at[j];
    v->row_squares[i] += squared_modulus(element);
}

/* It goes through the matrix in the order of its memory. */
void vector_multiply(struct vector *v, struct matrix m)
{
    const struct stored_matrix *s = &m.stored;
    double largest = 0;

    memset(v->product, 0, (size_t)v->capacity * sizeof *v->product);
    memset(v->row_squares, 0, (size_t)v->capacity * sizeof *v->row_squares);
    for (int64_t col = 0; col < s->cols; col++) {
        const int64_t end = min64(col + s->below + 1, s->rows);

        for (int64_t row = max64(col - s->above, 0); row < end; row++) {
            const int64_t i = m.transposed ? col : row, j = m.transposed ? row : col;
            const double complex z =
                complex_of(scalar_load(m.precision, m.data, row + col * m.stride));

            add_term(v, i, j, i == j ? matrix_at(&m, i, i) : m.conjugated ? conj(z) : z);
            if (m.form == FORM_HERMITIAN && i != j)
                add_term(v, j, i, m.conjugated ? z : conj(z));
        }
    }
    for (int64_t i = 0; i < v->capacity; i++) {
        v->at[i] = v->product[i];
        largest = fmax(largest, v->row_squares[i]);
    }
    v->scale *= sqrt(largest);
}

void vector_solve(struct vector *v, struct matrix t, bool lower)
{
    const int64_t n = matrix_rows(&t);

    for (int64_t step = 0; step < n; step++) {
        const int64_t j = lower ? step : n - 1 - step;

        v->at[j] /= matrix_at(&t, j, j);
        for (int64_t i = lower ? j + 1 : 0; i < (lower ? n : j); i++)
            v->at[i] -= matrix_at(&t, i, j) * v->at[j];
    }
    v->scale = vector_largest(v);
}

void vector_permute(struct vector *v, const struct matrix *ipiv, bool transposed)
{
    const int64_t count = matrix_rows(ipiv);

    for (int64_t step = 0; step < count; step++) {
        const int64_t i = transposed ? step : count - 1 - step;
        const int64_t other = ((const int32_t *)ipiv->data)[i] - 1;
        const double complex kept = v->at[i];

        v->at[i] = v->at[other];
        v->at[other] = kept;
    }
}

void vector_reflect(struct vector *v, const struct matrix *a, const struct matrix *tau,
                    bool adjoint)
{
    const int64_t count = matrix_rows(tau), rows = matrix_rows(a);
    double complex *reflector = v->product;

    for (int64_t step = 0; step < count; step++) {
        const int64_t j = adjoint ? step : count - 1 - step;
        double complex weight = 0;

        for (int64_t i = j; i < rows; i++) {
            reflector[i] = i == j ? 1 : matrix_at(a, i, j);
            weight += conj(reflector[i]) * v->at[i];
        }
        weight *= adjoint ? conj(matrix_at(tau, j, 0)) : matrix_at(tau, j, 0);
        for (int64_t i = j; i < rows; i++)
            v->at[i] -= weight * reflector[i];
    }
}
