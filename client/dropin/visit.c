#include "client/dropin/visit.h"

#include <errno.h>
#include <math.h>
#include <stdatomic.h>

#include "client/dropin/emulate.h"
#include "client/dropin/flavour.h"
#include "client/dropin/host.h"
#include "client/dropin/remote.h"
#include "client/dropin/settings.h"
#include "client/perform.h"
#include "client/script.h"
#include "client/team.h"

/* A product of order 128. Below it, even deciding would cost a visible share of the call. */
#define SMALL_SIZE ((uint64_t)1 << 21)

/* How long to wait for a daemon while the host could answer, and when it could not. */
static const double PATIENCE_SECONDS = 2, PATIENCE_PER_EXPECTED = 20, FORCED_HELLO_SECONDS = 30;

/* For calls that the daemon refused. */
static const double REFUSAL_SECONDS = 30;

/* A host's CBLAS calls its Fortran routines, which are ours. Only the outer call is routed. */
static _Thread_local bool host_at_work;

static void resolve(const struct visit *v)
{
    struct entry *entry = v->entry;

    if (entry->resolved)
        return;
    host_resolve(entry, &v->call, v->caller);
    if (entry->host && settings()->log == LOG_NOTHING && settings()->mode != MODE_REQUIRE)
        entry->limit = settings()->mode == MODE_OFF ? UINT64_MAX : SMALL_SIZE;
}

static bool host_can_answer(const struct visit *v)
{
    resolve(v);
    return v->entry->host || v->call.op == OP_AXPBY || (can_emulate(v->call.op) && v->entry->gemm);
}

static void force_on_daemon(struct visit *v, const char *reason)
{
    blasd_status status;
    struct error err;
    struct task task;
    struct blasd *b;

    status = remote_enter(FORCED_HELLO_SECONDS, &b, &err);
    if (!status) {
        b->link.patience = 0;
        status = task_prepare(&task, b, &v->call, v->operands, &err);
        status = remote_leave(status ? status : task_perform(&task, b, NULL, &err), &err);
    }
    if (status)
        die("%s needs the daemon, as %s: %s", v->entry->name, reason, err.text);
    journal_call(&v->call, ON_DAEMON, reason, v->forecast.seconds);
}

/* Leaves *reason NULL if the daemon did the call. */
static blasd_status bargain(struct visit *v, struct blasd *b, const char **reason,
                            struct error *err)
{
    struct forecast *f = &v->forecast;
    struct offer offer = { .copiers = team_size((int64_t)f->traffic) };
    double start = now();
    struct task task;

    b->link.patience = PATIENCE_SECONDS;
    if (task_prepare(&task, b, &v->call, v->operands, err) ||
        task_quote(&task, b, &offer.quote, err))
        return err->status;
    offer.round_trip = now() - start;
    offer.new_ring = task_ring_bytes(&task, b) > b->ring_bytes ? task_ring_bytes(&task, b) : 0;
    *reason = forecast_weigh(f, &offer);
    if (*reason)
        return BLASD_OK;

    b->link.patience += PATIENCE_PER_EXPECTED * (f->seconds[ON_DAEMON] + offer.quote.backlog);
    if (script_fit_ring(b, offer.new_ring, err))
        return err->status;
    start = now();
    if (task_perform(&task, b, &v->finished, err))
        return err->status;
    forecast_learn(f, ON_DAEMON, now() - start);
    remote_report_success();
    return BLASD_OK;
}

/* Returns the reason to leave the call to the host, or NULL once the daemon has done it. */
static const char *offer_to_daemon(struct visit *v)
{
    static const char away[] = "the daemon is away";
    static atomic_flag told_of_size = ATOMIC_FLAG_INIT;
    const char *reason = forecast_begin(&v->forecast, v->entry, &v->call);
    blasd_status status = BLASD_OK;
    const double start = now();
    bool too_large = false;
    struct error err;
    struct blasd *b;

    if (reason)
        return reason;
    if (remote_is_resting()) {
        reason = away;
    } else if (!(status = remote_enter(PATIENCE_SECONDS, &b, &err))) {
        status = remote_leave(bargain(v, b, &reason, &err), &err);
        too_large = status == BLASD_LIMIT || status == BLASD_OUT_OF_MEMORY;
    }
    forecast_withdraw(&v->forecast);
    if (status == BLASD_UNSUPPORTED) {
        forecast_postpone(&v->forecast, REFUSAL_SECONDS);
        return "the device cannot do it";
    }
    if (too_large) {
        forecast_postpone(&v->forecast, REFUSAL_SECONDS);
        if (!atomic_flag_test_and_set(&told_of_size))
            say("using the host BLAS for some calls: %s", err.text);
        return "the daemon has no room for it";
    }
    if (status)
        remote_report_outage(&err, fmin(now() - start, PATIENCE_SECONDS));
    return status ? away : reason;
}

static struct array output_of(const struct visit *v)
{
    const enum operand output = call_output(&v->call);

    return (struct array){ .base = v->operands[output], .shape = call_footprint(&v->call, output) };
}

static struct block finished_block(const struct visit *v, const struct array *output)
{
    return (struct block){ .rows = output->shape.rows, .cols = v->finished };
}

/* The host redoes the whole call, and so spoils runs whose old values are gone. */
static void keep_finished(struct visit *v)
{
    const struct array output = output_of(v);

    if (output.shape.access != ACCESS_UPDATE)
        return;
    v->kept = malloc((size_t)block_bytes(&output, finished_block(v, &output)));
    if (!v->kept)
        die("%s: the daemon failed halfway, and there is no memory to finish without it",
            v->entry->name);
    array_gather(&output, finished_block(v, &output), v->kept);
}

static bool hand_to_host(struct visit *v, const char *reason)
{
    journal_call(&v->call, ON_HOST, reason, v->forecast.seconds);
    if (v->finished > 0)
        keep_finished(v);
    if (v->forecast.lesson)
        v->started = now();
    v->outermost = host_at_work = true;
    if (v->entry->host)
        return true;
    emulate(v->entry, &v->call, v->operands);
    visit_end(v);
    return false;
}

static bool route(struct visit *v)
{
    const enum mode mode = settings()->mode;
    const char *reason;

    if (mode == MODE_REQUIRE) {
        force_on_daemon(v, "BLASD_MODE is require");
        return false;
    }
    if (!host_can_answer(v)) {
        if (mode == MODE_OFF)
            die("BLASD_MODE is off, but no host BLAS has %s; name one in BLASD_HOST_BLAS",
                v->entry->name);
        force_on_daemon(v, "no host BLAS has it");
        return false;
    }
    if (mode == MODE_OFF || v->size < SMALL_SIZE)
        return hand_to_host(v, mode == MODE_OFF ? "BLASD_MODE is off" : "small");
    host_at_work = true; /* it may be sampled */
    reason = offer_to_daemon(v);
    host_at_work = false;
    if (reason)
        return hand_to_host(v, reason);
    journal_call(&v->call, ON_DAEMON, "the daemon is faster", v->forecast.seconds);
    return false;
}

/* Nothing is held or marked here, as the program's handler may never return. */
static bool reject(struct visit *v, enum param param, const struct error *err)
{
    if (report_argument(v->entry, &v->call, param))
        return false;
    resolve(v);
    if (!v->entry->host)
        say("%s", err->text);
    return v->entry->host;
}

bool visit_begin(struct visit *visit)
{
    const int saved = errno;
    struct error err;
    const enum param wrong = call_check_arguments(&visit->call, &err);
    bool to_host;

    if (wrong)
        to_host = reject(visit, wrong, &err);
    else
        to_host = (host_at_work && host_can_answer(visit) && visit->entry->host) || route(visit);
    errno = saved;
    return to_host;
}

void visit_end(struct visit *visit)
{
    if (!visit->outermost)
        return;
    host_at_work = false;
    if (visit->forecast.lesson)
        forecast_learn(&visit->forecast, ON_HOST, now() - visit->started);
    if (visit->kept) {
        const struct array output = output_of(visit);

        array_scatter(&output, finished_block(visit, &output), visit->kept);
        free(visit->kept);
    }
}
