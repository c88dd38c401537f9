/* One call of a spectral routine, as a Fortran program makes it. Nothing here uses the table. */
#ifndef TESTS_DROPIN_LAPACK_SPECTRAL_CALL_H
#define TESTS_DROPIN_LAPACK_SPECTRAL_CALL_H

#include <complex.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifndef INT
#define INT int32_t
#endif

enum routine { SYEVD, SYEV, SYEVR, SYGVD, SYGV, GESDD, GESVD, GELSD };

struct problem {
    enum routine routine;
    const char *flags; /* LAPACK's letters, in order; for sygv(d), after the digit of itype */
    char precision;
    INT m, n;
};

/* It has a few spare rows, and begins with every bit set. */
struct matrix {
    char *bytes;
    INT rows, cols, ld;
    size_t element;
    bool is_complex;
};

struct result {
    struct matrix a, b, values, u, vt, supports; /* u is also syevr's z */
    INT info, count;                             /* found, or rank */
    double wanted[3], left[3];                   /* in work, rwork and iwork: by a query; after */
};

extern char **variations;

/* Whether that word is among the variations. */
bool varies(const char *word);

void problem_name(const struct problem *p, char name[8]);

struct result solve(const struct problem *p);
void result_free(struct result *r);

bool is_untouched(const struct matrix *x, INT row, INT col);
double complex get(const struct matrix *x, INT row, INT col);
void set(const struct matrix *x, INT row, INT col, double complex value);

#endif
