#include "client/dropin/host_speed.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "client/dropin/dependencies.h"
#include "client/dropin/emulate.h"
#include "client/util/signals.h"
#include "protocol/routines/sample.h"
#include "protocol/util/cpus.h"
#include "protocol/util/util.h"

/* OpenBLAS uses one thread up to m n k = 2^18, and a quarter of that or less in complex precisions.
 */
enum { REAL_SAMPLE_ORDER = 48, COMPLEX_SAMPLE_ORDER = 24 };

/* The product is repeated for this long, as a core takes a while to reach its speed. */
static const double SAMPLE_SECONDS = 200e-6;
enum { LEAST_SAMPLE_ROUNDS = 3 };

/* By these a host that does not say how many threads it has may have been given some. */
static const char *const thread_variables[] = { "BLIS_NUM_THREADS", "OMP_NUM_THREADS" };

/* With signals blocked, because a jump out of the search would leave a lock of the loader's held.
 */
static void find_thread_functions(struct host *host)
{
    char openblas[SYMBOL_SIZE];
    sigset_t signals;
    void *count;

    symbol_spell(host->naming, "openblas_get_num_threads", openblas);
    block_signals(&signals);
    count = dependencies_find(&host->object, openblas);
    host->count_threads = count ? count : dependencies_find(&host->object, "MKL_Get_Max_Threads");
    host->set_own_threads =
        count ? NULL : dependencies_find(&host->object, "MKL_Set_Num_Threads_Local");
    host->has_searched = true;
    restore_signals(&signals);
}

int host_threads(struct host *host)
{
    if (!host->has_searched)
        find_thread_functions(host);
    return host->count_threads ? (int)max64(host->count_threads(), 1) : usable_cpus();
}

/* 0 if the variable is not set. */
static long threads_in(const char *variable)
{
    const char *value = getenv(variable);

    return value ? strtol(value, NULL, 10) : 0;
}

/* The best of some products of zeros, which raise no floating-point flag. */
static double sample_rate(const struct binding *binding, enum precision precision)
{
    const int64_t n = precision_is_complex(precision) ? COMPLEX_SAMPLE_ORDER : REAL_SAMPLE_ORDER;
    const struct call call = sample_from_model(
        &(struct call){ OP_GEMM, precision, .m = n, .n = n, .k = n, .alpha.re = 1 });
    const size_t bytes = (size_t)(n * n * precision_size(precision));
    /* Not from malloc, whose later choices for the program depend on what has been freed. */
    char *memory =
        mmap(NULL, 2 * bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const double end = now() + SAMPLE_SECONDS;
    double rate = 0;

    if (memory == MAP_FAILED)
        return 0;
    for (int round = 0; round < LEAST_SAMPLE_ROUNDS || now() < end; round++) {
        const double start = now();

        host_gemm(binding, &call, memory, memory, memory + bytes);
        rate = fmax(rate, call_flops(&call) / fmax(now() - start, 1e-9));
    }
    munmap(memory, 2 * bytes);
    return rate;
}

/* MKL and BLIS would wake their threads even for the tiny product. MKL can be told not to. */
static double sample_one_thread(const struct binding *binding)
{
    const struct host *host = binding->host;
    sigset_t signals;
    double rate;
    int before;

    for (size_t i = 0; i < COUNT(thread_variables) && !host->count_threads; i++)
        if (threads_in(thread_variables[i]) > 1)
            return 0;
    if (!host->set_own_threads)
        return sample_rate(binding, binding->symbol->precision);
    block_signals(&signals); /* a jump would leave the program with one thread */
    before = host->set_own_threads(1);
    rate = sample_rate(binding, binding->symbol->precision);
    host->set_own_threads(before);
    restore_signals(&signals);
    return rate;
}

double host_thread_rate(const struct binding *binding)
{
    _Atomic double *rate = &binding->host->thread_rate[binding->symbol->precision];

    if (*rate == 0 && binding->gemm)
        *rate = sample_one_thread(binding);
    return *rate;
}

uint64_t host_identity(const struct host *host)
{
    uint64_t identity =
        hash_bytes(host->path, strlen(host->path)) + (uint64_t)(host->end - host->start);

    for (size_t i = 0; i < COUNT(thread_variables) && !host->count_threads; i++)
        identity += (uint64_t)threads_in(thread_variables[i]) << (32 + 16 * i);
    return identity;
}
