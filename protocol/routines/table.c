/* The rows of the routine table. */
#include "protocol/routines/routine.h"

#include "protocol/routines/image.h"
#include "protocol/routines/lapack.h"
#include "protocol/routines/quick_return.h"
#include "protocol/routines/spectral.h"
#include "protocol/routines/terms.h"
#include "protocol/util/constants.h"

/* clang-format off */

/* Parameters: an operand with its stride. */
#define ARG_A P_A, P_LDA
#define ARG_B P_B, P_LDB
#define ARG_C P_C, P_LDC
#define ARG_X P_X, P_INCX
#define ARG_Y P_Y, P_INCY
#define ARG_Z P_Z, P_INCZ

/* A's parameters and its stride, by its storage. */
#define ARG_A_FULL ARG_A
#define ARG_A_BAND ARG_A
#define ARG_A_PACKED P_A
#define LDA_FULL P_LDA
#define LDA_BAND P_LDA
#define LDA_PACKED P_END

#define GEOMETRY P_MODE, P_CHANNELS, P_HEIGHT, P_WIDTH, P_KERNEL_H, P_KERNEL_W, P_PAD_H, P_PAD_W, \
                 P_STRIDE_H, P_STRIDE_W, P_DILATION_H, P_DILATION_W

/* Operands. Each macro gives some members of a struct operand_spec, and a row may add others. */
#define VECTOR(letter, access_, length) \
    .param = P_##letter, .stride = P_INC##letter, .access = ACCESS_##access_, \
    .storage = STORAGE_VECTOR, .rows = DIM_##length
#define MATRIX(letter, access_, rows_, cols_) \
    .param = P_##letter, .stride = P_LD##letter, .access = ACCESS_##access_, \
    .storage = STORAGE_FULL, .rows = DIM_##rows_, .cols = DIM_##cols_
#define STORED_A(storage_, access_, rows_, cols_) \
    .param = P_A, .stride = LDA_##storage_, .access = ACCESS_##access_, \
    .storage = STORAGE_##storage_, .rows = DIM_##rows_, .cols = DIM_##cols_
#define TIGHT(letter, name_, access_, rows_, cols_) \
    .param = P_##letter, .name = (name_), .access = ACCESS_##access_, \
    .storage = STORAGE_TIGHT, .rows = DIM_##rows_, .cols = DIM_##cols_
#define RESULT(element_) \
    .param = P_RESULT, .access = ACCESS_WRITE, .storage = STORAGE_VECTOR, \
    .element = ELEMENT_##element_, .always_written = true
#define ARRAY(param_, access_, element_, length) \
    .param = P_##param_, .access = ACCESS_##access_, .storage = STORAGE_VECTOR, \
    .element = ELEMENT_##element_, .rows = DIM_##length
#define INTEGER(param_) ARRAY(param_, WRITE, INDEX32, ONE), .always_written = true
#define INFO INTEGER(INFO)
#define BY_ALPHA .factor = P_ALPHA
#define BY_BETA .factor = P_BETA

/* A strided batch has offsets only in the drop-in, which makes one from an array of pointers. */
#define STRIDED(letter) .item_stride = P_STRIDE_##letter, .offsets = P_##letter##_OFFSETS

/* The flags and the work of the three classes of BLAS routine. */
#define VECTOR_WORK(flags_, flops_) \
    .flags = UNCHECKED_VECTORS | (flags_), .loops = { DIM_N }, \
    .flops = (flops_), .terms = terms_of_vector
#define MATRIX_WORK(flags_, flops_, rows, cols) \
    .flags = (flags_), .loops = { DIM_##rows, DIM_##cols }, \
    .flops = (flops_), .terms = terms_of_matrix
#define PRODUCT_WORK(flags_, flops_, rows, cols, depth) \
    .flags = REDO_BY_COLUMNS | (flags_), .loops = { DIM_##rows, DIM_##cols, DIM_##depth }, \
    .flops = (flops_), .terms = terms_of_product

/* Likewise for LAPACK. A step is one column, and takes `length` times as long as one of trsm's. */
#define LAPACK_WORK(terms_, rows, cols, depth, steps_, length) \
    .precisions = PRECS_STANDARD, .flags = LAPACK, .loops = { DIM_##rows, DIM_##cols, DIM_##depth }, \
    .flops = 2, .terms = terms_of_##terms_, .steps = DIM_##steps_, .step_length = (length)

/* Groups of similar routines. `...` stands for their size parameters. */
#define DOT(name_, summary_, precisions_) { \
    .name = (name_), .summary = (summary_), .precisions = (precisions_), \
    .params = { P_N, ARG_X, ARG_Y, P_RESULT }, \
    .operands = { { VECTOR(X, READ, N) }, { VECTOR(Y, READ, N) }, { RESULT(SUM) } }, \
    VECTOR_WORK(0, 2) }
#define SEARCH(stem, flags_, summary_) { \
    .name = "i" stem, .spelling = { "is" stem, "id" stem, "ic" stem, "iz" stem, "ih" stem }, \
    .summary = (summary_), .precisions = PRECS_ALL, \
    .params = { P_N, ARG_X, P_RESULT }, \
    .operands = { { VECTOR(X, READ, N) }, { RESULT(INDEX64) } }, \
    VECTOR_WORK(FORWARD_ONLY | (flags_), 1) }
#define GENERAL_MATVEC(name_, storage, ...) { \
    .name = (name_), .summary = "y = alpha op(A) x + beta y", .precisions = PRECS_ALL, \
    .params = { P_LAYOUT, P_TRANS, __VA_ARGS__, P_ALPHA, ARG_A, ARG_X, P_BETA, ARG_Y }, \
    .operands = { { STORED_A(storage, READ, OP_OUT, OP_IN), .trans = P_TRANS, BY_ALPHA }, \
                  { VECTOR(X, READ, OP_IN), BY_ALPHA }, { VECTOR(Y, UPDATE, OP_OUT), BY_BETA } }, \
    .quick_return = quick_return_gemv, MATRIX_WORK(SKIPS_ZEROS, 2, M, N) }
#define SYMMETRIC_MATVEC(name_, precisions_, form_, storage, ...) { \
    .name = (name_), .summary = "y = alpha A x + beta y", .precisions = (precisions_), \
    .params = { P_LAYOUT, P_UPLO, __VA_ARGS__, P_ALPHA, ARG_A_##storage, ARG_X, P_BETA, ARG_Y }, \
    .operands = { { STORED_A(storage, READ, N, N), .form = FORM_##form_, BY_ALPHA }, \
                  { VECTOR(X, READ, N), BY_ALPHA }, { VECTOR(Y, UPDATE, N), BY_BETA } }, \
    .quick_return = quick_return_axpby, MATRIX_WORK(SKIPS_ZEROS, 4, N, N) }
#define TRIANGULAR_VECTOR(storage, ...) \
    .params = { P_LAYOUT, P_UPLO, P_TRANS, P_DIAG, __VA_ARGS__, ARG_A_##storage, ARG_X }, \
    .operands = { { STORED_A(storage, READ, N, N), .form = FORM_TRIANGULAR, .trans = P_TRANS }, \
                  { VECTOR(X, UPDATE, N) } }, \
    .quick_return = quick_return_empty_vector, MATRIX_WORK(SKIPS_ZEROS | COUPLED_OUTPUT, 2, N, N)
#define TRIANGULAR_MATVEC(name_, storage, ...) { \
    .name = (name_), .summary = "x = op(A) x", .precisions = PRECS_ALL, \
    TRIANGULAR_VECTOR(storage, __VA_ARGS__) }
#define TRIANGULAR_SOLVE(name_, storage, ...) { \
    .name = (name_), .summary = "x = inverse(op(A)) x", .precisions = PRECS_STANDARD, \
    TRIANGULAR_VECTOR(storage, __VA_ARGS__), .steps = DIM_N }
#define GENERAL_RANK_1(name_, summary_, precisions_) { \
    .name = (name_), .summary = (summary_), .precisions = (precisions_), \
    .params = { P_LAYOUT, P_M, P_N, P_ALPHA, ARG_X, ARG_Y, ARG_A }, \
    .operands = { { VECTOR(X, READ, M) }, { VECTOR(Y, READ, N) }, { MATRIX(A, UPDATE, M, N) } }, \
    .quick_return = quick_return_ger, MATRIX_WORK(SKIPS_ZEROS, 2, M, N) }
#define SYMMETRIC_RANK_1(name_, precisions_, form_, storage) { \
    .name = (name_), .summary = "A += alpha x x'", .precisions = (precisions_), \
    .params = { P_LAYOUT, P_UPLO, P_N, P_ALPHA, ARG_X, ARG_A_##storage }, \
    .operands = { { VECTOR(X, READ, N) }, \
                  { STORED_A(storage, UPDATE, N, N), .form = FORM_##form_ } }, \
    .quick_return = quick_return_axpy, MATRIX_WORK(SKIPS_ZEROS | REAL_ALPHA, 2, N, N) }
#define SYMMETRIC_RANK_2(name_, precisions_, form_, storage) { \
    .name = (name_), .summary = "A += alpha x y' + (alpha x y')'", .precisions = (precisions_), \
    .params = { P_LAYOUT, P_UPLO, P_N, P_ALPHA, ARG_X, ARG_Y, ARG_A_##storage }, \
    .operands = { { VECTOR(X, READ, N) }, { VECTOR(Y, READ, N) }, \
                  { STORED_A(storage, UPDATE, N, N), .form = FORM_##form_ } }, \
    .quick_return = quick_return_axpy, MATRIX_WORK(SKIPS_ZEROS, 4, N, N) }
#define SYMMETRIC_PRODUCT(name_, precisions_, form_) { \
    .name = (name_), .summary = "C = alpha A B + beta C, or alpha B A + beta C on the right", \
    .precisions = (precisions_), \
    .params = { P_LAYOUT, P_SIDE, P_UPLO, P_M, P_N, P_ALPHA, ARG_A, ARG_B, P_BETA, ARG_C }, \
    .operands = { { MATRIX(A, READ, SIDE, SIDE), .form = FORM_##form_, BY_ALPHA }, \
                  { MATRIX(B, READ, M, N), BY_ALPHA }, { MATRIX(C, UPDATE, M, N), BY_BETA } }, \
    .quick_return = quick_return_gemv, PRODUCT_WORK(COLUMN_PANELS, 2, M, N, SIDE) }
#define RANK_K(name_, precisions_, flags_, form_, complex_trans_) { \
    .name = (name_), .summary = "C = alpha op(A) op(A)' + beta C", .precisions = (precisions_), \
    .params = { P_LAYOUT, P_UPLO, P_TRANS, P_N, P_K, P_ALPHA, ARG_A, P_BETA, ARG_C }, \
    .operands = { { MATRIX(A, READ, N, K), .trans = P_TRANS, BY_ALPHA }, \
                  { MATRIX(C, UPDATE, N, N), .form = FORM_##form_, BY_BETA } }, \
    .complex_trans = (complex_trans_), \
    .quick_return = quick_return_syrk, PRODUCT_WORK(flags_, 1, N, N, K) }
#define RANK_2K(name_, precisions_, flags_, form_, complex_trans_) { \
    .name = (name_), .summary = "C = P + P' + beta C, where P = alpha op(A) op(B)'", \
    .precisions = (precisions_), \
    .params = { P_LAYOUT, P_UPLO, P_TRANS, P_N, P_K, P_ALPHA, ARG_A, ARG_B, P_BETA, ARG_C }, \
    .operands = { { MATRIX(A, READ, N, K), .trans = P_TRANS, BY_ALPHA }, \
                  { MATRIX(B, READ, N, K), .trans = P_TRANS, BY_ALPHA }, \
                  { MATRIX(C, UPDATE, N, N), .form = FORM_##form_, BY_BETA } }, \
    .complex_trans = (complex_trans_), \
    .quick_return = quick_return_syrk, PRODUCT_WORK(flags_, 2, N, N, K) }
#define TRIANGULAR_MATRIX \
    .params = { P_LAYOUT, P_SIDE, P_UPLO, P_TRANSA, P_DIAG, P_M, P_N, P_ALPHA, ARG_A, ARG_B }, \
    .operands = { { MATRIX(A, READ, SIDE, SIDE), .form = FORM_TRIANGULAR, .trans = P_TRANSA, \
                    BY_ALPHA }, \
                  { MATRIX(B, UPDATE, M, N), BY_ALPHA } }, \
    .quick_return = quick_return_empty_matrix, \
    PRODUCT_WORK(COUPLED_OUTPUT | COLUMN_PANELS, 1, M, N, SIDE)

/* The spectral routines. One that divides and conquers has more workspace arguments in Fortran. */
#define ALL_WORKSPACE (TAKES_RWORK | TAKES_LRWORK | TAKES_IWORK | TAKES_LIWORK)
#define EIGEN_WORK(ending, terms_, workspace) \
    .name = "sy" ending, .spelling = { [PREC_C] = "che" ending, [PREC_Z] = "zhe" ending }, \
    .takes_workspace = true, .extra_workspace = (workspace), \
    LAPACK_WORK(terms_, N, N, N, N, 50), .reads = reads_of_sytrd
#define SVD_WORK(terms_, workspace) \
    .takes_workspace = true, .extra_workspace = (workspace), \
    .quick_return = quick_return_empty_matrix, \
    LAPACK_WORK(terms_, M, N, N, MIN_MN, 100), .reads = reads_of_gebrd
#define EIGEN_A MATRIX(A, UPDATE, N, N), .form = FORM_HERMITIAN, .adjust = spectral_adjust_eigen_a
#define EIGENPROBLEM(ending, workspace) { \
    .summary = "w = the eigenvalues of a Hermitian A; with vectors, A = its eigenvectors", \
    .params = { P_LAYOUT, P_JOBZ, P_UPLO, P_N, ARG_A, P_W, P_INFO }, \
    .operands = { { EIGEN_A }, { ARRAY(W, WRITE, REAL, N) }, { INFO } }, \
    .check = lapack_check_sizes, EIGEN_WORK(ending, syev, workspace) }
/* If B is not positive definite, w keeps its values. So it travels to the device too. */
#define GENERALISED_EIGENPROBLEM(ending, workspace) { \
    .summary = "As syev, for A x = w B x, A B x = w x or B A x = w x by itype; B = potrf's factor", \
    .params = { P_LAYOUT, P_ITYPE, P_JOBZ, P_UPLO, P_N, ARG_A, ARG_B, P_W, P_INFO }, \
    .operands = { { EIGEN_A }, { MATRIX(B, UPDATE, N, N), .form = FORM_HERMITIAN }, \
                  { ARRAY(W, UPDATE, REAL, N) }, { INFO } }, \
    .check = lapack_check_sizes, EIGEN_WORK(ending, sygv, workspace) }
#define SVD(...) \
    .summary = "A = U diag(s) VT, with s in descending order", \
    .params = { P_LAYOUT, __VA_ARGS__, P_M, P_N, ARG_A, P_S, P_U, P_LDU, P_VT, P_LDVT, P_INFO }, \
    .operands = { { MATRIX(A, UPDATE, M, N), .adjust = spectral_adjust_svd_a }, \
                  { ARRAY(S, WRITE, REAL, MIN_MN) }, \
                  { MATRIX(U, WRITE, M, M), .adjust = spectral_adjust_u }, \
                  { MATRIX(VT, WRITE, N, N), .adjust = spectral_adjust_vt }, { INFO } }

const struct routine routines[OP_COUNT] = {
    [OP_SWAP] = {
        .name = "swap", .summary = "Exchanges x and y", .precisions = PRECS_ALL,
        .params = { P_N, ARG_X, ARG_Y },
        .operands = { { VECTOR(X, UPDATE, N) }, { VECTOR(Y, UPDATE, N) } },
        .quick_return = quick_return_empty_vector, VECTOR_WORK(COUPLED_OUTPUT | MAY_ALIAS, 0),
    },
    [OP_SCAL] = {
        .name = "scal", .summary = "x = alpha x", .precisions = PRECS_ALL,
        .params = { P_N, P_ALPHA, ARG_X },
        .operands = { { VECTOR(X, UPDATE, N) } },
        .quick_return = quick_return_scal, VECTOR_WORK(FORWARD_ONLY, 1),
    },
    [OP_RSCAL] = {
        .name = "rscal", .spelling = { [PREC_C] = "csscal", [PREC_Z] = "zdscal" },
        .summary = "x = alpha x, for a real alpha", .precisions = PRECS_COMPLEX,
        .params = { P_N, P_ALPHA, ARG_X },
        .operands = { { VECTOR(X, UPDATE, N) } },
        .quick_return = quick_return_scal, VECTOR_WORK(FORWARD_ONLY | REAL_ALPHA, 0.5),
    },
    [OP_COPY] = {
        .name = "copy", .summary = "y = x", .precisions = PRECS_ALL,
        .params = { P_N, ARG_X, ARG_Y },
        .operands = { { VECTOR(X, READ, N) }, { VECTOR(Y, WRITE, N) } },
        .quick_return = quick_return_empty_vector, VECTOR_WORK(MAY_ALIAS, 0),
    },
    [OP_AXPY] = {
        .name = "axpy", .summary = "y += alpha x", .precisions = PRECS_ALL,
        .params = { P_N, P_ALPHA, ARG_X, ARG_Y },
        .operands = { { VECTOR(X, READ, N) }, { VECTOR(Y, UPDATE, N) } },
        .quick_return = quick_return_axpy, VECTOR_WORK(MAY_ALIAS, 2),
    },
    [OP_AXPBY] = {
        .name = "axpby", .summary = "y = alpha x + beta y", .precisions = PRECS_ALL,
        .params = { P_N, P_ALPHA, ARG_X, P_BETA, ARG_Y },
        .operands = { { VECTOR(X, READ, N), BY_ALPHA }, { VECTOR(Y, UPDATE, N), BY_BETA } },
        .quick_return = quick_return_axpby, VECTOR_WORK(MAY_ALIAS, 3),
    },
    [OP_ROT] = {
        .name = "rot", .spelling = { [PREC_C] = "csrot", [PREC_Z] = "zdrot" },
        .summary = "Applies a plane rotation to x and y", .precisions = PRECS_STANDARD,
        .params = { P_N, ARG_X, ARG_Y, P_COS, P_SIN },
        .operands = { { VECTOR(X, UPDATE, N) }, { VECTOR(Y, UPDATE, N) } },
        .quick_return = quick_return_empty_vector, VECTOR_WORK(COUPLED_OUTPUT | MAY_ALIAS, 6),
    },
    [OP_ROTM] = {
        .name = "rotm", .summary = "Applies the modified rotation in param[5] to x and y",
        .precisions = PRECS_REAL,
        .params = { P_N, ARG_X, ARG_Y, P_ROTATION },
        .operands = { { VECTOR(X, UPDATE, N) }, { VECTOR(Y, UPDATE, N) } },
        .quick_return = quick_return_rotm, VECTOR_WORK(COUPLED_OUTPUT | MAY_ALIAS, 6),
    },
    [OP_DOT] = DOT("dot", "The sum of x[i] y[i]", PRECS_REAL_OR_HALF),
    [OP_DOTU] = DOT("dotu", "The sum of x[i] y[i]", PRECS_COMPLEX),
    [OP_DOTC] = DOT("dotc", "The sum of conj(x[i]) y[i]", PRECS_COMPLEX),
    [OP_SDSDOT] = {
        .name = "sdsdot", .spelling = { [PREC_S] = "sdsdot" }, .precisions = 1 << PREC_S,
        .summary = "alpha plus the sum of x[i] y[i], formed in double precision",
        .params = { P_N, P_ALPHA, ARG_X, ARG_Y, P_RESULT },
        .operands = { { VECTOR(X, READ, N) }, { VECTOR(Y, READ, N) }, { RESULT(SUM) } },
        VECTOR_WORK(0, 2),
    },
    [OP_DSDOT] = {
        .name = "dsdot", .spelling = { [PREC_S] = "dsdot" }, .precisions = 1 << PREC_S,
        .summary = "The sum of x[i] y[i], in double precision",
        .params = { P_N, ARG_X, ARG_Y, P_RESULT },
        .operands = { { VECTOR(X, READ, N) }, { VECTOR(Y, READ, N) }, { RESULT(DOUBLE) } },
        VECTOR_WORK(0, 2),
    },
    [OP_NRM2] = {
        .name = "nrm2", .spelling = { [PREC_C] = "scnrm2", [PREC_Z] = "dznrm2" },
        .summary = "The Euclidean norm of x", .precisions = PRECS_ALL,
        .params = { P_N, ARG_X, P_RESULT },
        .operands = { { VECTOR(X, READ, N) }, { RESULT(REAL) } },
        VECTOR_WORK(0, 2),
    },
    [OP_ASUM] = {
        .name = "asum", .spelling = { [PREC_C] = "scasum", [PREC_Z] = "dzasum" },
        .summary = "The sum of |re x[i]| + |im x[i]|", .precisions = PRECS_ALL,
        .params = { P_N, ARG_X, P_RESULT },
        .operands = { { VECTOR(X, READ, N) }, { RESULT(REAL) } },
        VECTOR_WORK(FORWARD_ONLY, 1),
    },
    [OP_IAMAX] = SEARCH("amax", 0,
        "The first i, from 0, with the largest |re x[i]| + |im x[i]|; -1 if x is empty"),
    [OP_IAMIN] = SEARCH("amin", EXTENSION, "Likewise with the least |re x[i]| + |im x[i]|"),
    [OP_IMAX] = SEARCH("max", EXTENSION, "Likewise with the largest re x[i]"),
    [OP_IMIN] = SEARCH("min", EXTENSION, "Likewise with the least re x[i]"),
    [OP_SUM] = {
        .name = "sum", .summary = "The sum of x[i]", .precisions = PRECS_ALL,
        .params = { P_N, ARG_X, P_RESULT },
        .operands = { { VECTOR(X, READ, N) }, { RESULT(SUM) } },
        VECTOR_WORK(EXTENSION | FORWARD_ONLY, 1),
    },
    [OP_HAD] = {
        .name = "had", .summary = "z[i] = alpha x[i] y[i] + beta z[i]", .precisions = PRECS_ALL,
        .params = { P_N, P_ALPHA, ARG_X, ARG_Y, P_BETA, ARG_Z },
        .operands = { { VECTOR(X, READ, N), BY_ALPHA }, { VECTOR(Y, READ, N), BY_ALPHA },
                      { VECTOR(Z, UPDATE, N), BY_BETA } },
        .quick_return = quick_return_axpby, VECTOR_WORK(EXTENSION, 4),
    },
    [OP_AXPY_BATCHED] = {
        .name = "axpy_batched", .precisions = PRECS_ALL,
        .summary = "For each i, axpy with alphas[i], x + x_offsets[i] and y + y_offsets[i]",
        .params = { P_N, P_ALPHAS, P_X, P_X_OFFSETS, P_INCX, P_Y, P_Y_OFFSETS, P_INCY,
                    P_BATCH_COUNT },
        .operands = { { VECTOR(X, READ, N), .offsets = P_X_OFFSETS },
                      { VECTOR(Y, UPDATE, N), .offsets = P_Y_OFFSETS } },
        .quick_return = quick_return_empty_vector, VECTOR_WORK(EXTENSION | BATCHED | LISTED, 2),
    },

    [OP_GEMV] = GENERAL_MATVEC("gemv", FULL, P_M, P_N),
    [OP_GBMV] = GENERAL_MATVEC("gbmv", BAND, P_M, P_N, P_KL, P_KU),
    [OP_SYMV] = SYMMETRIC_MATVEC("symv", PRECS_REAL_OR_HALF, SYMMETRIC, FULL, P_N),
    [OP_SBMV] = SYMMETRIC_MATVEC("sbmv", PRECS_REAL_OR_HALF, SYMMETRIC, BAND, P_N, P_K),
    [OP_SPMV] = SYMMETRIC_MATVEC("spmv", PRECS_REAL_OR_HALF, SYMMETRIC, PACKED, P_N),
    [OP_HEMV] = SYMMETRIC_MATVEC("hemv", PRECS_COMPLEX, HERMITIAN, FULL, P_N),
    [OP_HBMV] = SYMMETRIC_MATVEC("hbmv", PRECS_COMPLEX, HERMITIAN, BAND, P_N, P_K),
    [OP_HPMV] = SYMMETRIC_MATVEC("hpmv", PRECS_COMPLEX, HERMITIAN, PACKED, P_N),
    [OP_TRMV] = TRIANGULAR_MATVEC("trmv", FULL, P_N),
    [OP_TBMV] = TRIANGULAR_MATVEC("tbmv", BAND, P_N, P_K),
    [OP_TPMV] = TRIANGULAR_MATVEC("tpmv", PACKED, P_N),
    [OP_TRSV] = TRIANGULAR_SOLVE("trsv", FULL, P_N),
    [OP_TBSV] = TRIANGULAR_SOLVE("tbsv", BAND, P_N, P_K),
    [OP_TPSV] = TRIANGULAR_SOLVE("tpsv", PACKED, P_N),
    [OP_GER] = GENERAL_RANK_1("ger", "A += alpha x transpose(y)", PRECS_REAL_OR_HALF),
    [OP_GERU] = GENERAL_RANK_1("geru", "A += alpha x transpose(y)", PRECS_COMPLEX),
    [OP_GERC] = GENERAL_RANK_1("gerc", "A += alpha x conj(transpose(y))", PRECS_COMPLEX),
    [OP_SYR] = SYMMETRIC_RANK_1("syr", PRECS_REAL_OR_HALF, SYMMETRIC, FULL),
    [OP_SPR] = SYMMETRIC_RANK_1("spr", PRECS_REAL_OR_HALF, SYMMETRIC, PACKED),
    [OP_SYR2] = SYMMETRIC_RANK_2("syr2", PRECS_REAL_OR_HALF, SYMMETRIC, FULL),
    [OP_SPR2] = SYMMETRIC_RANK_2("spr2", PRECS_REAL_OR_HALF, SYMMETRIC, PACKED),
    [OP_HER] = SYMMETRIC_RANK_1("her", PRECS_COMPLEX, HERMITIAN, FULL),
    [OP_HPR] = SYMMETRIC_RANK_1("hpr", PRECS_COMPLEX, HERMITIAN, PACKED),
    [OP_HER2] = SYMMETRIC_RANK_2("her2", PRECS_COMPLEX, HERMITIAN, FULL),
    [OP_HPR2] = SYMMETRIC_RANK_2("hpr2", PRECS_COMPLEX, HERMITIAN, PACKED),
    [OP_OMATCOPY] = {
        .name = "omatcopy", .summary = "B = alpha op(A), where A itself is m by n",
        .precisions = PRECS_ALL,
        .params = { P_LAYOUT, P_TRANS, P_M, P_N, P_ALPHA, ARG_A, ARG_B },
        .operands = { { MATRIX(A, READ, OP_OUT, OP_IN), .trans = P_TRANS, BY_ALPHA },
                      { MATRIX(B, WRITE, OP_OUT, OP_IN) } },
        .quick_return = quick_return_empty_matrix, MATRIX_WORK(EXTENSION, 1, M, N),
    },
    [OP_IM2COL] = {
        .name = "im2col", .precisions = PRECS_ALL,
        .summary = "columns[channel][kernel_h][kernel_w][out_h][out_w] = the pixel under that tap",
        .params = { GEOMETRY, P_A, P_B },
        .operands = { { TIGHT(A, "image", READ, PIXELS, CHANNELS) },
                      { TIGHT(B, "columns", WRITE, PATCHES, TAPS) } },
        .check = image_check_kernel_fits, MATRIX_WORK(EXTENSION, 0, PATCHES, TAPS),
    },
    [OP_COL2IM] = {
        .name = "col2im", .precisions = PRECS_ALL,
        .summary = "Adds each of the columns' elements to its pixel in im2col",
        .params = { GEOMETRY, P_A, P_B },
        .operands = { { TIGHT(A, "columns", READ, PATCHES, TAPS) },
                      { TIGHT(B, "image", UPDATE, PIXELS, CHANNELS) } },
        .check = image_check_kernel_fits, MATRIX_WORK(EXTENSION, 1, PATCHES, TAPS),
    },

    [OP_GEMM] = {
        .name = "gemm", .summary = "C = alpha op(A) op(B) + beta C", .precisions = PRECS_ALL,
        .params = { P_LAYOUT, P_TRANSA, P_TRANSB, P_M, P_N, P_K,
                    P_ALPHA, ARG_A, ARG_B, P_BETA, ARG_C },
        .operands = { { MATRIX(A, READ, M, K), .trans = P_TRANSA, BY_ALPHA },
                      { MATRIX(B, READ, K, N), .trans = P_TRANSB, BY_ALPHA },
                      { MATRIX(C, UPDATE, M, N), BY_BETA } },
        .quick_return = quick_return_gemm,
        PRODUCT_WORK(COLUMN_PANELS | SPLITS_ANY_LOOP, 2, M, N, K),
    },
    [OP_GEMMT] = {
        .name = "gemmt", .summary = "C = alpha op(A) op(B) + beta C, in one triangle of C only",
        .precisions = PRECS_ALL,
        .params = { P_LAYOUT, P_UPLO, P_TRANSA, P_TRANSB, P_N, P_K,
                    P_ALPHA, ARG_A, ARG_B, P_BETA, ARG_C },
        .operands = { { MATRIX(A, READ, N, K), .trans = P_TRANSA, BY_ALPHA },
                      { MATRIX(B, READ, K, N), .trans = P_TRANSB, BY_ALPHA },
                      { MATRIX(C, UPDATE, N, N), .form = FORM_TRIANGULAR, BY_BETA } },
        .quick_return = quick_return_syrk, PRODUCT_WORK(0, 1, N, N, K),
    },
    [OP_SYMM] = SYMMETRIC_PRODUCT("symm", PRECS_ALL, SYMMETRIC),
    [OP_HEMM] = SYMMETRIC_PRODUCT("hemm", PRECS_COMPLEX, HERMITIAN),
    [OP_SYRK] = RANK_K("syrk", PRECS_ALL, 0, SYMMETRIC, BLASD_TRANS),
    [OP_HERK] = RANK_K("herk", PRECS_COMPLEX, REAL_ALPHA | REAL_BETA, HERMITIAN, BLASD_CONJ_TRANS),
    [OP_SYR2K] = RANK_2K("syr2k", PRECS_ALL, 0, SYMMETRIC, BLASD_TRANS),
    [OP_HER2K] = RANK_2K("her2k", PRECS_COMPLEX, REAL_BETA, HERMITIAN, BLASD_CONJ_TRANS),
    [OP_TRMM] = {
        .name = "trmm", .summary = "B = alpha op(A) B, or alpha B op(A) on the right",
        .precisions = PRECS_ALL, TRIANGULAR_MATRIX,
    },
    [OP_TRSM] = {
        .name = "trsm",
        .summary = "B = alpha inverse(op(A)) B, or alpha B inverse(op(A)) on the right",
        .precisions = PRECS_STANDARD, TRIANGULAR_MATRIX, .steps = DIM_SIDE,
    },
    [OP_GEMM_BATCHED] = {
        .name = "gemm_batched", .precisions = PRECS_ALL,
        .summary = "For each i, gemm with alphas[i], betas[i], a + a_offsets[i] and so on",
        .params = { P_LAYOUT, P_TRANSA, P_TRANSB, P_M, P_N, P_K, P_ALPHAS,
                    P_A, P_A_OFFSETS, P_LDA, P_B, P_B_OFFSETS, P_LDB, P_BETAS,
                    P_C, P_C_OFFSETS, P_LDC, P_BATCH_COUNT },
        .operands = { { MATRIX(A, READ, M, K), .trans = P_TRANSA, .offsets = P_A_OFFSETS },
                      { MATRIX(B, READ, K, N), .trans = P_TRANSB, .offsets = P_B_OFFSETS },
                      { MATRIX(C, UPDATE, M, N), .offsets = P_C_OFFSETS } },
        .quick_return = quick_return_empty_matrix,
        PRODUCT_WORK(EXTENSION | BATCHED | LISTED, 2, M, N, K),
    },
    [OP_GEMM_STRIDED_BATCHED] = {
        .name = "gemm_strided_batched", .precisions = PRECS_ALL,
        .summary = "For each i, gemm with a + i stride_a, b + i stride_b and c + i stride_c",
        .params = { P_LAYOUT, P_TRANSA, P_TRANSB, P_M, P_N, P_K, P_ALPHA, ARG_A, P_STRIDE_A,
                    ARG_B, P_STRIDE_B, P_BETA, ARG_C, P_STRIDE_C, P_BATCH_COUNT },
        .operands = { { MATRIX(A, READ, M, K), .trans = P_TRANSA, BY_ALPHA, STRIDED(A) },
                      { MATRIX(B, READ, K, N), .trans = P_TRANSB, BY_ALPHA, STRIDED(B) },
                      { MATRIX(C, UPDATE, M, N), BY_BETA, STRIDED(C) } },
        .quick_return = quick_return_gemm, PRODUCT_WORK(EXTENSION | BATCHED, 2, M, N, K),
    },
    [OP_CONVGEMM] = {
        .name = "convgemm", .precisions = PRECS_REAL_OR_HALF,
        .summary = "results[image][kernel][out_h][out_w] = each kernel applied to each image",
        .params = { GEOMETRY, P_KERNEL_COUNT, P_BATCH_COUNT, P_A, P_B, P_C },
        .operands = { { TIGHT(A, "images", READ, PIXELS, CHANNELS) },
                      { TIGHT(B, "kernels", READ, TAPS, KERNELS), .common = true },
                      { TIGHT(C, "results", WRITE, PATCHES, KERNELS) } },
        .check = image_check_kernel_fits, .quick_return = quick_return_convgemm,
        PRODUCT_WORK(EXTENSION | BATCHED, 2, PATCHES, KERNELS, TAPS),
    },

    [OP_GETRF] = {
        .name = "getrf", .summary = "A = P L U, with partial pivoting",
        .params = { P_LAYOUT, P_M, P_N, ARG_A, P_IPIV, P_INFO },
        .operands = { { MATRIX(A, UPDATE, M, N) }, { ARRAY(IPIV, WRITE, INDEX32, MIN_MN) },
                      { INFO } },
        .check = lapack_check_sizes, LAPACK_WORK(getrf, M, N, N, MIN_MN, 14),
    },
    [OP_GETRS] = {
        .name = "getrs", .summary = "B = inverse(op(A)) B, from getrf's factors",
        .params = { P_LAYOUT, P_TRANS, P_N, P_NRHS, ARG_A, P_IPIV, ARG_B },
        .operands = { { MATRIX(A, READ, N, N) }, { ARRAY(IPIV, READ, INDEX32, N) },
                      { MATRIX(B, UPDATE, N, NRHS) } },
        .check = lapack_check_sizes, .quick_return = quick_return_getrs,
        LAPACK_WORK(getrs, N, N, NRHS, N, 4),
    },
    [OP_GESV] = {
        .name = "gesv", .summary = "getrf and then, if info is 0, getrs",
        .params = { P_LAYOUT, P_N, P_NRHS, ARG_A, P_IPIV, ARG_B, P_INFO },
        .operands = { { MATRIX(A, UPDATE, N, N) }, { ARRAY(IPIV, WRITE, INDEX32, N) },
                      { MATRIX(B, UPDATE, N, NRHS) }, { INFO } },
        .check = lapack_check_sizes, LAPACK_WORK(gesv, N, N, N, N, 16),
    },
    [OP_GETRI] = {
        .name = "getri", .summary = "A = inverse(A), from getrf's factors",
        .params = { P_LAYOUT, P_N, ARG_A, P_IPIV, P_INFO },
        .operands = { { MATRIX(A, UPDATE, N, N) }, { ARRAY(IPIV, READ, INDEX32, N) }, { INFO } },
        .takes_workspace = true,
        .check = lapack_check_sizes, LAPACK_WORK(getri, N, N, N, N, 8),
    },
    [OP_POTRF] = {
        .name = "potrf", .summary = "A = L L' or U' U, for a positive definite A",
        .params = { P_LAYOUT, P_UPLO, P_N, ARG_A, P_INFO },
        .operands = { { MATRIX(A, UPDATE, N, N), .form = FORM_HERMITIAN }, { INFO } },
        .check = lapack_check_sizes, LAPACK_WORK(potrf, N, N, N, N, 2),
    },
    [OP_POTRS] = {
        .name = "potrs", .summary = "B = inverse(A) B, from potrf's factor",
        .params = { P_LAYOUT, P_UPLO, P_N, P_NRHS, ARG_A, ARG_B },
        .operands = { { MATRIX(A, READ, N, N), .form = FORM_TRIANGULAR },
                      { MATRIX(B, UPDATE, N, NRHS) } },
        .check = lapack_check_sizes, .quick_return = quick_return_getrs,
        LAPACK_WORK(getrs, N, N, NRHS, N, 4),
    },
    [OP_POSV] = {
        .name = "posv", .summary = "potrf and then, if info is 0, potrs",
        .params = { P_LAYOUT, P_UPLO, P_N, P_NRHS, ARG_A, ARG_B, P_INFO },
        .operands = { { MATRIX(A, UPDATE, N, N), .form = FORM_HERMITIAN },
                      { MATRIX(B, UPDATE, N, NRHS) }, { INFO } },
        .check = lapack_check_sizes, LAPACK_WORK(posv, N, N, N, N, 4),
    },
    [OP_POTRI] = {
        .name = "potri", .summary = "A = inverse(A), from potrf's factor",
        .params = { P_LAYOUT, P_UPLO, P_N, ARG_A, P_INFO },
        .operands = { { MATRIX(A, UPDATE, N, N), .form = FORM_TRIANGULAR }, { INFO } },
        .check = lapack_check_sizes, LAPACK_WORK(potri, N, N, N, N, 8),
    },
    [OP_TRTRS] = {
        .name = "trtrs", .summary = "B = inverse(op(A)) B, unless the triangular A is singular",
        .params = { P_LAYOUT, P_UPLO, P_TRANS, P_DIAG, P_N, P_NRHS, ARG_A, ARG_B, P_INFO },
        .operands = { { MATRIX(A, READ, N, N), .form = FORM_TRIANGULAR, .trans = P_TRANS },
                      { MATRIX(B, UPDATE, N, NRHS) }, { INFO } },
        .check = lapack_check_sizes, LAPACK_WORK(trtrs, N, N, NRHS, N, 2),
    },
    [OP_TRTRI] = {
        .name = "trtri", .summary = "A = inverse(A), unless the triangular A is singular",
        .params = { P_LAYOUT, P_UPLO, P_DIAG, P_N, ARG_A, P_INFO },
        .operands = { { MATRIX(A, UPDATE, N, N), .form = FORM_TRIANGULAR }, { INFO } },
        .check = lapack_check_sizes, LAPACK_WORK(potrf, N, N, N, N, 6),
    },
    [OP_GEQRF] = {
        .name = "geqrf", .summary = "A = Q R, with Q as Householder reflectors in A and tau",
        .params = { P_LAYOUT, P_M, P_N, ARG_A, P_TAU },
        .operands = { { MATRIX(A, UPDATE, M, N) }, { ARRAY(TAU, WRITE, VALUE, MIN_MN) } },
        .takes_workspace = true,
        .check = lapack_check_sizes, .quick_return = quick_return_empty_matrix,
        LAPACK_WORK(geqrf, M, N, N, MIN_MN, 20),
    },
    [OP_ORGQR] = {
        .name = "orgqr", .spelling = { [PREC_C] = "cungqr", [PREC_Z] = "zungqr" },
        .summary = "A = the first n columns of Q, from k of geqrf's reflectors",
        .params = { P_LAYOUT, P_M, P_N, P_K, ARG_A, P_TAU },
        .operands = { { MATRIX(A, UPDATE, M, N) }, { ARRAY(TAU, READ, VALUE, K) } },
        .takes_workspace = true,
        .check = lapack_check_orgqr, .quick_return = quick_return_empty_vector,
        LAPACK_WORK(orgqr, M, N, K, K, 4),
    },
    [OP_ORMQR] = {
        .name = "ormqr", .spelling = { [PREC_C] = "cunmqr", [PREC_Z] = "zunmqr" },
        .summary = "C = op(Q) C, or C op(Q) on the right, from k of geqrf's reflectors",
        .params = { P_LAYOUT, P_SIDE, P_TRANS, P_M, P_N, P_K, ARG_A, P_TAU, ARG_C },
        .operands = { { MATRIX(A, READ, SIDE, K) }, { ARRAY(TAU, READ, VALUE, K) },
                      { MATRIX(C, UPDATE, M, N) } },
        .complex_trans = BLASD_CONJ_TRANS,
        .takes_workspace = true,
        .check = lapack_check_ormqr, .quick_return = quick_return_ormqr,
        LAPACK_WORK(ormqr, M, N, K, K, 4),
    },
    [OP_GELS] = {
        .name = "gels",
        .summary = "B = the least-squares or least-norm solution of op(A) X = B, for A of full rank",
        .params = { P_LAYOUT, P_TRANS, P_M, P_N, P_NRHS, ARG_A, ARG_B, P_INFO },
        .operands = { { MATRIX(A, UPDATE, M, N), .adjust = lapack_adjust_gels },
                      { MATRIX(B, UPDATE, MAX_MN, NRHS) }, { INFO } },
        .complex_trans = BLASD_CONJ_TRANS,
        .takes_workspace = true,
        .check = lapack_check_sizes, LAPACK_WORK(gels, M, N, N, MIN_MN, 24),
    },
    [OP_SYEVD] = EIGENPROBLEM("evd", ALL_WORKSPACE),
    [OP_SYEV] = EIGENPROBLEM("ev", TAKES_RWORK),
    [OP_SYEVR] = {
        .summary = "w = the `found` eigenvalues of a Hermitian A in a range, and Z = their vectors",
        .params = { P_LAYOUT, P_JOBZ, P_RANGE, P_UPLO, P_N, ARG_A, P_VL, P_VU, P_IL, P_IU,
                    P_ABSTOL, P_FOUND, P_W, P_Z, P_LDZ, P_ISUPPZ, P_INFO },
        .operands = { { MATRIX(A, READ, N, N), .form = FORM_HERMITIAN }, { INTEGER(FOUND) },
                      { ARRAY(W, WRITE, REAL, N), .adjust = spectral_adjust_w },
                      { MATRIX(Z, WRITE, N, N), .adjust = spectral_adjust_z },
                      { ARRAY(ISUPPZ, WRITE, INDEX32, N), .adjust = spectral_adjust_isuppz },
                      { INFO } },
        .check = spectral_check_syevr, EIGEN_WORK("evr", syev, ALL_WORKSPACE),
    },
    [OP_SYGVD] = GENERALISED_EIGENPROBLEM("gvd", ALL_WORKSPACE),
    [OP_SYGV] = GENERALISED_EIGENPROBLEM("gv", TAKES_RWORK),
    [OP_GESDD] = {
        .name = "gesdd", SVD(P_JOBZ),
        .check = lapack_check_sizes, SVD_WORK(gesvd, TAKES_RWORK | TAKES_IWORK),
    },
    [OP_GESVD] = {
        .name = "gesvd", SVD(P_JOBU, P_JOBVT),
        .check = spectral_check_gesvd, SVD_WORK(gesvd, TAKES_RWORK),
    },
    [OP_GELSD] = {
        .name = "gelsd",
        .summary = "B = the least-squares solution of A X = B that has least norm, for any A",
        .params = { P_LAYOUT, P_M, P_N, P_NRHS, ARG_A, ARG_B, P_S, P_RCOND, P_RANK, P_INFO },
        .operands = { { MATRIX(A, READ, M, N) }, { MATRIX(B, UPDATE, MAX_MN, NRHS) },
                      { ARRAY(S, WRITE, REAL, MIN_MN) }, { INTEGER(RANK) }, { INFO } },
        .check = lapack_check_sizes, SVD_WORK(gelsd, TAKES_RWORK | TAKES_IWORK),
    },
};
/* clang-format on */
