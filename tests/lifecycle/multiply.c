/* multiply [CONNECTIONS]: opens that many at once, and checks a matrix product on each. */
#include <blasd.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 96, MAX_CONNECTIONS = 8 };

static void check(blasd *b, blasd_status status)
{
    if (status != BLASD_OK) {
        fprintf(stderr, "status %d: %s\n", status, blasd_last_error(b));
        exit(EXIT_FAILURE);
    }
}

/* The elements are small whole numbers, so the product is exact. */
static int count_wrong_elements(blasd *b)
{
    static double x[N * N], y[N * N], product[N * N];
    int wrong = 0;

    for (int i = 0; i < N * N; i++) {
        x[i] = i % 7;
        y[i] = i % 11 - 5;
        product[i] = 0.5;
    }
    check(b, blasd_dgemm(b, BLASD_COL_MAJOR, BLASD_NO_TRANS, BLASD_NO_TRANS, N, N, N, 1.0, x, N, y,
                         N, 0.0, product, N));
    for (int i = 0; i < N * N; i++) {
        double sum = 0;

        for (int k = 0; k < N; k++)
            sum += x[i % N + k * N] * y[k + i / N * N];
        wrong += product[i] != sum;
    }
    return wrong;
}

int main(int argc, char **argv)
{
    const long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    static blasd *connections[MAX_CONNECTIONS];
    int wrong = 0;

    if (count < 1 || count > MAX_CONNECTIONS)
        return 2;
    for (long i = 0; i < count; i++)
        check(NULL, blasd_connect(NULL, &connections[i]));
    for (long i = 0; i < count; i++)
        wrong += count_wrong_elements(connections[i]);
    for (long i = 0; i < count; i++)
        blasd_disconnect(connections[i]);
    printf("%d wrong elements\n", wrong);
    return wrong > 0;
}
