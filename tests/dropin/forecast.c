/* Routing's choices over a long run of one product, on a simulated machine with its own clock. */
#include "client/dropin/forecast.h"

#include <math.h>

#include "protocol/util.h"
#include "tests/testing.h"

enum { N = 1024 };

/* Seconds for a call. Whatever they are, the daemon's quote is tempting. */
struct machine {
    double host, daemon;
    double hindered; /* the daemon's, within 0.13 s of a call on the host */
};

static double simulated;

__typeof__(clock_gettime) simulated_clock __asm__("__wrap_clock_gettime");

int simulated_clock(clockid_t clock, struct timespec *time)
{
    (void)clock;
    *time = (struct timespec){ (time_t)simulated, (long)(fmod(simulated, 1) * 1e9) };
    return 0;
}

/* Returns the time that the calls took, as a share of the host's alone. */
static double run(struct machine m, int calls)
{
    const struct call call = { OP_GEMM,
                               PREC_D,
                               .layout = BLASD_COL_MAJOR,
                               .transa = BLASD_NO_TRANS,
                               .transb = BLASD_NO_TRANS,
                               .m = N,
                               .n = N,
                               .k = N,
                               .lda = N,
                               .ldb = N,
                               .ldc = N,
                               .alpha.re = 1 };
    const struct offer offer = { { true, m.host / 100, 0, 50e9 }, .copiers = 10 };
    struct binding binding = { .host = &(struct host){ 0 } };
    const double start = simulated;
    double settled = 0;

    for (int i = 0; i < calls; i++) {
        struct forecast f = { 0 };
        const char *reason = forecast_begin(&f, &binding, &call);
        double seconds;

        if (!reason) {
            reason = forecast_weigh(&f, &offer);
            forecast_withdraw(&f);
        }
        seconds = reason ? m.host : simulated < settled ? m.hindered : m.daemon;
        simulated += seconds;
        settled = reason ? simulated + 0.13 : settled;
        forecast_learn(&f, reason ? ON_HOST : ON_DAEMON, seconds);
    }
    return (simulated - start) / calls / m.host;
}

static void a_daemon_that_is_only_hindered_wins_in_the_end(void **state)
{
    (void)state;
    assert_in_range(100 * run((struct machine){ 6e-3, 1.2e-3, 1.2e-3 }, 1000), 20, 22);
    assert_in_range(100 * run((struct machine){ 6e-3, 1.2e-3, 5.5e-3 }, 5000), 20, 24);
    assert_in_range(100 * run((struct machine){ 6e-3, 1.2e-3, 8e-3 }, 20000), 20, 24);
}

static void trying_a_slower_daemon_costs_little(void **state)
{
    (void)state;
    for (int calls = 300; calls < 100000; calls *= 3)
        for (int slower = 1; slower <= 4; slower++) {
            const double daemon = 6e-3 * slower;

            assert_in_range(100 * run((struct machine){ 6e-3, daemon, daemon }, calls), 99, 104);
            assert_in_range(100 * run((struct machine){ 6e-3, 5e-3, daemon }, calls), 80, 104);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_daemon_that_is_only_hindered_wins_in_the_end),
        cmocka_unit_test(trying_a_slower_daemon_costs_little),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
