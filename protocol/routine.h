/*
 * The routine table. One row describes a routine in all its precisions, and drives the argument
 * checks, the encoding, the transfers, the flop counts and the generated entry points.
 */
#ifndef PROTOCOL_ROUTINE_H
#define PROTOCOL_ROUTINE_H

#include <stddef.h>

#include "protocol/precision.h"

/* Kept one to a line, in the order of their levels. */
enum op {
    OP_SWAP,
    OP_SCAL,
    OP_RSCAL, /* csscal and zdscal */
    OP_COPY,
    OP_AXPY,
    OP_AXPBY,
    OP_ROT,
    OP_ROTM,
    OP_DOT,
    OP_DOTU,
    OP_DOTC,
    OP_SDSDOT,
    OP_DSDOT,
    OP_NRM2,
    OP_ASUM,
    OP_IAMAX,

    OP_GEMV,
    OP_GBMV,
    OP_SYMV,
    OP_SBMV,
    OP_SPMV,
    OP_HEMV,
    OP_HBMV,
    OP_HPMV,
    OP_TRMV,
    OP_TBMV,
    OP_TPMV,
    OP_TRSV,
    OP_TBSV,
    OP_TPSV,
    OP_GER,
    OP_GERU,
    OP_GERC,
    OP_SYR,
    OP_SPR,
    OP_SYR2,
    OP_SPR2,
    OP_HER,
    OP_HPR,
    OP_HER2,
    OP_HPR2,

    OP_GEMM,
    OP_GEMMT,
    OP_SYMM,
    OP_HEMM,
    OP_SYRK,
    OP_HERK,
    OP_SYR2K,
    OP_HER2K,
    OP_TRMM,
    OP_TRSM,
    OP_COUNT
};

enum operand {
    OPERAND_A,
    OPERAND_B,
    OPERAND_C,
    OPERAND_X,
    OPERAND_Y,
    OPERAND_RESULT,
    OPERAND_COUNT
};

enum param {
    P_END,
    /* Choices */
    P_LAYOUT,
    P_SIDE,
    P_UPLO,
    P_TRANS,
    P_TRANSA,
    P_TRANSB,
    P_DIAG,
    /* Sizes */
    P_M,
    P_N,
    P_K,
    P_KL,
    P_KU,
    /* Strides, in the order of enum operand */
    P_LDA,
    P_LDB,
    P_LDC,
    P_INCX,
    P_INCY,
    /* Scalars */
    P_ALPHA,
    P_BETA,
    P_COS,
    P_SIN,
    P_ROTATION,
    /* Operands, in the order of enum operand */
    P_A,
    P_B,
    P_C,
    P_X,
    P_Y,
    P_RESULT,
    P_COUNT
};

enum { MAX_PARAMS = 14 };

enum access {
    ACCESS_NONE = 0,
    ACCESS_READ = 1,
    ACCESS_WRITE = 2,
    ACCESS_UPDATE = ACCESS_READ | ACCESS_WRITE,
};

enum dim {
    DIM_ONE,
    DIM_M,
    DIM_N,
    DIM_K,
    DIM_SIDE,   /* m on the left, n on the right */
    DIM_OP_OUT, /* m, or n if transposed: the length of op(A) x */
    DIM_OP_IN,  /* n, or m if transposed */
};

enum storage { STORAGE_FULL, STORAGE_BAND, STORAGE_PACKED, STORAGE_VECTOR, STORAGE_VALUE };

/* All but GENERAL store the one triangle that `uplo` names. */
enum form { FORM_GENERAL, FORM_SYMMETRIC, FORM_HERMITIAN, FORM_TRIANGULAR };

enum element { ELEMENT_SAME, ELEMENT_REAL, ELEMENT_DOUBLE, ELEMENT_INDEX };

struct operand_spec {
    enum access access;
    enum storage storage;
    enum dim rows, cols; /* of the operand as the routine uses it: after `op`, if it has one */
    enum form form;
    enum param op; /* the argument that transposes it */
    enum element element;
};

enum routine_flag {
    REAL_ALPHA = 1 << 0,     /* even in complex precisions */
    REAL_BETA = 1 << 1,      /* likewise */
    ALPHA_SKIPS = 1 << 2,    /* alpha = 0 leaves the inputs unread */
    FORWARD_ONLY = 1 << 3,   /* incx <= 0 makes the vector empty */
    COUPLED_OUTPUT = 1 << 4, /* an output element depends on other elements' old values */
};

struct routine {
    const char *name;                 /* on the wire; after the precision's letter elsewhere */
    const char *spelling[PREC_COUNT]; /* where that rule does not give the BLAS name */
    const char *summary;
    int level;
    unsigned precisions;
    unsigned flags;
    double flops;                      /* per real element of the iteration space */
    enum param params[MAX_PARAMS + 1]; /* in CBLAS order, closed by P_END */
    struct operand_spec operands[OPERAND_COUNT];
};

extern const struct routine routines[OP_COUNT];
extern const char *const param_names[P_COUNT];

enum { ROUTINE_NAME_SIZE = 16 };

/* The BLAS name, such as "dgemm" or "icamax". */
void routine_name(enum op op, enum precision precision, char name[ROUTINE_NAME_SIZE]);

/* The argument's position in CBLAS order, from 1; 0 if the routine does not take it. */
int routine_position(const struct routine *routine, enum param param);

/* Whether a scalar argument has an imaginary part. */
bool routine_scalar_is_complex(const struct routine *routine, enum precision precision,
                               enum param param);

static inline bool param_is_choice(enum param p)
{
    return p >= P_LAYOUT && p <= P_DIAG;
}

static inline bool param_is_integer(enum param p)
{
    return p >= P_LAYOUT && p < P_ALPHA;
}

static inline bool param_is_operand(enum param p)
{
    return p >= P_A;
}

#endif
