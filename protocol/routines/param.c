#include "protocol/routines/param.h"

#include "protocol/routines/call.h"

/* clang-format off */
#define NAMED_FIELD(name_, member_, kind_) \
    .name = (name_), .kind = (kind_), .member = #member_, .offset = offsetof(struct call, member_)
#define FIELD(member, kind) NAMED_FIELD(#member, member, kind)
#define OPERAND(name_) { .name = (name_), .kind = KIND_OPERAND }

#define EITHER(first, second) .rule = { first, second, #first " or " #second }
#define TRANSPOSITION .type = "blasd_transpose", .words = { "n", "t", "c" }, .rule = { \
    BLASD_NO_TRANS, BLASD_CONJ_TRANS, "BLASD_NO_TRANS, BLASD_TRANS or BLASD_CONJ_TRANS" }
#define JOB .type = "blasd_job", .words = { "n", "v", "s", "o" }, .rule = { \
    BLASD_NO_VECTORS, BLASD_OVERWRITE_VECTORS, \
    "BLASD_NO_VECTORS, BLASD_VECTORS, BLASD_THIN_VECTORS or BLASD_OVERWRITE_VECTORS" }
#define ANY_VALUE .rule = { INT64_MIN, INT64_MAX }
#define ANY_SIZE .rule = { 0, MAX_SIZE, "at least 0", "at most 2^40" }
#define IMAGE_SIZE_FROM(least) .rule = { least, MAX_IMAGE_SIZE, "from " #least " to 2^29" }

const struct param_spec param_specs[P_COUNT] = {
    [P_LAYOUT] = { FIELD(layout, KIND_CHOICE), EITHER(BLASD_ROW_MAJOR, BLASD_COL_MAJOR),
                   .type = "blasd_layout", .words = { "row", "col" } },
    [P_SIDE]   = { FIELD(side, KIND_CHOICE), EITHER(BLASD_LEFT, BLASD_RIGHT),
                   .type = "blasd_side", .words = { "left", "right" } },
    [P_UPLO]   = { FIELD(uplo, KIND_CHOICE), EITHER(BLASD_UPPER, BLASD_LOWER),
                   .type = "blasd_uplo", .words = { "upper", "lower" } },
    [P_TRANS]  = { FIELD(trans, KIND_CHOICE), TRANSPOSITION },
    [P_TRANSA] = { FIELD(transa, KIND_CHOICE), TRANSPOSITION },
    [P_TRANSB] = { FIELD(transb, KIND_CHOICE), TRANSPOSITION },
    [P_DIAG]   = { FIELD(diag, KIND_CHOICE), EITHER(BLASD_NON_UNIT, BLASD_UNIT),
                   .type = "blasd_diag", .words = { "nonunit", "unit" } },
    [P_MODE]   = { FIELD(mode, KIND_CHOICE), EITHER(BLASD_CROSS_CORRELATION, BLASD_CONVOLUTION),
                   .type = "blasd_kernel_mode", .words = { "correlation", "convolution" } },
    [P_JOBZ]   = { FIELD(jobz, KIND_CHOICE), JOB },
    [P_JOBU]   = { FIELD(jobu, KIND_CHOICE), JOB },
    [P_JOBVT]  = { FIELD(jobvt, KIND_CHOICE), JOB },
    [P_RANGE]  = { FIELD(range, KIND_CHOICE),
                   .rule = { BLASD_ALL_VALUES, BLASD_BY_INDEX,
                             "BLASD_ALL_VALUES, BLASD_BY_VALUE or BLASD_BY_INDEX" },
                   .type = "blasd_range", .words = { "all", "value", "index" } },

    [P_ITYPE] = { FIELD(itype, KIND_ORDINAL), .rule = { 1, 3, "1, 2 or 3" } },
    [P_IL]    = { FIELD(il, KIND_ORDINAL), ANY_VALUE }, /* the row checks these, if it uses them */
    [P_IU]    = { FIELD(iu, KIND_ORDINAL), ANY_VALUE },

    [P_M]  = { FIELD(m, KIND_SIZE), ANY_SIZE },
    [P_N]  = { FIELD(n, KIND_SIZE), ANY_SIZE },
    [P_K]  = { FIELD(k, KIND_SIZE), ANY_SIZE },
    [P_KL] = { FIELD(kl, KIND_SIZE), ANY_SIZE },
    [P_KU] = { FIELD(ku, KIND_SIZE), ANY_SIZE },
    [P_NRHS] = { FIELD(nrhs, KIND_SIZE), ANY_SIZE },

    [P_CHANNELS]     = { FIELD(channels, KIND_SIZE), IMAGE_SIZE_FROM(1) },
    [P_HEIGHT]       = { FIELD(height, KIND_SIZE), IMAGE_SIZE_FROM(1) },
    [P_WIDTH]        = { FIELD(width, KIND_SIZE), IMAGE_SIZE_FROM(1) },
    [P_KERNEL_H]     = { FIELD(kernel_h, KIND_SIZE), IMAGE_SIZE_FROM(1) },
    [P_KERNEL_W]     = { FIELD(kernel_w, KIND_SIZE), IMAGE_SIZE_FROM(1) },
    [P_KERNEL_COUNT] = { FIELD(kernel_count, KIND_SIZE), IMAGE_SIZE_FROM(0) },
    [P_BATCH_COUNT]  = { FIELD(batch_count, KIND_SIZE),
                         .rule = { 0, MAX_BATCH, "from 0 to 2^31 - 1" } },

    [P_PAD_H]      = { FIELD(pad_h, KIND_SPACING), IMAGE_SIZE_FROM(0) },
    [P_PAD_W]      = { FIELD(pad_w, KIND_SPACING), IMAGE_SIZE_FROM(0) },
    [P_STRIDE_H]   = { FIELD(stride_h, KIND_SPACING), IMAGE_SIZE_FROM(1) },
    [P_STRIDE_W]   = { FIELD(stride_w, KIND_SPACING), IMAGE_SIZE_FROM(1) },
    [P_DILATION_H] = { FIELD(dilation_h, KIND_SPACING), IMAGE_SIZE_FROM(1) },
    [P_DILATION_W] = { FIELD(dilation_w, KIND_SPACING), IMAGE_SIZE_FROM(1) },

    [P_LDA]  = { FIELD(lda, KIND_LEADING_DIMENSION) },
    [P_LDB]  = { FIELD(ldb, KIND_LEADING_DIMENSION) },
    [P_LDC]  = { FIELD(ldc, KIND_LEADING_DIMENSION) },
    [P_LDZ]  = { FIELD(ldz, KIND_LEADING_DIMENSION) },
    [P_LDU]  = { FIELD(ldu, KIND_LEADING_DIMENSION) },
    [P_LDVT] = { FIELD(ldvt, KIND_LEADING_DIMENSION) },
    [P_INCX] = { FIELD(incx, KIND_INCREMENT) },
    [P_INCY] = { FIELD(incy, KIND_INCREMENT) },
    [P_INCZ] = { FIELD(incz, KIND_INCREMENT) },
    [P_STRIDE_A] = { FIELD(stride_a, KIND_ITEM_STRIDE), ANY_SIZE },
    [P_STRIDE_B] = { FIELD(stride_b, KIND_ITEM_STRIDE), ANY_SIZE },
    [P_STRIDE_C] = { FIELD(stride_c, KIND_ITEM_STRIDE), ANY_SIZE },

    [P_ALPHA]    = { FIELD(alpha, KIND_SCALAR) },
    [P_BETA]     = { FIELD(beta, KIND_SCALAR) },
    [P_COS]      = { NAMED_FIELD("cosine", cos, KIND_SCALAR), .real = true },
    [P_SIN]      = { NAMED_FIELD("sine", sin, KIND_SCALAR), .real = true },
    [P_VL]       = { FIELD(vl, KIND_SCALAR), .real = true },
    [P_VU]       = { FIELD(vu, KIND_SCALAR), .real = true },
    [P_ABSTOL]   = { FIELD(abstol, KIND_SCALAR), .real = true },
    [P_RCOND]    = { FIELD(rcond, KIND_SCALAR), .real = true },
    [P_ROTATION] = { NAMED_FIELD("param", rotation, KIND_ROTATION) },

    [P_ALPHAS]    = { FIELD(alphas, KIND_SCALAR_LIST) },
    [P_BETAS]     = { FIELD(betas, KIND_SCALAR_LIST) },
    [P_A_OFFSETS] = { FIELD(a_offsets, KIND_OFFSET_LIST) },
    [P_B_OFFSETS] = { FIELD(b_offsets, KIND_OFFSET_LIST) },
    [P_C_OFFSETS] = { FIELD(c_offsets, KIND_OFFSET_LIST) },
    [P_X_OFFSETS] = { FIELD(x_offsets, KIND_OFFSET_LIST) },
    [P_Y_OFFSETS] = { FIELD(y_offsets, KIND_OFFSET_LIST) },

    [P_A] = OPERAND("a"),
    [P_B] = OPERAND("b"),
    [P_C] = OPERAND("c"),
    [P_X] = OPERAND("x"),
    [P_Y] = OPERAND("y"),
    [P_Z] = OPERAND("z"),
    [P_RESULT] = OPERAND("result"),
    [P_IPIV] = OPERAND("ipiv"),
    [P_TAU] = OPERAND("tau"),
    [P_INFO] = OPERAND("info"),
    [P_W] = OPERAND("w"),
    [P_S] = OPERAND("s"),
    [P_U] = OPERAND("u"),
    [P_VT] = OPERAND("vt"),
    [P_FOUND] = OPERAND("found"),
    [P_ISUPPZ] = OPERAND("isuppz"),
    [P_RANK] = OPERAND("rank"),
};
/* clang-format on */
