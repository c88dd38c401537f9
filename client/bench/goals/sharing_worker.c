/*
 * The clients that sharing.py starts, one role each. A role that ends with a result prints the time
 * on the monotonic clock at which it had it, and then checks it.
 */
#include <err.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "blasd.h"
#include "client/bench/cuda.h"
#include "client/bench/foreign.h"
#include "protocol/routines/reference/random.h"
#include "protocol/util/util.h"

#define MATRIX_NAME "bench"

enum { SMALL = 16, STREAM_DEPTH = 8, LINK_ROUNDS = 5 };
enum { PAUSE_MICROSECONDS = 50000, PAUSE_STEP = 30902 }; /* their ratio is the golden one */

static const char *device; /* the name of the daemon's, which CUDA must use too */
static blasd *connection;
static struct error peer_error;

static void ours(blasd_status status)
{
    if (status)
        errx(EXIT_FAILURE, "%s", blasd_last_error(connection));
}

static void theirs(blasd_status status)
{
    if (status)
        errx(EXIT_FAILURE, "%s", peer_error.text);
}

static void report(double figure)
{
    printf("%.9f\n", figure);
    fflush(stdout);
}

/* Eighths below 2, so that every sum is exact. */
static double *make_values(int64_t count)
{
    double *values = malloc((size_t)count * sizeof *values);

    if (!values)
        err(EXIT_FAILURE, "malloc");
    for (int64_t i = 0; i < count; i++)
        values[i] = (double)(i % 13) / 8;
    return values;
}

/* `product` should be the first column of A times A. */
static void check_square(int64_t n, const double *a, const double *product)
{
    for (int64_t i = 0; i < n; i++) {
        double sum = 0;

        for (int64_t k = 0; k < n; k++)
            sum += a[i + k * n] * a[k];
        if (product[i] != sum)
            errx(EXIT_FAILURE, "element %lld of the product is wrong", (long long)i);
    }
}

static void square(int64_t n, const double *a, double *c)
{
    ours(blasd_dgemm(connection, BLASD_COL_MAJOR, BLASD_NO_TRANS, BLASD_NO_TRANS, n, n, n, 1, a, n,
                     a, n, 0, c, n));
}

static double *allocate_on_device(int64_t count)
{
    void *array;

    ours(blasd_alloc(connection, BLASD_DEVICE, count * (int64_t)sizeof(double), &array));
    return array;
}

/* Every column is make_values(rows). */
static double *make_device_matrix(int64_t rows, int64_t cols)
{
    const int64_t column = rows * (int64_t)sizeof(double);
    double *values = make_values(rows), *matrix = allocate_on_device(rows * cols);

    ours(blasd_copy(connection, matrix, values, column));
    for (int64_t done = 1; done < cols; done *= 2)
        ours(blasd_copy(connection, matrix + done * rows, matrix,
                        column * min64(done, cols - done)));
    free(values);
    return matrix;
}

static bool input_has_ended(void)
{
    return poll(&(struct pollfd){ .fd = STDIN_FILENO, .events = POLLIN }, 1, 0) > 0;
}

/* Keeps calls queued until its input ends, and prints the seconds for each of a batch. */
static void stream(int64_t n, void (*call)(int64_t n, const double *a, double *c))
{
    double *a = make_device_matrix(n, n), *c = make_device_matrix(n, n);

    ours(blasd_dscal(connection, n * n, 1e-9, a, 1)); /* so that repeated solves stay finite */
    while (!input_has_ended()) {
        const double start = now();

        for (int i = 0; i < STREAM_DEPTH; i++)
            call(n, a, c);
        ours(blasd_sync(connection));
        report((now() - start) / STREAM_DEPTH);
    }
}

static void solve(int64_t n, const double *a, double *b)
{
    ours(blasd_dtrsm(connection, BLASD_COL_MAJOR, BLASD_LEFT, BLASD_LOWER, BLASD_NO_TRANS,
                     BLASD_UNIT, n, n, 1, a, n, b, n));
}

static void stream_products(int64_t n)
{
    stream(n, square);
}

static void stream_solves(int64_t n)
{
    stream(n, solve);
}

/*
 * As `stream`, for calls that are long enough without a queue. The matrix is random, as one of low
 * rank would leave divide and conquer nothing to do. A call may use two matrices in `vectors`.
 */
static void stream_decompositions(int64_t n, int32_t (*call)(int64_t n, double *a, double *values,
                                                             double *vectors))
{
    double *a = allocate_on_device(n * n), *values = allocate_on_device(n);
    double *vectors = allocate_on_device(2 * n * n), *elements = make_values(n * n);
    uint64_t random = 0;

    for (int64_t i = 0; i < n * n; i++)
        elements[i] = next_uniform(&random);
    ours(blasd_copy(connection, a, elements, n * n * (int64_t)sizeof *a));
    free(elements);
    while (!input_has_ended()) {
        const double start = now();
        const int32_t info = call(n, a, values, vectors);

        if (info)
            errx(EXIT_FAILURE, "info is %d", info);
        report(now() - start);
    }
}

static int32_t eigenvectors(int64_t n, double *a, double *values, double *vectors)
{
    int32_t info = -1;

    ours(blasd_copy(connection, vectors, a, n * n * (int64_t)sizeof *a));
    ours(blasd_dsyevd(connection, BLASD_COL_MAJOR, BLASD_VECTORS, BLASD_LOWER, n, vectors, n,
                      values, &info));
    return info;
}

static int32_t singular_vectors(int64_t n, double *a, double *values, double *vectors)
{
    int32_t info = -1;

    ours(blasd_dgesdd(connection, BLASD_COL_MAJOR, BLASD_VECTORS, n, n, a, n, values, vectors, n,
                      vectors + n * n, n, &info));
    return info;
}

static void stream_eigenproblems(int64_t n)
{
    stream_decompositions(n, eigenvectors);
}

static void stream_svds(int64_t n)
{
    stream_decompositions(n, singular_vectors);
}

/* Prints the seconds of small calls. The pauses make them arrive at any point of another's work. */
static void small_calls(int64_t count)
{
    double *a = make_values((int64_t)SMALL * SMALL), c[SMALL * SMALL];

    square(SMALL, a, c);
    for (int64_t i = 0; i < count; i++) {
        double start;

        usleep((useconds_t)(i * PAUSE_STEP % PAUSE_MICROSECONDS));
        start = now();
        square(SMALL, a, c);
        report(now() - start);
        check_square(SMALL, a, c);
    }
    free(a);
}

static void publish(int64_t n)
{
    ours(blasd_publish(connection, MATRIX_NAME, make_device_matrix(2 * n, n)));
}

static void open_named(int64_t n)
{
    double *x = make_values(2 * n), *y = make_values(2 * n), sum = 0;
    void *matrix;

    ours(blasd_open(connection, MATRIX_NAME, &matrix, NULL));
    ours(blasd_dgemv(connection, BLASD_COL_MAJOR, BLASD_NO_TRANS, 2 * n, n, 1, matrix, 2 * n, x, 1,
                     0, y, 1));
    report(now());
    for (int64_t i = 0; i < n; i++)
        sum += x[i];
    for (int64_t i = 0; i < 2 * n; i++)
        if (y[i] != x[i] * sum)
            errx(EXIT_FAILURE, "element %lld of the product is wrong", (long long)i);
    free(x);
    free(y);
}

static void first_of_blasd(int64_t n)
{
    double *a = make_values(2 * n * n), *c = a + n * n;

    square(n, a, c);
    report(now());
    check_square(n, a, c);
    free(a);
}

static void first_of_cublas(int64_t n)
{
    int (*create)(void **context);
    int (*dgemm)(void *context, int transa, int transb, int m, int n, int k, const double *alpha,
                 const void *a, int lda, const void *b, int ldb, const double *beta, void *c,
                 int ldc);
    const struct symbol symbols[] = { { "cublasCreate_v2", &create },
                                      { "cublasDgemm_v2", &dgemm },
                                      { 0 } };
    const int64_t bytes = n * n * (int64_t)sizeof(double);
    const int size = (int)n;
    double *a = make_values(2 * n * n), *c = a + n * n, one = 1, zero = 0;
    void *handle, *context, *on_device;
    int index;

    theirs(cuda_open(device, &index, &peer_error));
    theirs(cuda_load("cublas", &handle, &peer_error));
    theirs(foreign_find(handle, symbols, &peer_error));
    theirs(cuda_allocate(MEMORY_DEVICE, 2 * bytes, &on_device, &peer_error));
    theirs(cuda_upload(on_device, a, bytes, &peer_error));
    if (create(&context) || dgemm(context, 0, 0, size, size, size, &one, on_device, size, on_device,
                                  size, &zero, (char *)on_device + bytes, size))
        errx(EXIT_FAILURE, "cuBLAS failed");
    theirs(cuda_download(c, (char *)on_device + bytes, bytes, &peer_error));
    report(now());
    check_square(n, a, c);
    free(a);
}

/* Prints the least seconds in which CUDA moves a matrix up from pinned memory, and then down. */
static void time_link(int64_t n)
{
    const int64_t bytes = n * n * (int64_t)sizeof(double);
    void *pinned, *on_device;
    int index;

    theirs(cuda_open(device, &index, &peer_error));
    theirs(cuda_allocate(MEMORY_SHARED, bytes, &pinned, &peer_error));
    theirs(cuda_allocate(MEMORY_DEVICE, bytes, &on_device, &peer_error));
    for (int down = 0; down < 2; down++) {
        double least = 0;

        for (int round = 0; round < LINK_ROUNDS; round++) {
            double seconds = -now();

            theirs(down ? cuda_download(pinned, on_device, bytes, &peer_error)
                        : cuda_upload(on_device, pinned, bytes, &peer_error));
            theirs(cuda_wait(&peer_error));
            seconds += now();
            least = round == 0 || seconds < least ? seconds : least;
        }
        report(least);
    }
}

static const struct role {
    const char *name;
    void (*run)(int64_t n);
    bool connects;
} roles[] = {
    { "dgemm", stream_products, true },
    { "dtrsm", stream_solves, true },
    { "dsyevd", stream_eigenproblems, true },
    { "dgesdd", stream_svds, true },
    { "small", small_calls, true },
    { "publish", publish, true },
    { "open", open_named, true },
    { "blasd", first_of_blasd, true },
    { "cublas", first_of_cublas, false },
    { "link", time_link, false },
};

int main(int argc, char **argv)
{
    for (size_t i = 0; i < COUNT(roles) && argc == 4; i++) {
        if (strcmp(argv[1], roles[i].name) != 0)
            continue;
        if (roles[i].connects)
            ours(blasd_connect(NULL, &connection));
        device = argv[3];
        roles[i].run(strtoll(argv[2], NULL, 10));
        return EXIT_SUCCESS;
    }
    errx(2, "usage: ROLE N DEVICE");
}
