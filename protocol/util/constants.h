#ifndef BLASD_CONSTANTS_H
#define BLASD_CONSTANTS_H

/* The outcome of a call. Numbers never change; later releases may append more. */
typedef enum blasd_status {
    BLASD_OK = 0,
    BLASD_INVALID_ARGUMENT = 1, /* blasd_last_error names it; nothing was touched */
    BLASD_NO_DAEMON = 2,        /* nothing answers on the socket */
    BLASD_LOST = 3,             /* the daemon went away; this call's outputs are unspecified */
    BLASD_FORKED = 4,           /* the connection belongs to the parent process */
    BLASD_UNSUPPORTED = 5,      /* the device or the daemon lacks the precision or the routine */
    BLASD_OUT_OF_MEMORY = 6,    /* on the host or on the device */
    BLASD_LIMIT = 7,            /* past one of the daemon's stated limits */
    BLASD_DENIED = 8,           /* not permitted for this user */
    BLASD_PROTOCOL_ERROR = 9,   /* the two sides do not understand each other */
    BLASD_DEVICE_ERROR = 10,    /* the OpenCL driver reported a failure */
    BLASD_SYSTEM_ERROR = 11,    /* a system call failed */
    BLASD_NOT_FOUND = 12        /* no matrix has that name */
} blasd_status;

/* These five take CBLAS's values. */
typedef enum blasd_layout { BLASD_ROW_MAJOR = 101, BLASD_COL_MAJOR = 102 } blasd_layout;
typedef enum blasd_transpose {
    BLASD_NO_TRANS = 111,
    BLASD_TRANS = 112,
    BLASD_CONJ_TRANS = 113
} blasd_transpose;
typedef enum blasd_uplo { BLASD_UPPER = 121, BLASD_LOWER = 122 } blasd_uplo;
typedef enum blasd_diag { BLASD_NON_UNIT = 131, BLASD_UNIT = 132 } blasd_diag;
typedef enum blasd_side { BLASD_LEFT = 141, BLASD_RIGHT = 142 } blasd_side;

/* A convolution turns its kernel by half a circle; a cross-correlation does not. */
typedef enum blasd_kernel_mode {
    BLASD_CROSS_CORRELATION = 151,
    BLASD_CONVOLUTION = 152
} blasd_kernel_mode;

/* Which eigenvectors or singular vectors to compute. The last two are only for the SVD. */
typedef enum blasd_job {
    BLASD_NO_VECTORS = 161,       /* LAPACK's N */
    BLASD_VECTORS = 162,          /* V, and A in the SVD */
    BLASD_THIN_VECTORS = 163,     /* S: the first min(m, n) */
    BLASD_OVERWRITE_VECTORS = 164 /* O: the same, written over A */
} blasd_job;

/* Which eigenvalues to compute. */
typedef enum blasd_range {
    BLASD_ALL_VALUES = 171,
    BLASD_BY_VALUE = 172, /* those above vl, up to and including vu */
    BLASD_BY_INDEX = 173  /* numbers il to iu, counted from 1 in ascending order */
} blasd_range;

#endif
