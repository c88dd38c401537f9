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

/* a x. C's complex product is slower, as it tests for NaN. */
static inline double complex times(bool pair, struct scalar a, double complex x)
{
    return pair ? a.re * x + a.im * __builtin_complex(-cimag(x), creal(x)) : a.re * x;
}

static inline double square_of(bool pair, struct scalar a)
{
    return pair ? a.re * a.re + a.im * a.im : a.re * a.re;
}

/*
 * Adds the terms of the stored elements from (begin, col) to just before (end, col). They are part
 * of a column of M, or of a row if M is transposed, or of both if it is Hermitian.
 */
static inline __attribute__((always_inline)) void add_terms_in(enum precision precision,
                                                               struct vector *v,
                                                               const struct matrix *m, int64_t col,
                                                               int64_t begin, int64_t end)
{
    const bool pair = precision_is_complex(precision), hermitian = m->form == FORM_HERMITIAN;
    const void *column = (const char *)m->data + col * m->stride * precision_size(precision);
    const double sign = m->conjugated ? -1 : 1;

    if (!m->transposed || hermitian) {
        const double complex x = v->at[col];

        for (int64_t row = begin; row < end; row++) {
            struct scalar a = scalar_load(precision, column, row);

            a.im *= m->transposed ? -sign : sign;
            v->product[row] += times(pair, a, x);
            v->row_squares[row] += square_of(pair, a);
        }
    }
    if (m->transposed || hermitian) {
        double complex sum = 0;
        double squares = 0;

        for (int64_t row = begin; row < end; row++) {
            struct scalar a = scalar_load(precision, column, row);

            a.im *= m->transposed ? sign : -sign;
            sum += times(pair, a, v->at[row]);
            squares += square_of(pair, a);
        }
        v->product[col] += sum;
        v->row_squares[col] += squares;
    }
}

/* Nearly all of a check's time goes here, so each precision gets loops of its own. */
static void add_terms(struct vector *v, const struct matrix *m, int64_t col, int64_t begin,
                      int64_t end)
{
    if (m->precision == PREC_S)
        add_terms_in(PREC_S, v, m, col, begin, end);
    else if (m->precision == PREC_D)
        add_terms_in(PREC_D, v, m, col, begin, end);
    else if (m->precision == PREC_C)
        add_terms_in(PREC_C, v, m, col, begin, end);
    else
        add_terms_in(PREC_Z, v, m, col, begin, end);
}

/* It goes through the matrix in the order of its memory. */
double vector_multiply(struct vector *v, struct matrix m)
{
    const struct stored_matrix *s = &m.stored;
    double largest = 0, total = 0;

    memset(v->product, 0, (size_t)v->capacity * sizeof *v->product);
    memset(v->row_squares, 0, (size_t)v->capacity * sizeof *v->row_squares);
    for (int64_t col = 0; col < s->cols; col++) {
        add_terms(v, &m, col, max64(col - s->above, 0), min64(col, s->rows));
        if (col >= s->rows)
            continue;
        v->product[col] += matrix_at(&m, col, col) * v->at[col];
        v->row_squares[col] += squared_modulus(matrix_at(&m, col, col));
        add_terms(v, &m, col, col + 1, min64(col + s->below + 1, s->rows));
    }
    for (int64_t i = 0; i < v->capacity; i++) {
        v->at[i] = v->product[i];
        largest = fmax(largest, v->row_squares[i]);
        total += v->row_squares[i];
    }
    v->scale *= sqrt(largest);
    return sqrt(total);
}

void vector_multiply_diagonal(struct vector *v, struct matrix d)
{
    double largest = 0;

    for (int64_t i = 0; i < v->capacity; i++) {
        const double complex element = i < matrix_rows(&d) ? matrix_at(&d, i, 0) : 0;

        v->at[i] *= element;
        largest = fmax(largest, cabs(element));
    }
    v->scale *= largest;
}

void vector_multiply_cholesky(struct vector *v, struct matrix factor, bool lower)
{
    const struct matrix stored = matrix_triangle(factor, lower);
    const struct matrix l = lower ? stored : matrix_transposed(stored, true);

    vector_multiply(v, matrix_transposed(l, true));
    vector_multiply(v, l);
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
