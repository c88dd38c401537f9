/* A BLAS or LAPACK that the benchmark can time: ours, or a peer that it loads at run time. */
#ifndef CLIENT_BENCH_LIBRARY_H
#define CLIENT_BENCH_LIBRARY_H

#include "client/bench/options.h"
#include "client/bench/problem.h"

enum { ABOUT_SIZE = 256 };

struct setting {
    const struct bench_options *options;
    const char *device; /* the daemon's, which the peers must use too; set by opening ours */
};

enum offer { OFFERS_BLAS = 1, OFFERS_LAPACK = 2 };

/* Each library exists once, and keeps its own state. Functions that it has no use for are NULL. */
struct library {
    const char *name;
    unsigned offers;  /* enum offer */
    bool device_only; /* its calls take nothing but device memory */
    bool column_major_only;
    bool gives_v;     /* its SVD leaves V, with no gaps, where LAPACK's leaves V' */
    bool uses_mrrr;   /* for syevr, as LAPACK does */
    bool starts_warm; /* it has nothing to compile or load in its first call */
    int first_index;  /* of iamax */

    /* `about` gets its version, or its path. On failure nothing needs closing. */
    blasd_status (*open)(struct setting *setting, char about[ABOUT_SIZE], struct error *err);
    void (*close)(void);

    /* Device memory, or the library's counterpart of shared memory. */
    blasd_status (*allocate)(enum memory memory, int64_t bytes, void **pointer, struct error *err);
    void (*release)(enum memory memory, void *pointer);

    /* An upload is ordered before later calls; a download waits for earlier ones. */
    blasd_status (*upload)(void *device, const void *host, int64_t bytes, struct error *err);
    blasd_status (*download)(void *host, void *device, int64_t bytes, struct error *err);

    /* Prepares `call`. It keeps both arguments, and may exchange an array for one of its own. */
    blasd_status (*bind)(const struct problem *problem, void *arrays[MAX_OPERANDS],
                         struct error *err);
    blasd_status (*call)(struct error *err);
    blasd_status (*wait)(struct error *err);
};

extern const struct library blasd_library, cublas_library, cusolver_library, nvblas_library,
    clblast_library, host_library;

/* Ours comes first. */
enum { LIBRARY_COUNT = 6 };
extern const struct library *const libraries[LIBRARY_COUNT];

#endif
