#include "client/dropin/remote.h"

#include <math.h>
#include <stdatomic.h>

#include "client/dropin/journal.h"

static const double MIN_REST_SECONDS = 2, REST_PER_WASTE = 30;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct blasd *connection;
static int cancel_state; /* of the thread that holds the lock */

static _Atomic double rest_until;
static atomic_flag reported = ATOMIC_FLAG_INIT;

static void after_fork_in_child(void)
{
    pthread_mutex_init(&lock, NULL);
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

static void disconnect(void)
{
    struct blasd *old = connection;

    connection = NULL; /* first, as another thread may fork */
    connection_close(old);
}

static void unlock(void)
{
    const int state = cancel_state;

    pthread_mutex_unlock(&lock);
    pthread_setcancelstate(state, NULL);
}

blasd_status remote_enter(double patience, struct blasd **out, struct error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int state;

    pthread_once(&once, watch_forks);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    pthread_mutex_lock(&lock);
    cancel_state = state;
    if (!connection || connection_enter(connection, err)) {
        disconnect();
        if (connection_open(NULL, DEVICE_ANY, patience, &connection, err) ||
            connection_enter(connection, err)) {
            unlock();
            return err->status;
        }
    }
    *out = connection;
    return BLASD_OK;
}

blasd_status remote_leave(blasd_status status, const struct error *err)
{
    if (connection_leave(connection, status, err) == BLASD_LOST)
        disconnect();
    unlock();
    return status;
}

bool remote_is_resting(void)
{
    return now() < rest_until;
}

void remote_report_outage(const struct error *err, double wasted)
{
    rest_until = now() + fmax(MIN_REST_SECONDS, REST_PER_WASTE * wasted);
    if (!atomic_flag_test_and_set(&reported))
        say("using the host BLAS for now: %s%s", err->text,
            err->status == BLASD_LOST ? "; `blasctl status` tells whether it is back" : "");
}

void remote_report_success(void)
{
    atomic_flag_clear(&reported);
}
