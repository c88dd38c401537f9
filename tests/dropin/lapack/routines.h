/* The LAPACK routines that these tests call. INT is the type of their integers. */
#ifndef TESTS_DROPIN_LAPACK_ROUTINES_H
#define TESTS_DROPIN_LAPACK_ROUTINES_H

#include <stddef.h>
#include <stdint.h>

#ifndef INT
#define INT int32_t
#endif

#define FLAG const char *
#define SIZE const INT *
#define MATRIX double *, SIZE
#define WORK double *, SIZE

void dgetrf_(SIZE, SIZE, MATRIX, INT *, INT *);
void dgetrs_(FLAG, SIZE, SIZE, MATRIX, INT *, MATRIX, INT *, size_t);
void dgesv_(SIZE, SIZE, MATRIX, INT *, MATRIX, INT *);
void dgetri_(SIZE, MATRIX, INT *, WORK, INT *);
void dpotrf_(FLAG, SIZE, MATRIX, INT *, size_t);
void dpotrs_(FLAG, SIZE, SIZE, MATRIX, MATRIX, INT *, size_t);
void dposv_(FLAG, SIZE, SIZE, MATRIX, MATRIX, INT *, size_t);
void dpotri_(FLAG, SIZE, MATRIX, INT *, size_t);
void dtrtrs_(FLAG, FLAG, FLAG, SIZE, SIZE, MATRIX, MATRIX, INT *, size_t, size_t, size_t);
void dtrtri_(FLAG, FLAG, SIZE, MATRIX, INT *, size_t, size_t);
void dgeqrf_(SIZE, SIZE, MATRIX, double *, WORK, INT *);
void dorgqr_(SIZE, SIZE, SIZE, MATRIX, double *, WORK, INT *);
void dormqr_(FLAG, FLAG, SIZE, SIZE, SIZE, MATRIX, double *, MATRIX, WORK, INT *, size_t, size_t);
void dgels_(FLAG, SIZE, SIZE, SIZE, MATRIX, MATRIX, WORK, INT *, size_t);
void dgeqp3_(SIZE, SIZE, MATRIX, INT *, double *, WORK, INT *);

#endif
