/* NVBLAS: the Fortran routines of level 3, from ordinary memory. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "client/bench/cuda.h"
#include "client/bench/foreign.h"
#include "client/bench/host.h"

static void *handle;
static struct foreign_call bound;

/* It reads a file, which names the host BLAS, and ends the process if that cannot be loaded. */
static blasd_status configure(int device, struct error *err)
{
    char path[32];
    void *host;
    int file;

    if (foreign_load((const char *[]){ host_blas_file(), NULL }, &host, err))
        return error_prefix(err, "it needs a host BLAS");
    file = memfd_create("nvblas.conf", MFD_CLOEXEC);
    if (file < 0 || dprintf(file,
                            "NVBLAS_LOGFILE /dev/null\n"
                            "NVBLAS_CPU_BLAS_LIB %s\n"
                            "NVBLAS_GPU_LIST %d\n"
                            "NVBLAS_TILE_DIM 2048\n"
                            "NVBLAS_AUTOPIN_MEM_ENABLED\n",
                            host_blas_file(), device) < 0)
        return error_from_errno(err, "writing its configuration");
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    setenv("NVBLAS_CONFIG_FILE", path, 1);
    return BLASD_OK;
}

static blasd_status nvblas_open(struct setting *setting, char about[ABOUT_SIZE], struct error *err)
{
    const struct call *call = &setting->options->call;
    const char *file = getenv("NVBLAS_CONFIG_FILE");
    int device;

    if (!routine_is_compute_bound(&routines[call->op]) ||
        !routine_is_standard(&routines[call->op], call->precision) ||
        setting->options->memory != MEMORY_ORDINARY)
        return FAIL(err, BLASD_UNSUPPORTED,
                    "it offers only the standard level 3, from ordinary memory");
    if (cuda_open(setting->device, &device, err) || (!file && configure(device, err)))
        return err->status;
    snprintf(about, ABOUT_SIZE, "NVBLAS, %s", file ? file : "tiles of 2048, pinning");
    return cuda_load("nvblas", &handle, err);
}

static blasd_status nvblas_bind(const struct problem *problem, void *arrays[MAX_OPERANDS],
                                struct error *err)
{
    const struct call *call = &problem->call;
    char name[ROUTINE_NAME_SIZE];

    routine_name(call->op, call->precision, name);
    if (foreign_begin(&bound, handle, err, "%s_", name))
        return err->status;
    for (const enum param *p = routines[call->op].params; *p; p++)
        if (*p != P_LAYOUT)
            foreign_add_fortran_argument(&bound, problem, arrays, *p);
    return foreign_end(&bound, &ffi_type_void, err);
}

static blasd_status nvblas_call(struct error *err)
{
    (void)err;
    foreign_invoke(&bound);
    return BLASD_OK;
}

const struct library nvblas_library = {
    .name = "nvblas",
    .offers = OFFERS_BLAS,
    .column_major_only = true,
    .open = nvblas_open,
    .bind = nvblas_bind,
    .call = nvblas_call,
};
