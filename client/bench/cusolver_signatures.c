#include "client/bench/cusolver_signatures.h"

/* clang-format off */
#define GENERIC_WORK WORK, WORK_BYTES, HOST_WORK, HOST_WORK_BYTES
#define GENERIC_QUERY WORK_BYTES, HOST_WORK_BYTES
#define TRTRI P_UPLO, P_DIAG, P_N, DATA_TYPE, P_A, P_LDA
#define SYEVD OPTIONS, P_JOBZ, P_UPLO, P_N, DATA_TYPE, P_A, P_LDA, REAL_TYPE, P_W, DATA_TYPE
#define SYGVD P_ITYPE, P_JOBZ, P_UPLO, P_N, P_A, P_LDA, P_B, P_LDB, P_W

/* The fastest of its SVDs, by a polar decomposition. V takes the place of V', with no gaps. */
#define GESVDP OPTIONS, SVD_JOB, THIN, P_M, P_N, DATA_TYPE, P_A, P_LDA, REAL_TYPE, P_S, \
    DATA_TYPE, P_U, P_LDU, DATA_TYPE, P_VT, P_N, DATA_TYPE

const struct signature cusolver_signatures[OP_COUNT] = {
    [OP_GETRF] = { { P_M, P_N, P_A, P_LDA, WORK, P_IPIV, P_INFO },
                   { P_M, P_N, P_A, P_LDA, WORK_ELEMENTS } },
    [OP_GETRS] = { { P_TRANS, P_N, P_NRHS, P_A, P_LDA, P_IPIV, P_B, P_LDB, P_INFO } },
    [OP_POTRF] = { { P_UPLO, P_N, P_A, P_LDA, WORK, WORK_ELEMENTS, P_INFO },
                   { P_UPLO, P_N, P_A, P_LDA, WORK_ELEMENTS } },
    [OP_POTRS] = { { P_UPLO, P_N, P_NRHS, P_A, P_LDA, P_B, P_LDB, P_INFO } },
    [OP_POTRI] = { { P_UPLO, P_N, P_A, P_LDA, WORK, WORK_ELEMENTS, P_INFO },
                   { P_UPLO, P_N, P_A, P_LDA, WORK_ELEMENTS } },
    [OP_TRTRI] = { { TRTRI, GENERIC_WORK, P_INFO }, { TRTRI, GENERIC_QUERY }, "Xtrtri" },
    [OP_GEQRF] = { { P_M, P_N, P_A, P_LDA, P_TAU, WORK, WORK_ELEMENTS, P_INFO },
                   { P_M, P_N, P_A, P_LDA, WORK_ELEMENTS } },
    [OP_ORGQR] = { { P_M, P_N, P_K, P_A, P_LDA, P_TAU, WORK, WORK_ELEMENTS, P_INFO },
                   { P_M, P_N, P_K, P_A, P_LDA, P_TAU, WORK_ELEMENTS } },
    [OP_ORMQR] = { { P_SIDE, P_TRANS, P_M, P_N, P_K, P_A, P_LDA, P_TAU, P_C, P_LDC, WORK,
                     WORK_ELEMENTS, P_INFO },
                   { P_SIDE, P_TRANS, P_M, P_N, P_K, P_A, P_LDA, P_TAU, P_C, P_LDC,
                     WORK_ELEMENTS } },
    [OP_SYEVD] = { { SYEVD, GENERIC_WORK, P_INFO }, { SYEVD, GENERIC_QUERY }, "Xsyevd" },
    [OP_SYGVD] = { { SYGVD, WORK, WORK_ELEMENTS, P_INFO }, { SYGVD, WORK_ELEMENTS } },
    [OP_GESDD] = { { GESVDP, GENERIC_WORK, P_INFO, PERTURBATION }, { GESVDP, GENERIC_QUERY },
                   "Xgesvdp" },
};
/* clang-format on */
