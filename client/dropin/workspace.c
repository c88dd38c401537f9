#include "client/dropin/workspace.h"

#include "protocol/util/util.h"

/* The order up to which LAPACK's divide and conquer does not divide. */
enum { LEAF_ORDER = 25 };

static struct workspace for_syevd(const struct call *call, bool is_complex)
{
    const int64_t n = call->n;

    if (n <= 1)
        return (struct workspace){ 0 };
    if (call->jobz == BLASD_NO_VECTORS)
        return (struct workspace){ is_complex ? n + 1 : 2 * n + 1, n };
    return (struct workspace){ is_complex ? n * (n + 2) : 2 * n * (n + 3) + 1, n * (2 * n + 5) + 1,
                               5 * n + 3 };
}

static int64_t for_gesdd(const struct call *call, bool is_complex)
{
    const int64_t k = min64(call->m, call->n), longer = max64(call->m, call->n);

    switch (call->jobz) {
    case BLASD_NO_VECTORS:
        return is_complex ? 2 * k + longer : 3 * k + max64(longer, 7 * k);
    case BLASD_OVERWRITE_VECTORS:
        return is_complex ? 2 * k * (k + 1) + longer : 3 * k + max64(longer, k * (5 * k + 4));
    case BLASD_THIN_VECTORS:
        return is_complex ? k * (k + 3) : k * (4 * k + 7);
    default:
        return (is_complex ? k * (k + 2) : k * (4 * k + 6)) + longer;
    }
}

static int64_t for_gelsd(const struct call *call, bool is_complex)
{
    const int64_t k = min64(call->m, call->n);
    int64_t levels = 1;

    if (is_complex)
        return 2 * k + max64(k * call->nrhs, max64(call->m, call->n));
    while ((int64_t)(LEAF_ORDER + 1) << levels <= k)
        levels++;
    return k * (12 + 2 * LEAF_ORDER + 8 * levels + call->nrhs) +
           (LEAF_ORDER + 1) * (LEAF_ORDER + 1);
}

static struct workspace lengths_for(const struct call *call)
{
    const bool is_complex = precision_is_complex(call->precision);
    const int64_t n = call->n, k = min64(call->m, n), longer = max64(call->m, n);

    switch (call->op) {
    case OP_SYEVD:
    case OP_SYGVD:
        return for_syevd(call, is_complex);
    case OP_SYEV:
    case OP_SYGV:
        return (struct workspace){ (is_complex ? 2 : 3) * n - 1 };
    case OP_SYEVR:
        return (struct workspace){ (is_complex ? 2 : 26) * n, 24 * n, 10 * n };
    case OP_GESDD:
        return (struct workspace){ for_gesdd(call, is_complex) };
    case OP_GESVD:
        return (struct workspace){ is_complex ? 2 * k + longer : 3 * k + max64(longer, 2 * k) };
    case OP_GELSD:
        return (struct workspace){ for_gelsd(call, is_complex) };
    case OP_GELS:
        return (struct workspace){ k + max64(k, call->nrhs) };
    default:
        return (struct workspace){ call->side == BLASD_RIGHT ? call->m : n };
    }
}

struct workspace documented_workspace(const struct call *call)
{
    const struct workspace w = lengths_for(call);

    return (struct workspace){ max64(w.lwork, 1), max64(w.lrwork, 1), max64(w.liwork, 1) };
}
