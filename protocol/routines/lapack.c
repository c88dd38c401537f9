#include "protocol/routines/lapack.h"

static blasd_status require_at_most(const struct call *call, enum param size, int64_t most,
                                    const char *words, struct error *err)
{
    const long long value = call_integer(call, size);

    if (value <= most)
        return BLASD_OK;
    error_set(err, BLASD_INVALID_ARGUMENT, "is %lld; it must be at most %s", value, words);
    return call_blame(call, size, err);
}

blasd_status lapack_check_sizes(const struct call *call, struct error *err)
{
    for (const enum param *p = routines[call->op].params; *p; p++)
        if (param_is(*p, KIND_SIZE) && require_at_most(call, *p, INT32_MAX, "2^31 - 1", err))
            return err->status;
    return BLASD_OK;
}

blasd_status lapack_check_orgqr(const struct call *call, struct error *err)
{
    if (require_at_most(call, P_N, call->m, "m", err) ||
        require_at_most(call, P_K, call->n, "n", err))
        return err->status;
    return lapack_check_sizes(call, err);
}

blasd_status lapack_check_ormqr(const struct call *call, struct error *err)
{
    if (require_at_most(call, P_K, call_dim(call, DIM_SIDE), call->side == BLASD_LEFT ? "m" : "n",
                        err))
        return err->status;
    return lapack_check_sizes(call, err);
}

void lapack_adjust_gels(const struct call *call, struct operand_shape *a)
{
    if (call->nrhs == 0)
        a->access = ACCESS_NONE;
}

static double size(const struct call *call, enum dim dim)
{
    return (double)call_dim(call, dim);
}

static double n_cubed(const struct call *call)
{
    return size(call, DIM_N) * size(call, DIM_N) * size(call, DIM_N);
}

double terms_of_getrf(const struct call *call)
{
    const double k = size(call, DIM_MIN_MN);

    return k * k * (size(call, DIM_MAX_MN) - k / 3) / 2;
}

double terms_of_getrs(const struct call *call)
{
    return size(call, DIM_N) * size(call, DIM_N) * size(call, DIM_NRHS);
}

double terms_of_gesv(const struct call *call)
{
    return n_cubed(call) / 3 + terms_of_getrs(call);
}

double terms_of_getri(const struct call *call)
{
    return 2 * n_cubed(call) / 3;
}

double terms_of_potrf(const struct call *call)
{
    return n_cubed(call) / 6;
}

double terms_of_posv(const struct call *call)
{
    return terms_of_potrf(call) + terms_of_getrs(call);
}

double terms_of_potri(const struct call *call)
{
    return n_cubed(call) / 3;
}

double terms_of_trtrs(const struct call *call)
{
    return terms_of_getrs(call) / 2;
}

double terms_of_geqrf(const struct call *call)
{
    return 2 * terms_of_getrf(call);
}

double terms_of_orgqr(const struct call *call)
{
    const double m = size(call, DIM_M), n = size(call, DIM_N), k = size(call, DIM_K);

    return k * (2 * m * n - (m + n) * k + 2 * k * k / 3);
}

double terms_of_ormqr(const struct call *call)
{
    const double order = size(call, DIM_SIDE), k = size(call, DIM_K);

    return k * (2 * order - k) * size(call, call->side == BLASD_LEFT ? DIM_N : DIM_M);
}

double terms_of_gels(const struct call *call)
{
    const double k = size(call, DIM_MIN_MN), nrhs = size(call, DIM_NRHS);

    return nrhs == 0 ? 0 : terms_of_geqrf(call) + k * (2 * size(call, DIM_MAX_MN) - k / 2) * nrhs;
}
