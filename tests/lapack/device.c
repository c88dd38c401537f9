/* Factors that stay on the device: in queued calls, and published for another process. */
#include <math.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/lapack/binding.h"
#include "tests/lapack/suites.h"
#include "tests/unit/api/support.h"

enum { ORDER = 70, SYSTEMS = 3 };

static const blasd_layout COLUMNS = BLASD_COL_MAJOR;

/* One allocation holds everything, so that it can be copied or published whole. */
struct system {
    double a[ORDER * ORDER], b[SYSTEMS][ORDER], tau[ORDER];
    int32_t ipiv[ORDER], info[SYSTEMS];
};

static double solution(int system, int i)
{
    return (i + 1) * (system + 1) % 7 - 3;
}

/* A is positive definite, with its rows in reverse order if it is to need pivots. */
static void fill(struct system *s, bool reversed)
{
    *s = (struct system){ .info = { -1, -1, -1 } };
    for (int j = 0; j < ORDER; j++) {
        for (int i = 0; i < ORDER; i++) {
            const int row = reversed ? ORDER - 1 - i : i;
            const double element = i == j ? 3 * ORDER : (i * j + i + j) % 5 - 2;

            s->a[row + j * ORDER] = element;
            for (int k = 0; k < SYSTEMS; k++)
                s->b[k][row] += element * solution(k, j);
        }
    }
}

static bool is_solution(int system, const double *x)
{
    for (int i = 0; i < ORDER; i++)
        if (!(fabs(x[i] - solution(system, i)) < 1e-13))
            return false;
    return true;
}

static struct system *upload(const struct system *host)
{
    void *device;

    assert_ok(blasd_alloc(connection, BLASD_DEVICE, sizeof *host, &device));
    assert_ok(blasd_copy(connection, device, host, sizeof *host));
    return device;
}

static void download(struct system *host, struct system *device, int calls_made)
{
    assert_ok(blasd_copy(connection, host, device, sizeof *host));
    assert_ok(blasd_free(connection, device));
    daemon_calls += calls_made;
}

static void queued_solves_share_one_factorisation(void **state)
{
    struct system host, *d;

    (void)state;
    fill(&host, true);
    d = upload(&host);
    assert_ok(blasd_dgetrf(connection, COLUMNS, ORDER, ORDER, d->a, ORDER, d->ipiv, d->info));
    for (int k = 0; k < SYSTEMS; k++)
        assert_ok(blasd_dgetrs(connection, COLUMNS, BLASD_NO_TRANS, ORDER, 1, d->a, ORDER, d->ipiv,
                               d->b[k], ORDER));
    download(&host, d, 1 + SYSTEMS);
    assert_true(host.info[0] == 0 && host.ipiv[0] == ORDER);
    for (int k = 0; k < SYSTEMS; k++)
        assert_true(is_solution(k, host.b[k]));
}

static void queued_calls_solve_by_qr(void **state)
{
    struct system host, *d;

    (void)state;
    fill(&host, true);
    d = upload(&host);
    assert_ok(blasd_dgeqrf(connection, COLUMNS, ORDER, ORDER, d->a, ORDER, d->tau));
    assert_ok(blasd_dormqr(connection, COLUMNS, BLASD_LEFT, BLASD_TRANS, ORDER, SYSTEMS, ORDER,
                           d->a, ORDER, d->tau, d->b[0], ORDER));
    assert_ok(blasd_dtrtrs(connection, COLUMNS, BLASD_UPPER, BLASD_NO_TRANS, BLASD_NON_UNIT, ORDER,
                           SYSTEMS, d->a, ORDER, d->b[0], ORDER, d->info));
    download(&host, d, 3);
    assert_int_equal(host.info[0], 0);
    for (int k = 0; k < SYSTEMS; k++)
        assert_true(is_solution(k, host.b[k]));
}

static void a_positive_info_skips_no_later_call(void **state)
{
    struct system indefinite, definite, host, *first, *second;

    (void)state;
    fill(&indefinite, false);
    fill(&definite, false);
    indefinite.a[40 * (ORDER + 1)] = -1;
    first = upload(&indefinite);
    second = upload(&definite);
    for (struct system **d = (struct system *[]){ first, second, NULL }; *d; d++)
        assert_ok(blasd_dposv(connection, COLUMNS, BLASD_LOWER, ORDER, 1, (*d)->a, ORDER,
                              (*d)->b[0], ORDER, (*d)->info));
    assert_ok(blasd_sync(connection));
    download(&host, first, 1);
    assert_int_equal(host.info[0], 41);
    assert_true(host.b[0][0] == indefinite.b[0][0] &&
                host.b[0][ORDER - 1] == indefinite.b[0][ORDER - 1]);
    download(&host, second, 1);
    assert_true(host.info[0] == 0 && is_solution(0, host.b[0]));
}

static bool solves_with_published_factors(double *x)
{
    const struct system *d;
    void *memory;
    blasd *b;

    if (blasd_connect_device(NULL, blasd_device_index(connection), &b) ||
        blasd_open(b, "factors", &memory, NULL))
        return false;
    d = memory;
    return !blasd_dgetrs(b, COLUMNS, BLASD_NO_TRANS, ORDER, 1, d->a, ORDER, d->ipiv, x, ORDER) &&
           is_solution(0, x);
}

static void another_process_uses_published_factors(void **state)
{
    struct system host, *d;
    int32_t info;
    int status;

    (void)state;
    fill(&host, true);
    d = upload(&host);
    assert_ok(blasd_dgetrf(connection, COLUMNS, ORDER, ORDER, d->a, ORDER, d->ipiv, d->info));
    assert_ok(blasd_publish(connection, "factors", d));
    assert_refused(blasd_dgetri(connection, COLUMNS, ORDER, d->a, ORDER, d->ipiv, &info),
                   "read-only");
    assert_ok(blasd_free(connection, d));

    const pid_t child = fork();

    if (child == 0)
        _exit(!solves_with_published_factors(host.b[0]));
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_ok(blasd_unpublish(connection, "factors"));
    daemon_calls += 2;
}

int test_device_factors(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(queued_solves_share_one_factorisation),
        cmocka_unit_test(queued_calls_solve_by_qr),
        cmocka_unit_test(a_positive_info_skips_no_later_call),
        cmocka_unit_test(another_process_uses_published_factors),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
