#include "client/dropin/offload.h"

#include <math.h>
#include <sys/mman.h>

#include "client/dropin/remote.h"
#include "client/dropin/unusual.h"
#include "client/perform.h"
#include "client/script.h"
#include "client/team.h"

/* How long to wait for a daemon while the host could answer, and when it could not. */
static const double PATIENCE_SECONDS = 2, PATIENCE_PER_EXPECTED = 20, FORCED_HELLO_SECONDS = 30;

/* For calls that the daemon refused. */
static const double REFUSAL_SECONDS = 30;

struct attempt {
    struct route route;
    const char *reason; /* to leave the call to the host, though nothing failed */
    bool connected;
};

static blasd_status perform_anyhow(struct blasd *b, void *argument, struct error *err)
{
    struct route *r = argument;
    struct task task;

    r->operands[OPERAND_RESULT] = r->arguments.result;
    b->link.patience = 0;
    return task_prepare(&task, b, &r->call, r->operands, err) ? err->status
                                                              : task_perform(&task, b, NULL, err);
}

void offload_or_die(struct route *r, const char *reason)
{
    struct error err;

    if (remote_run(perform_anyhow, r, sizeof *r, r->call.precision, FORCED_HELLO_SECONDS, &err))
        die("%s needs the daemon, as %s: %s", r->binding->name, reason, err.text);
}

static struct array output_of(const struct route *r)
{
    const enum operand output = call_output(&r->call);

    return array_of_operand(&r->call, output, r->operands[output]);
}

/* In advance, since a want of memory after a failure would leave no way to a right answer. */
static bool reserve_spare(struct route *r)
{
    const struct array output = output_of(r);
    void *spare;

    if (output.shape.access != ACCESS_UPDATE)
        return true;
    r->spare_bytes = 2 * (size_t)block_bytes(&output, array_whole(&output));
    spare = mmap(NULL, r->spare_bytes, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    r->spare = spare == MAP_FAILED ? NULL : spare;
    return r->spare;
}

static void release_spare(struct route *r)
{
    if (r->spare)
        munmap(r->spare, r->spare_bytes);
    r->spare = NULL;
}

static blasd_status try_daemon(struct attempt *attempt, struct blasd *b, struct error *err)
{
    struct route *r = &attempt->route;
    struct forecast *f = &r->forecast;
    struct offer offer = { .copiers = team_size((int64_t)f->traffic) };
    double start = now();
    struct task task;

    b->link.patience = PATIENCE_SECONDS;
    if (task_prepare(&task, b, &r->call, r->operands, err) ||
        task_quote(&task, b, &offer.quote, err))
        return err->status;
    offer.round_trip = now() - start;
    offer.new_ring = task_ring_bytes(&task, b) > b->ring_bytes ? task_ring_bytes(&task, b) : 0;
    attempt->reason = forecast_weigh(f, &offer);
    if (attempt->reason)
        return BLASD_OK;

    b->link.patience += PATIENCE_PER_EXPECTED * (f->seconds[ON_DAEMON] + offer.quote.backlog);
    if (script_fit_ring(b, offer.new_ring, err))
        return err->status;
    start = now();
    attempt->reason = unusual_operands(&r->call, r->operands);
    if (!attempt->reason && !reserve_spare(r))
        attempt->reason = "out of memory";
    if (attempt->reason)
        return BLASD_OK;
    task.finite_only = true;
    if (task_perform(&task, b, &r->finished, err))
        return err->status;
    forecast_learn(f, ON_DAEMON, now() - start);
    forecast_learn_result(f, ON_DAEMON, true);
    remote_report_success();
    return BLASD_OK;
}

/* It leaves as little as it can to a caller that may have jumped away. */
static blasd_status perform_if_faster(struct blasd *b, void *argument, struct error *err)
{
    struct attempt *attempt = argument;
    const blasd_status status = try_daemon(attempt, b, err);

    attempt->connected = true;
    forecast_withdraw(&attempt->route.forecast);
    if (!status || attempt->route.finished == 0)
        release_spare(&attempt->route);
    return status;
}

const char *offload_if_faster(struct route *r)
{
    static const char away[] = "the daemon is away";
    static atomic_flag told_of_size = ATOMIC_FLAG_INIT;
    struct attempt attempt = { .route = *r, .reason = away };
    blasd_status status = BLASD_OK;
    const double start = now();
    struct error err;

    if (!remote_is_resting())
        status = remote_run(perform_if_faster, &attempt, sizeof attempt, r->call.precision,
                            PATIENCE_SECONDS, &err);
    *r = attempt.route;
    forecast_withdraw(&r->forecast);
    if (status == NOT_FINITE) {
        forecast_learn_result(&r->forecast, ON_DAEMON, false);
        return "the result holds an Inf or a NaN";
    }
    if (status == BLASD_UNSUPPORTED) {
        forecast_postpone(&r->forecast, REFUSAL_SECONDS);
        return "the device cannot do it";
    }
    if (attempt.connected && (status == BLASD_LIMIT || status == BLASD_OUT_OF_MEMORY)) {
        forecast_postpone(&r->forecast, REFUSAL_SECONDS);
        if (!atomic_flag_test_and_set(&told_of_size))
            notify("using the host BLAS for some calls: %s", err.text);
        return "the daemon has no room for it";
    }
    if (status)
        remote_report_outage(&err, fmin(now() - start, PATIENCE_SECONDS));
    return status ? away : attempt.reason;
}

static struct block finished_block(const struct route *r, const struct array *output)
{
    return (struct block){ .rows = output->shape.rows, .cols = r->finished };
}

/* Zeros take their place: with the results as its input, the host might overflow for no reason. */
void offload_set_finished_aside(const struct route *r)
{
    if (!r->spare)
        return;
    const struct array output = output_of(r);

    array_gather(&output, finished_block(r, &output), r->spare);
    array_scatter(&output, finished_block(r, &output), r->spare + r->spare_bytes / 2);
}

void offload_put_finished_back(struct route *r)
{
    if (!r->spare)
        return;
    const struct array output = output_of(r);

    array_scatter(&output, finished_block(r, &output), r->spare);
    release_spare(r);
}

bool offload_result_is_finite(const struct route *r)
{
    const struct array output = output_of(r);

    return array_is_finite(&output, array_whole(&output), NULL);
}
