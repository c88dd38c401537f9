#include "protocol/routines/quick_return.h"

bool quick_return_empty_vector(const struct call *call)
{
    return call->n <= 0;
}

bool quick_return_empty_matrix(const struct call *call)
{
    return call->m == 0 || call->n == 0;
}

bool quick_return_scal(const struct call *call)
{
    return call->n <= 0 || call->incx <= 0 || scalar_is(call->alpha, 1);
}

bool quick_return_axpy(const struct call *call)
{
    return call->n <= 0 || scalar_is(call->alpha, 0);
}

bool quick_return_axpby(const struct call *call)
{
    return call->n <= 0 || (scalar_is(call->alpha, 0) && scalar_is(call->beta, 1));
}

bool quick_return_rotm(const struct call *call)
{
    return call->n <= 0 || call->rotation[0] == -2;
}

bool quick_return_gemv(const struct call *call)
{
    return call->m == 0 || quick_return_axpby(call);
}

bool quick_return_ger(const struct call *call)
{
    return call->m == 0 || quick_return_axpy(call);
}

bool quick_return_syrk(const struct call *call)
{
    return call->n == 0 ||
           ((scalar_is(call->alpha, 0) || call->k == 0) && scalar_is(call->beta, 1));
}

bool quick_return_gemm(const struct call *call)
{
    return call->m == 0 || quick_return_syrk(call);
}

bool quick_return_convgemm(const struct call *call)
{
    return call->kernel_count == 0;
}

bool quick_return_getrs(const struct call *call)
{
    return call->n == 0 || call->nrhs == 0;
}

bool quick_return_ormqr(const struct call *call)
{
    return quick_return_empty_matrix(call) || call->k == 0;
}
