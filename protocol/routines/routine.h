/*
 * The routine table. One row describes a routine in all its precisions, and drives the argument
 * checks, the encoding, the transfers, the costs and the generated entry points. The rows are in
 * table.c.
 */
#ifndef PROTOCOL_ROUTINES_ROUTINE_H
#define PROTOCOL_ROUTINES_ROUTINE_H

#include "protocol/routines/param.h"
#include "protocol/routines/precision.h"
#include "protocol/util/error.h"

struct call;

/* The rows. Blank lines part the vector, matrix-vector, matrix-matrix and LAPACK routines. */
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

    OP_GETRF,
    OP_GETRS,
    OP_GESV,
    OP_GETRI,
    OP_POTRF,
    OP_POTRS,
    OP_POSV,
    OP_POTRI,
    OP_TRTRS,
    OP_TRTRI,
    OP_GEQRF,
    OP_ORGQR, /* and ungqr */
    OP_ORMQR, /* and unmqr */
    OP_GELS,
    OP_SYEVD, /* and heevd; likewise the next four */
    OP_SYEV,
    OP_SYEVR,
    OP_SYGVD,
    OP_SYGV,
    OP_GESDD,
    OP_GESVD,
    OP_GELSD,
    OP_COUNT
};

enum { MAX_PARAMS = 18, MAX_OPERANDS = 8, MAX_LOOPS = 3 };

/* An operand is known by its index in its routine's list. This stands for one that is not there. */
enum { NO_OPERAND = -1 };

enum access {
    ACCESS_NONE = 0,
    ACCESS_READ = 1,
    ACCESS_WRITE = 2,
    ACCESS_UPDATE = ACCESS_READ | ACCESS_WRITE,
};

/* A dimension: a count that follows from a call's arguments. */
enum dim {
    DIM_ONE,
    DIM_M,
    DIM_N,
    DIM_K,
    DIM_NRHS,
    DIM_MIN_MN,
    DIM_MAX_MN,
    DIM_SIDE,   /* the order of a matrix that multiplies from the left or the right */
    DIM_OP_OUT, /* the rows of op(A), where A is m by n */
    DIM_OP_IN,  /* its columns */
    DIM_CHANNELS,
    DIM_KERNELS,
    DIM_PIXELS,  /* of one channel */
    DIM_PATCHES, /* the positions that a kernel takes in an image */
    DIM_TAPS,    /* the elements of a kernel, in all channels */
    DIM_COUNT
};

/* The value of `size`; but that of `otherwise` if there is a `choice` and it is not `value`. */
struct dim_spec {
    enum param size;
    enum param choice;
    int value;
    enum param otherwise;
    int64_t (*compute)(const struct call *call); /* if not NULL, this gives it instead */
};

enum storage {
    STORAGE_FULL,
    STORAGE_BAND,
    STORAGE_PACKED,
    STORAGE_VECTOR,
    STORAGE_TIGHT, /* column-major with no gaps, and so with no leading dimension */
};

/* All but GENERAL store the one triangle that `uplo` names. */
enum form { FORM_GENERAL, FORM_SYMMETRIC, FORM_HERMITIAN, FORM_TRIANGULAR };

enum element {
    ELEMENT_VALUE, /* in the call's precision */
    ELEMENT_SUM,   /* likewise, but a float if that is half precision */
    ELEMENT_REAL,  /* the type of a sum's real part */
    ELEMENT_DOUBLE,
    ELEMENT_INDEX32,
    ELEMENT_INDEX64,
};

/* What a call makes of an operand. Rows and columns are counted after any transposition. */
struct operand_shape {
    enum access access;
    enum form form;
    int64_t rows, cols;
};

struct operand_spec {
    enum param param;
    enum element element;
    enum storage storage;
    enum param stride; /* its leading dimension or increment; a vector with none is contiguous */
    enum param trans;  /* the choice that transposes it, if any */
    enum param factor; /* a scalar that, if it is 0, leaves the operand unread */

    /* As in struct operand_shape. */
    enum access access;
    enum form form;
    enum dim rows, cols;

    /* In a batch. With neither a stride nor offsets, the items lie side by side. */
    enum param item_stride, offsets;
    bool common; /* all the items use one matrix */

    bool always_written; /* even after a quick return, as a dot product's result is */
    const char *name;    /* if not its parameter's */

    /*
     * If not NULL, changes the shape that the members above give, for instance by a job flag. It
     * may lessen the access, but not add to it. It runs while the leading dimension is checked, so
     * it may use only the arguments that come before that.
     */
    void (*adjust)(const struct call *call, struct operand_shape *shape);
};

enum routine_flag {
    EXTENSION = 1 << 0, /* not in the standard, and so not in the drop-in libraries */

    /* Of its arguments */
    REAL_ALPHA = 1 << 1,        /* even in complex precisions */
    REAL_BETA = 1 << 2,         /* likewise */
    UNCHECKED_VECTORS = 1 << 3, /* an increment may be 0, and a negative n counts as 0 */
    FORWARD_ONLY = 1 << 4,      /* an increment of 0 or less makes a vector empty */
    BATCHED = 1 << 5,           /* it does the same for each of batch_count items */
    LISTED = 1 << 6,            /* each item has its own offsets and scalars */

    /* Of its arithmetic */
    COUPLED_OUTPUT = 1 << 7, /* an output element depends on other elements' old values */
    MAY_ALIAS = 1 << 8,      /* it goes element by element, so one vector may be given twice */
    SKIPS_ZEROS = 1 << 9,    /* it may skip a product with 0, and so hide an Inf or a NaN */

    /*
     * How a client may divide a call. These are for routines with one output. "Columns" are the
     * stored ones: rows, in row-major layout.
     */
    REDO_BY_COLUMNS = 1 << 10, /* it can be repeated when some columns already hold the result */
    COLUMN_PANELS = 1 << 11,   /* a block of the output's columns is a call with a smaller size */
    SPLITS_ANY_LOOP = 1 << 12, /* it can be cut along m, n or k, where beta = 1 adds the parts */

    LAPACK = 1 << 13, /* it is LAPACK's, and not the BLAS's */
};

/* What a Fortran routine takes between `lwork` and `info`, in this order. */
enum extra_workspace {
    TAKES_RWORK = 1 << 0,  /* only in complex precisions */
    TAKES_LRWORK = 1 << 1, /* likewise */
    TAKES_IWORK = 1 << 2,
    TAKES_LIWORK = 1 << 3,
};

struct routine {
    const char *name;                 /* on the wire; after the precision's letter elsewhere */
    const char *spelling[PREC_COUNT]; /* where that rule does not give the BLAS name */
    const char *summary;
    unsigned precisions;
    unsigned flags;

    enum param params[MAX_PARAMS + 1];          /* in CBLAS or LAPACKE order, closed by P_END */
    struct operand_spec operands[MAX_OPERANDS]; /* in the same order */

    /* If not 0, the only transposition that it takes in complex precisions. */
    int complex_trans;

    /* Whether LAPACK's Fortran routine takes `work` and `lwork`, which are not among `params`. */
    bool takes_workspace;
    unsigned extra_workspace;

    /* If not NULL, a further check, once each argument has passed its own. */
    blasd_status (*check)(const struct call *call, struct error *err);

    /* If not NULL, whether the reference implementation would return before doing any work. */
    bool (*quick_return)(const struct call *call);

    /* The lengths of the nested loops in its definition. Their product is a call's size. */
    enum dim loops[MAX_LOOPS];

    /* A call, or each item of a batch, does `flops` real operations for each of its terms. */
    double flops;
    double (*terms)(const struct call *call);

    /* If not DIM_ONE, the number of steps that must follow one another, as in a substitution. */
    enum dim steps;
    double step_length; /* if not 0, each step takes as long as this many rows of a substitution */

    /* If not NULL, how many elements it reads in matrix-vector products, which memory limits. */
    double (*reads)(const struct call *call);
};

extern const struct routine routines[OP_COUNT];
extern const struct dim_spec dim_specs[DIM_COUNT];

enum { ROUTINE_NAME_SIZE = 24 };

/* The BLAS name, such as "dgemm" or "icamax". */
void routine_name(enum op op, enum precision precision, char name[ROUTINE_NAME_SIZE]);

/* Whether the standard BLAS has the routine in this precision. */
bool routine_is_standard(const struct routine *routine, enum precision precision);

/* As param_name, unless the routine has its own name for an operand. */
const char *routine_param_name(const struct routine *routine, enum param param);

/* The argument's position in CBLAS order, from 1; 0 if the routine does not take it. */
int routine_position(const struct routine *routine, enum param param);

/* The operand that a parameter is, or whose stride or offsets it gives; else NO_OPERAND. */
int routine_operand(const struct routine *routine, enum param param);

/* NO_OPERAND if it has several outputs. */
int routine_sole_output(const struct routine *routine);

/* What it returns as a function's value in the standard interfaces, or NULL. */
const struct operand_spec *routine_result(const struct routine *routine);

/* Whether that value is an index. */
bool routine_finds_index(const struct routine *routine);

/* Whether a scalar argument, or each in a list of them, has an imaginary part. */
bool routine_scalar_is_complex(const struct routine *routine, enum precision precision,
                               enum param param);

/* Whether any of its operands is stored this way. */
bool routine_has_storage(const struct routine *routine, enum storage storage);

int routine_loop_count(const struct routine *routine);

static inline int routine_operand_count(const struct routine *routine)
{
    int count = 0;

    while (count < MAX_OPERANDS && routine->operands[count].param)
        count++;
    return count;
}

/* Whether its arithmetic grows faster than its data. If not, memory limits its speed. */
static inline bool routine_is_compute_bound(const struct routine *routine)
{
    return routine_loop_count(routine) == MAX_LOOPS;
}

/* Whether it is a single pass over vectors. */
static inline bool routine_is_one_loop(const struct routine *routine)
{
    return routine_loop_count(routine) == 1;
}

static inline bool is_lapack(enum op op)
{
    return routines[op].flags & LAPACK;
}

static inline bool is_eigenproblem(enum op op)
{
    return op >= OP_SYEVD && op <= OP_SYGV;
}

static inline bool is_svd(enum op op)
{
    return op == OP_GESDD || op == OP_GESVD;
}

/* Whether it finds eigenvalues or singular values. */
static inline bool is_spectral(enum op op)
{
    return is_eigenproblem(op) || is_svd(op) || op == OP_GELSD;
}

static inline unsigned routine_extra_workspace(const struct routine *routine,
                                               enum precision precision)
{
    return routine->extra_workspace &
           (precision_is_complex(precision) ? ~0U : TAKES_IWORK | TAKES_LIWORK);
}

static inline bool element_is_index(enum element element)
{
    return element == ELEMENT_INDEX32 || element == ELEMENT_INDEX64;
}

/* The type of such elements in a call of this precision. For an index, a type of the same size. */
static inline enum precision element_precision(enum element element, enum precision precision)
{
    switch (element) {
    case ELEMENT_VALUE:
        return precision;
    case ELEMENT_SUM:
        return precision_widened(precision);
    case ELEMENT_REAL:
        return precision_real(precision);
    case ELEMENT_INDEX32:
        return PREC_S;
    case ELEMENT_DOUBLE:
    case ELEMENT_INDEX64:
        break;
    }
    return PREC_D;
}

#endif
