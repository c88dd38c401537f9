#ifndef CLIENT_BENCH_HOST_H
#define CLIENT_BENCH_HOST_H

/* The file of the host BLAS to compare with: BLASD_HOST_BLAS, else OpenBLAS. */
const char *host_blas_file(void);

#endif
