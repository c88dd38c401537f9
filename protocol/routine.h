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
    OP_IAMIN,
    OP_IMAX,
    OP_IMIN,
    OP_SUM,
    OP_HAD,
    OP_AXPY_BATCHED,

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
    OP_OMATCOPY,
    OP_IM2COL,
    OP_COL2IM,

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
    OP_GEMM_BATCHED,
    OP_GEMM_STRIDED_BATCHED,
    OP_CONVGEMM,
    OP_COUNT
};

enum operand {
    OPERAND_A,
    OPERAND_B,
    OPERAND_C,
    OPERAND_X,
    OPERAND_Y,
    OPERAND_Z,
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
    P_MODE,
    /* Sizes */
    P_M,
    P_N,
    P_K,
    P_KL,
    P_KU,
    /* An image's sizes, and how a kernel moves over it. Each _H comes just before its _W. */
    P_CHANNELS,
    P_HEIGHT,
    P_WIDTH,
    P_KERNEL_H,
    P_KERNEL_W,
    P_PAD_H,
    P_PAD_W,
    P_STRIDE_H,
    P_STRIDE_W,
    P_DILATION_H,
    P_DILATION_W,
    P_KERNEL_COUNT,
    P_BATCH_COUNT,
    /* Strides, in the order of enum operand */
    P_LDA,
    P_LDB,
    P_LDC,
    P_INCX,
    P_INCY,
    P_INCZ,
    /* From one item of a batch to the next, likewise */
    P_STRIDE_A,
    P_STRIDE_B,
    P_STRIDE_C,
    /* Scalars */
    P_ALPHA,
    P_BETA,
    P_COS,
    P_SIN,
    P_ROTATION,
    /* Lists, with a value for each item of a batch. Offsets are in the order of enum operand. */
    P_ALPHAS,
    P_BETAS,
    P_A_OFFSETS,
    P_B_OFFSETS,
    P_C_OFFSETS,
    P_X_OFFSETS,
    P_Y_OFFSETS,
    /* Operands, in the order of enum operand */
    P_A,
    P_B,
    P_C,
    P_X,
    P_Y,
    P_Z,
    P_RESULT,
    P_COUNT
};

enum { MAX_PARAMS = 18 };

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
    DIM_CHANNELS,
    DIM_KERNELS,
    DIM_PIXELS,  /* of one channel */
    DIM_PATCHES, /* the positions that a kernel takes in an image */
    DIM_TAPS,    /* the elements of a kernel, in all channels */
};

enum storage {
    STORAGE_FULL,
    STORAGE_BAND,
    STORAGE_PACKED,
    STORAGE_VECTOR,
    STORAGE_VALUE,
    STORAGE_TIGHT, /* column-major with no gaps, and so with no leading dimension */
};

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
    const char *name; /* if not its letter */
    bool common;      /* to all the items of a batch */
};

enum routine_flag {
    REAL_ALPHA = 1 << 0,     /* even in complex precisions */
    REAL_BETA = 1 << 1,      /* likewise */
    ALPHA_SKIPS = 1 << 2,    /* alpha = 0 leaves the inputs unread */
    FORWARD_ONLY = 1 << 3,   /* incx <= 0 makes the vector empty */
    COUPLED_OUTPUT = 1 << 4, /* an output element depends on other elements' old values */
    EXTENSION = 1 << 5,      /* not in the standard, and so not in the drop-in libraries */
    BATCHED = 1 << 6,        /* it does the same for each of batch_count items */
    LISTED = 1 << 7,         /* each item has its own offsets and scalars */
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

enum { ROUTINE_NAME_SIZE = 24 };

/* The BLAS name, such as "dgemm" or "icamax". */
void routine_name(enum op op, enum precision precision, char name[ROUTINE_NAME_SIZE]);

/* Whether the standard BLAS has the routine in this precision. */
bool routine_is_standard(const struct routine *routine, enum precision precision);

/* As in param_names, unless the routine has its own name for an operand. */
const char *routine_param_name(const struct routine *routine, enum param param);

/* The argument's position in CBLAS order, from 1; 0 if the routine does not take it. */
int routine_position(const struct routine *routine, enum param param);

/* Whether a scalar argument, or each in a list of them, has an imaginary part. */
bool routine_scalar_is_complex(const struct routine *routine, enum precision precision,
                               enum param param);

static inline bool routine_finds_index(const struct routine *routine)
{
    return routine->operands[OPERAND_RESULT].element == ELEMENT_INDEX;
}

static inline bool param_is_choice(enum param p)
{
    return p >= P_LAYOUT && p <= P_MODE;
}

static inline bool param_is_integer(enum param p)
{
    return p >= P_LAYOUT && p < P_ALPHA;
}

static inline bool param_is_list(enum param p)
{
    return p >= P_ALPHAS && p < P_A;
}

static inline bool param_is_operand(enum param p)
{
    return p >= P_A;
}

#endif
