#include "protocol/routine.h"

#include <stdio.h>

/* clang-format off */
const char *const param_names[P_COUNT] = {
    [P_LAYOUT] = "layout", [P_SIDE] = "side", [P_UPLO] = "uplo", [P_DIAG] = "diag",
    [P_TRANS] = "trans", [P_TRANSA] = "transa", [P_TRANSB] = "transb",
    [P_M] = "m", [P_N] = "n", [P_K] = "k", [P_KL] = "kl", [P_KU] = "ku",
    [P_LDA] = "lda", [P_LDB] = "ldb", [P_LDC] = "ldc", [P_INCX] = "incx", [P_INCY] = "incy",
    [P_ALPHA] = "alpha", [P_BETA] = "beta", [P_COS] = "cosine", [P_SIN] = "sine",
    [P_ROTATION] = "param",
    [P_A] = "a", [P_B] = "b", [P_C] = "c", [P_X] = "x", [P_Y] = "y", [P_RESULT] = "result",
    [P_Z] = "z", [P_INCZ] = "incz",
    [P_MODE] = "mode", [P_CHANNELS] = "channels", [P_HEIGHT] = "height", [P_WIDTH] = "width",
    [P_KERNEL_H] = "kernel_h", [P_KERNEL_W] = "kernel_w", [P_PAD_H] = "pad_h", [P_PAD_W] = "pad_w",
    [P_STRIDE_H] = "stride_h", [P_STRIDE_W] = "stride_w",
    [P_DILATION_H] = "dilation_h", [P_DILATION_W] = "dilation_w",
    [P_KERNEL_COUNT] = "kernel_count", [P_BATCH_COUNT] = "batch_count",
    [P_STRIDE_A] = "stride_a", [P_STRIDE_B] = "stride_b", [P_STRIDE_C] = "stride_c",
    [P_ALPHAS] = "alphas", [P_BETAS] = "betas",
    [P_A_OFFSETS] = "a_offsets", [P_B_OFFSETS] = "b_offsets", [P_C_OFFSETS] = "c_offsets",
    [P_X_OFFSETS] = "x_offsets", [P_Y_OFFSETS] = "y_offsets",
};

/* An operand with its stride. */
#define ARG_A P_A, P_LDA
#define ARG_B P_B, P_LDB
#define ARG_C P_C, P_LDC
#define ARG_X P_X, P_INCX
#define ARG_Y P_Y, P_INCY

#define GEOMETRY P_MODE, P_CHANNELS, P_HEIGHT, P_WIDTH, P_KERNEL_H, P_KERNEL_W, P_PAD_H, P_PAD_W, \
                 P_STRIDE_H, P_STRIDE_W, P_DILATION_H, P_DILATION_W

#define VECTOR(name, access_, length) [OPERAND_##name] = { \
    .access = ACCESS_##access_, .storage = STORAGE_VECTOR, .rows = DIM_##length }
#define MATRIX(name, access_, form_, storage_, rows_, cols_, op_) [OPERAND_##name] = { \
    .access = ACCESS_##access_, .form = FORM_##form_, .storage = STORAGE_##storage_, \
    .rows = DIM_##rows_, .cols = DIM_##cols_, .op = (op_) }
#define RESULT(type) [OPERAND_RESULT] = { \
    .access = ACCESS_WRITE, .storage = STORAGE_VALUE, .element = ELEMENT_##type }
#define TIGHT(letter, name_, access_, rows_, cols_, common_) [OPERAND_##letter] = { \
    .name = (name_), .access = ACCESS_##access_, .storage = STORAGE_TIGHT, \
    .rows = DIM_##rows_, .cols = DIM_##cols_, .common = (common_) }
#define AS_IS P_END
#define GEMM_OPERANDS { MATRIX(A, READ, GENERAL, FULL, M, K, P_TRANSA), \
                        MATRIX(B, READ, GENERAL, FULL, K, N, P_TRANSB), \
                        MATRIX(C, UPDATE, GENERAL, FULL, M, N, AS_IS) }

/* Rows that differ only in how A is stored. The last arguments are the routine's parameters. */
#define GENERAL_MATVEC(name_, storage, ...) { \
    .name = (name_), .summary = "y = alpha op(A) x + beta y", .level = 2, \
    .precisions = PRECS_ALL, .flags = ALPHA_SKIPS, .flops = 2, .params = { __VA_ARGS__ }, \
    .operands = { MATRIX(A, READ, GENERAL, storage, OP_OUT, OP_IN, P_TRANS), \
                  VECTOR(X, READ, OP_IN), VECTOR(Y, UPDATE, OP_OUT) } }
#define MIRRORED_MATVEC(name_, precisions_, form, storage, ...) { \
    .name = (name_), .summary = "y = alpha A x + beta y", .level = 2, \
    .precisions = (precisions_), .flags = ALPHA_SKIPS, .flops = 4, \
    .params = { P_LAYOUT, P_UPLO, P_N, __VA_ARGS__, ARG_X, P_BETA, ARG_Y }, \
    .operands = { MATRIX(A, READ, form, storage, N, N, AS_IS), \
                  VECTOR(X, READ, N), VECTOR(Y, UPDATE, N) } }
#define TRIANGULAR_VECTOR(name_, summary_, precisions_, storage, ...) { \
    .name = (name_), .summary = (summary_), .level = 2, \
    .precisions = (precisions_), .flags = COUPLED_OUTPUT, .flops = 2, \
    .params = { P_LAYOUT, P_UPLO, P_TRANS, P_DIAG, P_N, __VA_ARGS__, ARG_X }, \
    .operands = { MATRIX(A, READ, TRIANGULAR, storage, N, N, P_TRANS), VECTOR(X, UPDATE, N) } }
#define GENERAL_RANK_1(name_, summary_, precisions_) { \
    .name = (name_), .summary = (summary_), .level = 2, \
    .precisions = (precisions_), .flags = ALPHA_SKIPS, .flops = 2, \
    .params = { P_LAYOUT, P_M, P_N, P_ALPHA, ARG_X, ARG_Y, ARG_A }, \
    .operands = { VECTOR(X, READ, M), VECTOR(Y, READ, N), \
                  MATRIX(A, UPDATE, GENERAL, FULL, M, N, AS_IS) } }
#define MIRRORED_RANK_1(name_, precisions_, form, storage, ...) { \
    .name = (name_), .summary = "A += alpha x x'", .level = 2, \
    .precisions = (precisions_), .flags = ALPHA_SKIPS | REAL_ALPHA, .flops = 2, \
    .params = { P_LAYOUT, P_UPLO, P_N, P_ALPHA, ARG_X, __VA_ARGS__ }, \
    .operands = { VECTOR(X, READ, N), MATRIX(A, UPDATE, form, storage, N, N, AS_IS) } }
#define MIRRORED_RANK_2(name_, precisions_, form, storage, ...) { \
    .name = (name_), .summary = "A += alpha x y' + (alpha x y')'", .level = 2, \
    .precisions = (precisions_), .flags = ALPHA_SKIPS, .flops = 4, \
    .params = { P_LAYOUT, P_UPLO, P_N, P_ALPHA, ARG_X, ARG_Y, __VA_ARGS__ }, \
    .operands = { VECTOR(X, READ, N), VECTOR(Y, READ, N), \
                  MATRIX(A, UPDATE, form, storage, N, N, AS_IS) } }
#define DOT(name_, summary_, precisions_) { \
    .name = (name_), .summary = (summary_), .level = 1, .precisions = (precisions_), .flops = 2, \
    .params = { P_N, ARG_X, ARG_Y, P_RESULT }, \
    .operands = { VECTOR(X, READ, N), VECTOR(Y, READ, N), RESULT(SAME) } }
#define SEARCH(stem, flags_, summary_) { \
    .name = "i" stem, .spelling = { "is" stem, "id" stem, "ic" stem, "iz" stem, "ih" stem }, \
    .summary = (summary_), .level = 1, .precisions = PRECS_ALL, .flags = FORWARD_ONLY | (flags_), \
    .flops = 1, .params = { P_N, ARG_X, P_RESULT }, \
    .operands = { VECTOR(X, READ, N), RESULT(INDEX) } }
#define MIRRORED_PRODUCT(name_, precisions_, form) { \
    .name = (name_), .summary = "C = alpha A B + beta C, or alpha B A + beta C on the right", \
    .level = 3, .precisions = (precisions_), .flags = ALPHA_SKIPS, .flops = 2, \
    .params = { P_LAYOUT, P_SIDE, P_UPLO, P_M, P_N, P_ALPHA, ARG_A, ARG_B, P_BETA, ARG_C }, \
    .operands = { MATRIX(A, READ, form, FULL, SIDE, SIDE, AS_IS), \
                  MATRIX(B, READ, GENERAL, FULL, M, N, AS_IS), \
                  MATRIX(C, UPDATE, GENERAL, FULL, M, N, AS_IS) } }
#define RANK_K(name_, precisions_, flags_, form) { \
    .name = (name_), .summary = "C = alpha op(A) op(A)' + beta C", .level = 3, \
    .precisions = (precisions_), .flags = ALPHA_SKIPS | (flags_), .flops = 1, \
    .params = { P_LAYOUT, P_UPLO, P_TRANS, P_N, P_K, P_ALPHA, ARG_A, P_BETA, ARG_C }, \
    .operands = { MATRIX(A, READ, GENERAL, FULL, N, K, P_TRANS), \
                  MATRIX(C, UPDATE, form, FULL, N, N, AS_IS) } }
#define RANK_2K(name_, precisions_, flags_, form) { \
    .name = (name_), .summary = "C = P + P' + beta C, where P = alpha op(A) op(B)'", .level = 3, \
    .precisions = (precisions_), .flags = ALPHA_SKIPS | (flags_), .flops = 2, \
    .params = { P_LAYOUT, P_UPLO, P_TRANS, P_N, P_K, P_ALPHA, ARG_A, ARG_B, P_BETA, ARG_C }, \
    .operands = { MATRIX(A, READ, GENERAL, FULL, N, K, P_TRANS), \
                  MATRIX(B, READ, GENERAL, FULL, N, K, P_TRANS), \
                  MATRIX(C, UPDATE, form, FULL, N, N, AS_IS) } }
#define TRIANGULAR_MATRIX(name_, precisions_, summary_) { \
    .name = (name_), .summary = (summary_), .level = 3, \
    .precisions = (precisions_), .flags = ALPHA_SKIPS | COUPLED_OUTPUT, .flops = 1, \
    .params = { P_LAYOUT, P_SIDE, P_UPLO, P_TRANSA, P_DIAG, P_M, P_N, P_ALPHA, ARG_A, ARG_B }, \
    .operands = { MATRIX(A, READ, TRIANGULAR, FULL, SIDE, SIDE, P_TRANSA), \
                  MATRIX(B, UPDATE, GENERAL, FULL, M, N, AS_IS) } }

const struct routine routines[OP_COUNT] = {
    [OP_SWAP] = {
        .name = "swap", .summary = "Exchanges x and y",
        .level = 1, .precisions = PRECS_ALL, .flags = COUPLED_OUTPUT,
        .params = { P_N, ARG_X, ARG_Y },
        .operands = { VECTOR(X, UPDATE, N), VECTOR(Y, UPDATE, N) },
    },
    [OP_SCAL] = {
        .name = "scal", .summary = "x = alpha x",
        .level = 1, .precisions = PRECS_ALL, .flags = FORWARD_ONLY, .flops = 1,
        .params = { P_N, P_ALPHA, ARG_X },
        .operands = { VECTOR(X, UPDATE, N) },
    },
    [OP_RSCAL] = {
        .name = "rscal", .spelling = { [PREC_C] = "csscal", [PREC_Z] = "zdscal" },
        .summary = "x = alpha x, for a real alpha",
        .level = 1, .precisions = PRECS_COMPLEX, .flags = FORWARD_ONLY | REAL_ALPHA, .flops = 0.5,
        .params = { P_N, P_ALPHA, ARG_X },
        .operands = { VECTOR(X, UPDATE, N) },
    },
    [OP_COPY] = {
        .name = "copy", .summary = "y = x",
        .level = 1, .precisions = PRECS_ALL,
        .params = { P_N, ARG_X, ARG_Y },
        .operands = { VECTOR(X, READ, N), VECTOR(Y, WRITE, N) },
    },
    [OP_AXPY] = {
        .name = "axpy", .summary = "y += alpha x",
        .level = 1, .precisions = PRECS_ALL, .flags = ALPHA_SKIPS, .flops = 2,
        .params = { P_N, P_ALPHA, ARG_X, ARG_Y },
        .operands = { VECTOR(X, READ, N), VECTOR(Y, UPDATE, N) },
    },
    [OP_AXPBY] = {
        .name = "axpby", .summary = "y = alpha x + beta y",
        .level = 1, .precisions = PRECS_ALL, .flags = ALPHA_SKIPS, .flops = 3,
        .params = { P_N, P_ALPHA, ARG_X, P_BETA, ARG_Y },
        .operands = { VECTOR(X, READ, N), VECTOR(Y, UPDATE, N) },
    },
    [OP_ROT] = {
        .name = "rot", .spelling = { [PREC_C] = "csrot", [PREC_Z] = "zdrot" },
        .summary = "Applies a plane rotation to x and y",
        .level = 1, .precisions = PRECS_STANDARD, .flags = COUPLED_OUTPUT, .flops = 6,
        .params = { P_N, ARG_X, ARG_Y, P_COS, P_SIN },
        .operands = { VECTOR(X, UPDATE, N), VECTOR(Y, UPDATE, N) },
    },
    [OP_ROTM] = {
        .name = "rotm", .summary = "Applies the modified rotation in param[5] to x and y",
        .level = 1, .precisions = PRECS_REAL, .flags = COUPLED_OUTPUT, .flops = 6,
        .params = { P_N, ARG_X, ARG_Y, P_ROTATION },
        .operands = { VECTOR(X, UPDATE, N), VECTOR(Y, UPDATE, N) },
    },
    [OP_DOT] = DOT("dot", "The sum of x[i] y[i]", PRECS_REAL_OR_HALF),
    [OP_DOTU] = DOT("dotu", "The sum of x[i] y[i]", PRECS_COMPLEX),
    [OP_DOTC] = DOT("dotc", "The sum of conj(x[i]) y[i]", PRECS_COMPLEX),
    [OP_SDSDOT] = {
        .name = "sdsdot", .spelling = { [PREC_S] = "sdsdot" },
        .summary = "alpha plus the sum of x[i] y[i], formed in double precision",
        .level = 1, .precisions = 1 << PREC_S, .flops = 2,
        .params = { P_N, P_ALPHA, ARG_X, ARG_Y, P_RESULT },
        .operands = { VECTOR(X, READ, N), VECTOR(Y, READ, N), RESULT(SAME) },
    },
    [OP_DSDOT] = {
        .name = "dsdot", .spelling = { [PREC_S] = "dsdot" },
        .summary = "The sum of x[i] y[i], in double precision",
        .level = 1, .precisions = 1 << PREC_S, .flops = 2,
        .params = { P_N, ARG_X, ARG_Y, P_RESULT },
        .operands = { VECTOR(X, READ, N), VECTOR(Y, READ, N), RESULT(DOUBLE) },
    },
    [OP_NRM2] = {
        .name = "nrm2", .spelling = { [PREC_C] = "scnrm2", [PREC_Z] = "dznrm2" },
        .summary = "The Euclidean norm of x",
        .level = 1, .precisions = PRECS_ALL, .flops = 2,
        .params = { P_N, ARG_X, P_RESULT },
        .operands = { VECTOR(X, READ, N), RESULT(REAL) },
    },
    [OP_ASUM] = {
        .name = "asum", .spelling = { [PREC_C] = "scasum", [PREC_Z] = "dzasum" },
        .summary = "The sum of |re x[i]| + |im x[i]|",
        .level = 1, .precisions = PRECS_ALL, .flags = FORWARD_ONLY, .flops = 1,
        .params = { P_N, ARG_X, P_RESULT },
        .operands = { VECTOR(X, READ, N), RESULT(REAL) },
    },
    [OP_IAMAX] = SEARCH("amax", 0,
        "The first i, from 0, with the largest |re x[i]| + |im x[i]|; -1 if x is empty"),
    [OP_IAMIN] = SEARCH("amin", EXTENSION, "Likewise with the least |re x[i]| + |im x[i]|"),
    [OP_IMAX] = SEARCH("max", EXTENSION, "Likewise with the largest re x[i]"),
    [OP_IMIN] = SEARCH("min", EXTENSION, "Likewise with the least re x[i]"),
    [OP_SUM] = {
        .name = "sum", .summary = "The sum of x[i]",
        .level = 1, .precisions = PRECS_ALL, .flags = EXTENSION | FORWARD_ONLY, .flops = 1,
        .params = { P_N, ARG_X, P_RESULT },
        .operands = { VECTOR(X, READ, N), RESULT(SAME) },
    },
    [OP_HAD] = {
        .name = "had", .summary = "z[i] = alpha x[i] y[i] + beta z[i]",
        .level = 1, .precisions = PRECS_ALL, .flags = EXTENSION | ALPHA_SKIPS, .flops = 4,
        .params = { P_N, P_ALPHA, ARG_X, ARG_Y, P_BETA, P_Z, P_INCZ },
        .operands = { VECTOR(X, READ, N), VECTOR(Y, READ, N), VECTOR(Z, UPDATE, N) },
    },
    [OP_AXPY_BATCHED] = {
        .name = "axpy_batched",
        .summary = "For each i, axpy with alphas[i], x + x_offsets[i] and y + y_offsets[i]",
        .level = 1, .precisions = PRECS_ALL, .flags = EXTENSION | BATCHED | LISTED, .flops = 2,
        .params = { P_N, P_ALPHAS, P_X, P_X_OFFSETS, P_INCX, P_Y, P_Y_OFFSETS, P_INCY,
                    P_BATCH_COUNT },
        .operands = { VECTOR(X, READ, N), VECTOR(Y, UPDATE, N) },
    },

    [OP_GEMV] = GENERAL_MATVEC("gemv", FULL, P_LAYOUT, P_TRANS, P_M, P_N,
                               P_ALPHA, ARG_A, ARG_X, P_BETA, ARG_Y),
    [OP_GBMV] = GENERAL_MATVEC("gbmv", BAND, P_LAYOUT, P_TRANS, P_M, P_N, P_KL, P_KU,
                               P_ALPHA, ARG_A, ARG_X, P_BETA, ARG_Y),
    [OP_SYMV] = MIRRORED_MATVEC("symv", PRECS_REAL_OR_HALF, SYMMETRIC, FULL, P_ALPHA, ARG_A),
    [OP_SBMV] = MIRRORED_MATVEC("sbmv", PRECS_REAL_OR_HALF, SYMMETRIC, BAND,
                                P_K, P_ALPHA, ARG_A),
    [OP_SPMV] = MIRRORED_MATVEC("spmv", PRECS_REAL_OR_HALF, SYMMETRIC, PACKED, P_ALPHA, P_A),
    [OP_HEMV] = MIRRORED_MATVEC("hemv", PRECS_COMPLEX, HERMITIAN, FULL, P_ALPHA, ARG_A),
    [OP_HBMV] = MIRRORED_MATVEC("hbmv", PRECS_COMPLEX, HERMITIAN, BAND, P_K, P_ALPHA, ARG_A),
    [OP_HPMV] = MIRRORED_MATVEC("hpmv", PRECS_COMPLEX, HERMITIAN, PACKED, P_ALPHA, P_A),
    [OP_TRMV] = TRIANGULAR_VECTOR("trmv", "x = op(A) x", PRECS_ALL, FULL, ARG_A),
    [OP_TBMV] = TRIANGULAR_VECTOR("tbmv", "x = op(A) x", PRECS_ALL, BAND, P_K, ARG_A),
    [OP_TPMV] = TRIANGULAR_VECTOR("tpmv", "x = op(A) x", PRECS_ALL, PACKED, P_A),
    [OP_TRSV] = TRIANGULAR_VECTOR("trsv", "x = inverse(op(A)) x", PRECS_STANDARD, FULL, ARG_A),
    [OP_TBSV] = TRIANGULAR_VECTOR("tbsv", "x = inverse(op(A)) x", PRECS_STANDARD,
                                  BAND, P_K, ARG_A),
    [OP_TPSV] = TRIANGULAR_VECTOR("tpsv", "x = inverse(op(A)) x", PRECS_STANDARD, PACKED, P_A),
    [OP_GER] = GENERAL_RANK_1("ger", "A += alpha x transpose(y)", PRECS_REAL_OR_HALF),
    [OP_GERU] = GENERAL_RANK_1("geru", "A += alpha x transpose(y)", PRECS_COMPLEX),
    [OP_GERC] = GENERAL_RANK_1("gerc", "A += alpha x conj(transpose(y))", PRECS_COMPLEX),
    [OP_SYR] = MIRRORED_RANK_1("syr", PRECS_REAL_OR_HALF, SYMMETRIC, FULL, ARG_A),
    [OP_SPR] = MIRRORED_RANK_1("spr", PRECS_REAL_OR_HALF, SYMMETRIC, PACKED, P_A),
    [OP_SYR2] = MIRRORED_RANK_2("syr2", PRECS_REAL_OR_HALF, SYMMETRIC, FULL, ARG_A),
    [OP_SPR2] = MIRRORED_RANK_2("spr2", PRECS_REAL_OR_HALF, SYMMETRIC, PACKED, P_A),
    [OP_HER] = MIRRORED_RANK_1("her", PRECS_COMPLEX, HERMITIAN, FULL, ARG_A),
    [OP_HPR] = MIRRORED_RANK_1("hpr", PRECS_COMPLEX, HERMITIAN, PACKED, P_A),
    [OP_HER2] = MIRRORED_RANK_2("her2", PRECS_COMPLEX, HERMITIAN, FULL, ARG_A),
    [OP_HPR2] = MIRRORED_RANK_2("hpr2", PRECS_COMPLEX, HERMITIAN, PACKED, P_A),
    [OP_OMATCOPY] = {
        .name = "omatcopy", .summary = "B = alpha op(A), where A itself is m by n",
        .level = 2, .precisions = PRECS_ALL, .flags = EXTENSION | ALPHA_SKIPS, .flops = 1,
        .params = { P_LAYOUT, P_TRANS, P_M, P_N, P_ALPHA, ARG_A, ARG_B },
        .operands = { MATRIX(A, READ, GENERAL, FULL, OP_OUT, OP_IN, P_TRANS),
                      MATRIX(B, WRITE, GENERAL, FULL, OP_OUT, OP_IN, AS_IS) },
    },
    [OP_IM2COL] = {
        .name = "im2col",
        .summary = "columns[channel][kernel_h][kernel_w][out_h][out_w] = the pixel under that tap",
        .level = 2, .precisions = PRECS_ALL, .flags = EXTENSION,
        .params = { GEOMETRY, P_A, P_B },
        .operands = { TIGHT(A, "image", READ, PIXELS, CHANNELS, false),
                      TIGHT(B, "columns", WRITE, PATCHES, TAPS, false) },
    },
    [OP_COL2IM] = {
        .name = "col2im", .summary = "Adds each of the columns' elements to its pixel in im2col",
        .level = 2, .precisions = PRECS_ALL, .flags = EXTENSION, .flops = 1,
        .params = { GEOMETRY, P_A, P_B },
        .operands = { TIGHT(A, "columns", READ, PATCHES, TAPS, false),
                      TIGHT(B, "image", UPDATE, PIXELS, CHANNELS, false) },
    },

    [OP_GEMM] = {
        .name = "gemm", .summary = "C = alpha op(A) op(B) + beta C",
        .level = 3, .precisions = PRECS_ALL, .flags = ALPHA_SKIPS, .flops = 2,
        .params = { P_LAYOUT, P_TRANSA, P_TRANSB, P_M, P_N, P_K,
                    P_ALPHA, ARG_A, ARG_B, P_BETA, ARG_C },
        .operands = GEMM_OPERANDS,
    },
    [OP_GEMMT] = {
        .name = "gemmt", .summary = "C = alpha op(A) op(B) + beta C, in one triangle of C only",
        .level = 3, .precisions = PRECS_ALL, .flags = ALPHA_SKIPS, .flops = 1,
        .params = { P_LAYOUT, P_UPLO, P_TRANSA, P_TRANSB, P_N, P_K,
                    P_ALPHA, ARG_A, ARG_B, P_BETA, ARG_C },
        .operands = { MATRIX(A, READ, GENERAL, FULL, N, K, P_TRANSA),
                      MATRIX(B, READ, GENERAL, FULL, K, N, P_TRANSB),
                      MATRIX(C, UPDATE, TRIANGULAR, FULL, N, N, AS_IS) },
    },
    [OP_SYMM] = MIRRORED_PRODUCT("symm", PRECS_ALL, SYMMETRIC),
    [OP_HEMM] = MIRRORED_PRODUCT("hemm", PRECS_COMPLEX, HERMITIAN),
    [OP_SYRK] = RANK_K("syrk", PRECS_ALL, 0, SYMMETRIC),
    [OP_HERK] = RANK_K("herk", PRECS_COMPLEX, REAL_ALPHA | REAL_BETA, HERMITIAN),
    [OP_SYR2K] = RANK_2K("syr2k", PRECS_ALL, 0, SYMMETRIC),
    [OP_HER2K] = RANK_2K("her2k", PRECS_COMPLEX, REAL_BETA, HERMITIAN),
    [OP_TRMM] = TRIANGULAR_MATRIX("trmm", PRECS_ALL,
        "B = alpha op(A) B, or alpha B op(A) on the right"),
    [OP_TRSM] = TRIANGULAR_MATRIX("trsm", PRECS_STANDARD,
        "B = alpha inverse(op(A)) B, or alpha B inverse(op(A)) on the right"),
    [OP_GEMM_BATCHED] = {
        .name = "gemm_batched",
        .summary = "For each i, gemm with alphas[i], betas[i], a + a_offsets[i] and so on",
        .level = 3, .precisions = PRECS_ALL, .flags = EXTENSION | BATCHED | LISTED, .flops = 2,
        .params = { P_LAYOUT, P_TRANSA, P_TRANSB, P_M, P_N, P_K, P_ALPHAS,
                    P_A, P_A_OFFSETS, P_LDA, P_B, P_B_OFFSETS, P_LDB, P_BETAS,
                    P_C, P_C_OFFSETS, P_LDC, P_BATCH_COUNT },
        .operands = GEMM_OPERANDS,
    },
    [OP_GEMM_STRIDED_BATCHED] = {
        .name = "gemm_strided_batched",
        .summary = "For each i, gemm with a + i stride_a, b + i stride_b and c + i stride_c",
        .level = 3, .precisions = PRECS_ALL, .flags = EXTENSION | BATCHED | ALPHA_SKIPS, .flops = 2,
        .params = { P_LAYOUT, P_TRANSA, P_TRANSB, P_M, P_N, P_K, P_ALPHA, ARG_A, P_STRIDE_A,
                    ARG_B, P_STRIDE_B, P_BETA, ARG_C, P_STRIDE_C, P_BATCH_COUNT },
        .operands = GEMM_OPERANDS,
    },
    [OP_CONVGEMM] = {
        .name = "convgemm",
        .summary = "results[image][kernel][out_h][out_w] = each kernel applied to each image",
        .level = 3, .precisions = PRECS_REAL_OR_HALF, .flags = EXTENSION | BATCHED, .flops = 2,
        .params = { GEOMETRY, P_KERNEL_COUNT, P_BATCH_COUNT, P_A, P_B, P_C },
        .operands = { TIGHT(A, "images", READ, PIXELS, CHANNELS, false),
                      TIGHT(B, "kernels", READ, TAPS, KERNELS, true),
                      TIGHT(C, "results", WRITE, PATCHES, KERNELS, false) },
    },
};
/* clang-format on */

void routine_name(enum op op, enum precision precision, char name[ROUTINE_NAME_SIZE])
{
    const struct routine *r = &routines[op];

    if (r->spelling[precision])
        snprintf(name, ROUTINE_NAME_SIZE, "%s", r->spelling[precision]);
    else
        snprintf(name, ROUTINE_NAME_SIZE, "%s%s", precision_name(precision), r->name);
}

bool routine_is_standard(const struct routine *routine, enum precision precision)
{
    return !(routine->flags & EXTENSION) &&
           precision_in(precision, routine->precisions & PRECS_STANDARD);
}

const char *routine_param_name(const struct routine *routine, enum param param)
{
    const char *own = param_is_operand(param) ? routine->operands[param - P_A].name : NULL;

    return own ? own : param_names[param];
}

int routine_position(const struct routine *routine, enum param param)
{
    for (int i = 0; routine->params[i]; i++)
        if (routine->params[i] == param)
            return i + 1;
    return 0;
}

bool routine_scalar_is_complex(const struct routine *routine, enum precision precision,
                               enum param param)
{
    return precision_is_complex(precision) &&
           (param == P_ALPHAS || param == P_BETAS ||
            (param == P_ALPHA && !(routine->flags & REAL_ALPHA)) ||
            (param == P_BETA && !(routine->flags & REAL_BETA)));
}
