#include "client/util/rotation.h"

#include <complex.h>
#include <math.h>

static void store(enum precision p, void *to, int64_t index, long double complex value)
{
    scalar_store(p, to, index, (struct scalar){ (double)creall(value), (double)cimagl(value) });
}

static long double complex load(enum precision p, const void *from)
{
    const struct scalar s = scalar_load(p, from, 0);

    return __builtin_complex((long double)s.re, (long double)s.im);
}

/* With the wider type and cabsl, nothing overflows or underflows before the results do. */
void make_rotation(enum precision p, void *a, void *b, void *c, void *s)
{
    const long double complex f = load(p, a), g = load(p, b);
    const long double size_f = cabsl(f), size_g = cabsl(g), length = hypotl(size_f, size_g);
    const bool is_complex = precision_is_complex(p);
    long double complex sign = 1, sine = 0; /* the sign of r */
    long double cosine = 1;

    if (!is_complex)
        sign = copysignl(1, creall(size_f > size_g ? f : g));
    else if (size_f != 0)
        sign = f / size_f;
    if (size_g != 0) {
        cosine = (is_complex ? size_f : creall(f) * creall(sign)) / length;
        sine = sign * (conjl(g) / length);
    }
    store(p, a, 0, size_g != 0 ? sign * length : f);
    store(precision_real(p), c, 0, cosine);
    store(p, s, 0, sine);
    if (is_complex)
        return;
    /* As in the reference BLAS, b receives one number from which c and s can be recovered. */
    cosine = creall(load(p, c));
    store(p, b, 0, size_f > size_g || size_g == 0 ? sine : cosine != 0 ? 1 / cosine : 1);
}

/* Which of H's elements are stored; the others are 1 or -1. */
enum form_of_h { IDENTITY = -2, FULL = -1, OFF_DIAGONAL = 0, DIAGONAL = 1 };

struct modified {
    enum form_of_h form;
    double h[2][2], d[2], x;
};

/* Keeps a weight between 2^-24 and 2^24, by moving powers of two into its row of H. */
static void rescale(struct modified *m, int row)
{
    while (m->d[row] != 0 && isfinite(m->d[row]) &&
           (fabs(m->d[row]) <= 0x1p-24 || fabs(m->d[row]) >= 0x1p24)) {
        const double factor = fabs(m->d[row]) < 1 ? 0x1p-12 : 0x1p12;

        m->form = FULL;
        m->d[row] /= factor * factor;
        m->h[row][0] *= factor;
        m->h[row][1] *= factor;
        m->x *= row == 0 ? factor : 1;
    }
}

static struct modified eliminate(double d1, double d2, double x, double y)
{
    const double p1 = d1 * x, p2 = d2 * y;
    struct modified m = { .form = FULL }; /* all zeros: no real rotation exists */

    if (d1 < 0)
        return m;
    if (p2 == 0)
        return (struct modified){ .form = IDENTITY, .d = { d1, d2 }, .x = x };
    if (fabs(p1 * x) > fabs(p2 * y)) {
        const double h12 = p2 / p1, h21 = -y / x, u = 1 - h12 * h21;

        if (u > 0)
            m = (struct modified){
                OFF_DIAGONAL, { { 1, h12 }, { h21, 1 } }, { d1 / u, d2 / u }, x * u
            };
    } else if (!(p2 * y < 0)) {
        const double h11 = p1 / p2, h22 = x / y, u = 1 + h11 * h22;

        m = (struct modified){ DIAGONAL, { { h11, 1 }, { -1, h22 } }, { d2 / u, d1 / u }, y * u };
    }
    rescale(&m, 0);
    rescale(&m, 1);
    return m;
}

void make_modified_rotation(enum precision p, void *d1, void *d2, void *x1, double y1, void *param)
{
    const struct modified m =
        eliminate(scalar_load(p, d1, 0).re, scalar_load(p, d2, 0).re, scalar_load(p, x1, 0).re, y1);

    store(p, d1, 0, m.d[0]);
    store(p, d2, 0, m.d[1]);
    store(p, x1, 0, m.x);
    store(p, param, 0, m.form);
    for (int col = 0; col < 2; col++)
        for (int row = 0; row < 2; row++)
            if (m.form == FULL || m.form == (row == col ? DIAGONAL : OFF_DIAGONAL))
                store(p, param, 1 + 2 * col + row, m.h[row][col]);
}
