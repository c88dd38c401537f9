#include "daemon/blas/handlers.h"
#include "daemon/blas/multiply.h"

void plan_gemm(struct plan *plan, const struct problem *p)
{
    multiply(plan, p->call->alpha, p->a, p->b, p->call->beta, p->c);
}
