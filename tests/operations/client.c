/*
 * client [VERB ARGUMENT]...: does these through the C API, and ends at the first that fails, saying
 * why. It starts with a connection to any device.
 *
 *   device I     connects to that device instead
 *   multiply N   checks a product of that order from ordinary memory
 *   mix SEED     checks products of random orders, in random kinds of memory
 *   queue N      queues that many products on device memory; `sync -` waits for them
 *   batches N    queues ten batches of that many items, which have lists
 *   convolve N   queues a convolution of one 512 x 512 image with a kernel of that order
 *   factor N     queues a QR factorisation of that order
 *   endless KIND queues a call on little data that takes minutes or more: `kernel` is one launch,
 *                and `launches` is a great many
 *   shared MIB, alloc MIB   allocates shared or device memory
 *   publish NAME            publishes the last allocation; `open NAME` opens one
 *   report COST  tells the daemon a host's cost; `recall COST` checks that it has that one, or none
 *   hold FILE    creates the file, and waits until it is removed
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "client/transport/connection.h"
#include "tests/unit/api/support.h"

enum { MIXED_ROUNDS = 20, MIXED_PAUSE_MICROSECONDS = 500000 };
enum { QUEUED_ORDER = 256, POLL_MICROSECONDS = 5000 };

static blasd *b;
static void *memory;

static blasd_status choose_device(const char *index)
{
    blasd_disconnect(b);
    return blasd_connect_device(NULL, (int)strtol(index, NULL, 10), &b);
}

static blasd_status multiply(const char *order)
{
    if (!multiplies_right(b, strtol(order, NULL, 10), (int[]){ ORDINARY, ORDINARY, ORDINARY }, 0))
        errx(EXIT_FAILURE, "the product is wrong");
    return BLASD_OK;
}

static blasd_status mix(const char *seed)
{
    unsigned short random[3] = { 0, (unsigned short)strtol(seed, NULL, 10) };

    for (int round = 0; round < MIXED_ROUNDS; round++) {
        int kinds[3];

        /* A device that is never free would get no calls from the drop-in libraries. */
        usleep((useconds_t)(nrand48(random) % MIXED_PAUSE_MICROSECONDS));
        for (size_t i = 0; i < COUNT(kinds); i++)
            kinds[i] = (int)(nrand48(random) % KIND_COUNT);
        if (!multiplies_right(b, 1 + nrand48(random) % QUEUED_ORDER, kinds, round))
            errx(EXIT_FAILURE, "a product is wrong, with seed %s", seed);
    }
    return BLASD_OK;
}

static blasd_status queue(const char *count)
{
    const int64_t n = QUEUED_ORDER;
    double *a = new_doubles(b, BLASD_DEVICE, 2 * n * n);
    blasd_status status = BLASD_OK;

    for (long i = strtol(count, NULL, 10); i > 0 && !status; i--)
        status = add_product(b, n, a, a, a + n * n, n);
    return status;
}

static blasd_status batches(const char *size)
{
    const int64_t count = strtol(size, NULL, 10);
    int64_t *offsets = malloc((size_t)count * sizeof *offsets);
    float *alphas = calloc((size_t)count, sizeof *alphas);
    blasd_status status = blasd_alloc(b, BLASD_DEVICE, count * (int64_t)sizeof(float), &memory);

    for (int64_t i = 0; i < count; i++)
        offsets[i] = i;
    for (int i = 0; i < 10 && !status; i++)
        status = blasd_saxpy_batched(b, 1, alphas, memory, offsets, 1, memory, offsets, 1, count);
    free(offsets);
    free(alphas);
    return status;
}

static blasd_status convolve(const char *order)
{
    const int64_t side = 512, k = strtol(order, NULL, 10);
    const blasd_status status =
        blasd_alloc(b, BLASD_DEVICE, 2 * side * side * (int64_t)sizeof(float), &memory);

    return status ? status
                  : blasd_sconvgemm(b, BLASD_CONVOLUTION, 1, side, side, k, k, 0, 0, 1, 1, 1, 1, 1,
                                    1, memory, memory, (float *)memory + side * side);
}

static blasd_status factor(const char *order)
{
    const int64_t n = strtol(order, NULL, 10);
    double *a = new_doubles(b, BLASD_DEVICE, n * n + n);

    return blasd_dgeqrf(b, BLASD_COL_MAJOR, n, n, a, n, a + n * n);
}

static blasd_status endless(const char *kind)
{
    enum { ORDER = 1024, ITEMS = 1 << 20 };
    double *x;

    if (strcmp(kind, "kernel") == 0) {
        x = new_doubles(b, BLASD_DEVICE, 2);
        return blasd_ddot(b, (int64_t)1 << 40, x, 0, x, 0, x + 1);
    }
    x = new_doubles(b, BLASD_DEVICE, (int64_t)ORDER * ORDER + ITEMS);
    return blasd_dconvgemm(b, BLASD_CONVOLUTION, 1, 1, 1, ORDER, ORDER, ORDER / 2, ORDER / 2, 2, 2,
                           1, 1, 1, ITEMS / 2, x, x, x + (int64_t)ORDER * ORDER);
}

static blasd_status synchronise(const char *ignored)
{
    (void)ignored;
    return blasd_sync(b);
}

static blasd_status allocate_shared(const char *size)
{
    return blasd_alloc(b, BLASD_SHARED, strtol(size, NULL, 10) * MIB, &memory);
}

static blasd_status allocate(const char *size)
{
    return blasd_alloc(b, BLASD_DEVICE, strtol(size, NULL, 10) * MIB, &memory);
}

static blasd_status publish(const char *name)
{
    return blasd_publish(b, name, memory);
}

static blasd_status open_named(const char *name)
{
    return blasd_open(b, name, &memory, NULL);
}

static double exchange_cost(const char *reported)
{
    const msgpack_object *reply;
    struct error failure;
    double cost = 0;

    request_begin(&b->link.out, "host_cost", REPLY_WANTED);
    put_int(&b->link.out, "key", 1);
    if (reported)
        put_real(&b->link.out, "cost", strtod(reported, NULL));
    if (link_ask(&b->link, &reply, &failure))
        errx(EXIT_FAILURE, "%s", failure.text);
    as_real(get_field(reply, "cost"), &cost);
    return cost;
}

static blasd_status report(const char *cost)
{
    exchange_cost(cost);
    return BLASD_OK;
}

static blasd_status recall(const char *expected)
{
    const double cost = exchange_cost(NULL);

    if (cost != strtod(expected, NULL))
        errx(EXIT_FAILURE, "the daemon remembers %g", cost);
    return BLASD_OK;
}

static blasd_status hold(const char *file)
{
    if (close(creat(file, 0600)) != 0)
        err(EXIT_FAILURE, "%s", file);
    while (access(file, F_OK) == 0)
        usleep(POLL_MICROSECONDS);
    return BLASD_OK;
}

static blasd_status obey(const char *verb, const char *argument)
{
    static const struct {
        const char *name;
        blasd_status (*run)(const char *argument);
    } verbs[] = {
        { "device", choose_device },
        { "multiply", multiply },
        { "queue", queue },
        { "sync", synchronise },
        { "alloc", allocate },
        { "publish", publish },
        { "shared", allocate_shared },
        { "open", open_named },
        { "hold", hold },
        { "mix", mix },
        { "batches", batches },
        { "convolve", convolve },
        { "factor", factor },
        { "endless", endless },
        { "report", report },
        { "recall", recall },
    };

    for (size_t i = 0; i < COUNT(verbs); i++)
        if (argument && strcmp(verb, verbs[i].name) == 0)
            return verbs[i].run(argument);
    errx(2, "cannot %s", verb);
}

int main(int argc, char **argv)
{
    blasd_status status = blasd_connect(NULL, &b);

    for (int i = 1; i < argc && !status; i += 2)
        status = obey(argv[i], argv[i + 1]);
    if (status)
        errx(EXIT_FAILURE, "%s: %s", blasd_strerror(status), blasd_last_error(b));
    return EXIT_SUCCESS;
}
