/* Element types, and the scalar that holds a value of any of them exactly. */
#ifndef PROTOCOL_ROUTINES_PRECISION_H
#define PROTOCOL_ROUTINES_PRECISION_H

#include <float.h>
#include <stdbool.h>
#include <stdint.h>

#include "protocol/routines/half.h"

enum precision { PREC_S, PREC_D, PREC_C, PREC_Z, PREC_H, PREC_COUNT };

/* Sets of precisions. */
enum {
    PRECS_REAL = 1 << PREC_S | 1 << PREC_D,
    PRECS_COMPLEX = 1 << PREC_C | 1 << PREC_Z,
    PRECS_DOUBLE = 1 << PREC_D | 1 << PREC_Z,
    PRECS_STANDARD = PRECS_REAL | PRECS_COMPLEX,
    PRECS_REAL_OR_HALF = PRECS_REAL | 1 << PREC_H,
    PRECS_ALL = PRECS_STANDARD | 1 << PREC_H,
};

struct scalar {
    double re, im;
};

static inline bool precision_in(enum precision p, unsigned set)
{
    return set >> p & 1;
}

static inline bool precision_is_complex(enum precision p)
{
    return precision_in(p, PRECS_COMPLEX);
}

static inline bool precision_is_double(enum precision p)
{
    return precision_in(p, PRECS_DOUBLE);
}

/* The type of scalars and of sums: halves are only ever stored. */
static inline enum precision precision_widened(enum precision p)
{
    return p == PREC_H ? PREC_S : p;
}

/* The type of a scalar's real or imaginary part. */
static inline enum precision precision_real(enum precision p)
{
    return precision_is_double(p) ? PREC_D : PREC_S;
}

/* The distance from 1 to the next larger number, in the type of scalars and of sums. */
static inline double precision_epsilon(enum precision p)
{
    return precision_is_double(p) ? DBL_EPSILON : FLT_EPSILON;
}

/* Bytes per element. */
static inline int64_t precision_size(enum precision p)
{
    if (p == PREC_H)
        return 2;
    return (precision_is_double(p) ? 8 : 4) * (precision_is_complex(p) ? 2 : 1);
}

/* "s", "d", "c", "z" or "h". */
static inline const char *precision_name(enum precision p)
{
    static const char *const names[PREC_COUNT] = { "s", "d", "c", "z", "h" };

    return names[p];
}

static inline bool scalar_is(struct scalar s, double value)
{
    return s.re == value && s.im == 0;
}

/* Element `index` of an array of precision p. */
static inline struct scalar scalar_load(enum precision p, const void *array, int64_t index)
{
    const bool pair = precision_is_complex(p);
    const int64_t at = pair ? 2 * index : index;
    const double *wide = array;
    const float *narrow = array;

    if (p == PREC_H)
        return (struct scalar){ blasd_half_to_float(((const uint16_t *)array)[at]), 0 };
    if (precision_is_double(p))
        return (struct scalar){ wide[at], pair ? wide[at + 1] : 0 };
    return (struct scalar){ narrow[at], pair ? narrow[at + 1] : 0 };
}

static inline void scalar_store(enum precision p, void *array, int64_t index, struct scalar s)
{
    const int parts = precision_is_complex(p) ? 2 : 1;

    for (int i = 0; i < parts; i++) {
        if (precision_is_double(p))
            ((double *)array)[parts * index + i] = i ? s.im : s.re;
        else if (p == PREC_H)
            ((uint16_t *)array)[index] = blasd_half_from_float((float)s.re);
        else
            ((float *)array)[parts * index + i] = (float)(i ? s.im : s.re);
    }
}

#endif
