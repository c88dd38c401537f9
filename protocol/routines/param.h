/* The parameters that routines take, each described once for all the routines that take it. */
#ifndef PROTOCOL_ROUTINES_PARAM_H
#define PROTOCOL_ROUTINES_PARAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The order has no meaning, except that P_END is 0. It closes a list, or stands for "none". */
/* clang-format off */
enum param {
    P_END,
    P_LAYOUT, P_SIDE, P_UPLO, P_TRANS, P_TRANSA, P_TRANSB, P_DIAG, P_MODE,
    P_JOBZ, P_JOBU, P_JOBVT, P_RANGE, P_ITYPE, P_IL, P_IU,
    P_M, P_N, P_K, P_KL, P_KU, P_NRHS,
    P_CHANNELS, P_HEIGHT, P_WIDTH, P_KERNEL_H, P_KERNEL_W, P_KERNEL_COUNT, P_BATCH_COUNT,
    P_PAD_H, P_PAD_W, P_STRIDE_H, P_STRIDE_W, P_DILATION_H, P_DILATION_W,
    P_LDA, P_LDB, P_LDC, P_LDZ, P_LDU, P_LDVT,
    P_INCX, P_INCY, P_INCZ, P_STRIDE_A, P_STRIDE_B, P_STRIDE_C,
    P_ALPHA, P_BETA, P_COS, P_SIN, P_VL, P_VU, P_ABSTOL, P_RCOND, P_ROTATION,
    P_ALPHAS, P_BETAS, P_A_OFFSETS, P_B_OFFSETS, P_C_OFFSETS, P_X_OFFSETS, P_Y_OFFSETS,
    P_A, P_B, P_C, P_X, P_Y, P_Z, P_RESULT, P_IPIV, P_TAU, P_INFO,
    P_W, P_S, P_U, P_VT, P_FOUND, P_ISUPPZ, P_RANK,
    P_COUNT
};
/* clang-format on */

/* Each kind is a bit, so that kinds can be combined into sets. */
enum param_kind {
    /* An int64_t in struct call */
    KIND_CHOICE = 1 << 0, /* one of a few consecutive constants, such as BLASD_UPPER */
    KIND_SIZE = 1 << 1,
    KIND_SPACING = 1 << 2, /* how a convolution's kernel moves over an image */
    KIND_LEADING_DIMENSION = 1 << 3,
    KIND_INCREMENT = 1 << 4,
    KIND_ITEM_STRIDE = 1 << 5, /* elements from one item of a batch to the next */
    KIND_ORDINAL = 1 << 6,     /* the number of an eigenvalue, or of a kind of problem */
    /* A struct scalar */
    KIND_SCALAR = 1 << 7,
    /* rotm's five numbers */
    KIND_ROTATION = 1 << 8,
    /* A struct list, with a value for each item of a batch */
    KIND_SCALAR_LIST = 1 << 9,
    KIND_OFFSET_LIST = 1 << 10,
    /* An array. Its address is kept apart from the call. */
    KIND_OPERAND = 1 << 11,

    KINDS_SHAPE = KIND_CHOICE | KIND_SIZE | KIND_SPACING | KIND_ORDINAL,
    KINDS_STRIDE = KIND_LEADING_DIMENSION | KIND_INCREMENT | KIND_ITEM_STRIDE,
    KINDS_INTEGER = KINDS_SHAPE | KINDS_STRIDE,
    KINDS_LIST = KIND_SCALAR_LIST | KIND_OFFSET_LIST,
};

/* The legal values of an integer, and the words that follow "it must be" in an error. */
struct param_rule {
    int64_t min, max;
    const char *text;
    const char *text_if_above; /* if a value above `max` gets other words */
};

enum { MAX_CHOICES = 4 };

struct param_spec {
    const char *name; /* in blasd.h, in errors and on the wire */
    enum param_kind kind;
    const char *member;     /* of struct call, which holds the argument */
    size_t offset;          /* of that member */
    struct param_rule rule; /* none for leading dimensions and increments: the row decides */

    /* For a choice */
    const char *type;               /* in blasd.h */
    const char *words[MAX_CHOICES]; /* for each value from rule.min, as blasctl spells it */

    bool real; /* a scalar that is real even in complex precisions */
};

extern const struct param_spec param_specs[P_COUNT];

static inline const char *param_name(enum param p)
{
    return param_specs[p].name;
}

/* Whether it is of any of these kinds. */
static inline bool param_is(enum param p, unsigned kinds)
{
    return param_specs[p].kind & kinds;
}

#endif
