#include "daemon/server/station.h"

#include <math.h>
#include <unistd.h>

#include "daemon/blas/census.h"
#include "daemon/log.h"
#include "daemon/params/cell.h"
#include "daemon/params/gemm_families.h"
#include "daemon/params/groups.h"
#include "daemon/server/supervisor.h"
#include "protocol/spin.h"

/* Rates are measured again when asked for after this long, as other loads come and go. */
static const double RATES_STALE_SECONDS = 120;

enum { WATCHDOG_MS = 500 };

static const int64_t no_offsets[OPERAND_COUNT];

void session_init(struct session *session, void (*returned)(struct job *job))
{
    static uint64_t last_id;

    session->id = ++last_id;
    session->returned = returned;
    STAILQ_INIT(&session->jobs);
}

struct job *job_new(struct session *session, enum job_kind kind, bool reply)
{
    struct job *job = calloc(1, sizeof *job);

    if (job) {
        job->session = session;
        job->kind = kind;
        job->reply = reply;
        job->received = now();
    }
    return job;
}

static void unplan(struct job *job)
{
    for (int i = 0; i < MAX_PLAN_RECIPES && job->programs[i]; i++) {
        job->programs[i]->pins--;
        job->programs[i] = NULL;
    }
    plan_release(&job->plan);
}

void job_free(struct job *job)
{
    if (job)
        unplan(job);
    free(job);
}

/* If the failed program is a specialised GEMM core, puts the portable core in its place. */
static bool demote_core(struct station *station, const struct shelved *failed)
{
    const struct recipe *recipe = &failed->recipe;
    const bool wgmma = recipe->family == FAMILY_GEMM_WGMMA; /* which has its own switch */
    const enum family_id chooser = wgmma ? FAMILY_GEMM_WGMMA : FAMILY_GEMM;
    const int core = wgmma ? 1 : (int)recipe->family - FAMILY_GEMM_TILED;
    bool demoted = false;

    if (!family_is_specialised(recipe->family) || shelved_lacked_resources(failed))
        return false;
    for (int size = 0; size < SIZE_CLASS_COUNT; size++) {
        int *chosen = &station->params.tuning[chooser][recipe->precision][size]
                           .value[wgmma ? (int)WGMMA_USE : GEMM_CORE];

        if (*chosen == core) {
            *chosen = wgmma ? 0 : CORE_TILED;
            demoted = true;
        }
    }
    if (demoted) {
        log_line("device %d: %s is unusable in precision %s; the %s core takes its place",
                 station->device.info.index, families[recipe->family]->name,
                 precision_name(recipe->precision), wgmma ? "single-precision" : "portable");
        station->rates[recipe->precision].time = 0;
    }
    return demoted;
}

/* After a failed build, changes to values that may do better, if there are any. */
static bool fall_back(struct station *station, const struct shelved *failed)
{
    const struct recipe *r = &failed->recipe;

    if (failed->error.status != BLASD_LIMIT ||
        !params_halve_group(&station->params, &station->device.info, r->family, r->precision,
                            &r->tuning))
        return demote_core(station, failed);
    log_line("device %d: %s gets smaller work-groups in precision %s", station->device.info.index,
             families[r->family]->name, precision_name(r->precision));
    return true;
}

/* Pins the plan's programs, and returns the one that is worst off: failed, else not ready. */
static const struct shelved *pin_programs(struct station *station, struct job *job, bool *complete)
{
    const struct shelved *worst = NULL;

    *complete = false;
    for (int i = 0; i < job->plan.recipe_count; i++) {
        struct shelved *p = shelf_want(&station->shelf, &job->plan.recipes[i]);

        if (!p)
            return NULL;
        p->pins++;
        job->programs[i] = p;
        if (p->state == SHELVED_FAILED || (p->state != SHELVED_READY && !worst))
            worst = p;
    }
    *complete = true;
    return worst;
}

blasd_status station_plan(struct station *station, struct job *job,
                          const int64_t offsets[OPERAND_COUNT], bool *ready, struct error *err)
{
    const struct device_info *info = &station->device.info;
    const struct shelved *missing;
    bool complete;

    *ready = false;
    do {
        if (plan_call(&job->plan, &job->call, offsets, info, &station->params, err))
            return err->status;
        missing = pin_programs(station, job, &complete);
        if (missing || !complete)
            unplan(job);
    } while (missing && missing->state == SHELVED_FAILED && fall_back(station, missing));

    if (!complete)
        return FAIL(err, BLASD_OUT_OF_MEMORY, "no memory for another program");
    if (missing && missing->state == SHELVED_FAILED) {
        *err = missing->error;
        return err->status;
    }
    *ready = !missing;
    if (*ready)
        job->seconds =
            estimate_call(info, &station->rates[job->call.precision], &job->call, &job->plan);
    return BLASD_OK;
}

/* Counts its own ticks and reads no clock, so that a pause of the process is only one tick. */
static void watch(uv_timer_t *timer)
{
    struct station *station = CONTAINER(timer, struct station, watchdog);
    const double allowed = station->worker.step_seconds + station->timeout;
    const int64_t step = station->worker.steps;

    if (station->jobs == 0)
        uv_timer_stop(timer);
    station->watched_ticks = step == station->watched_step ? station->watched_ticks + 1 : 0;
    station->watched_step = step;
    if (1e-3 * WATCHDOG_MS * (double)station->watched_ticks > allowed) {
        log_line("device %d hangs: it is over %g s late (--device-timeout)",
                 station->device.info.index, station->timeout);
        _exit(EXIT_RESTART);
    }
}

static void keep_alert(uv_idle_t *idle)
{
    const struct station *station = CONTAINER(idle, struct station, alertness);

    if (!spin_until(station->last_busy + (station->jobs > 0 ? SPIN_EXPECTING : SPIN_HOPING)))
        uv_idle_stop(idle);
}

/* A CPU device needs the cores for itself. */
static void become_alert(struct station *station)
{
    station->last_busy = now();
    if (!station->device.info.zero_copy)
        uv_idle_start(&station->alertness, keep_alert);
}

void station_submit(struct station *station, struct session *session, struct job_list *jobs)
{
    for (const struct job *job = STAILQ_FIRST(jobs); job; job = STAILQ_NEXT(job, link)) {
        station->queued_seconds += job->seconds;
        station->jobs++;
        station->submissions++;
    }
    if (station->jobs > 0 && !uv_is_active((uv_handle_t *)&station->watchdog))
        uv_timer_start(&station->watchdog, watch, WATCHDOG_MS, WATCHDOG_MS);
    become_alert(station);
    worker_submit(&station->worker, session, jobs);
}

static void collect(uv_async_t *handle)
{
    struct station *station = handle->data;
    struct job_list jobs = STAILQ_HEAD_INITIALIZER(jobs);

    worker_collect(&station->worker, &jobs);
    for (struct job *job = STAILQ_FIRST(&jobs), *next; job; job = next) {
        next = STAILQ_NEXT(job, link);
        /* Rounding must not leave an idle device with a backlog. */
        station->queued_seconds = --station->jobs > 0 ? station->queued_seconds - job->seconds : 0;
        station->calls += job->counts;
        if (job->kind == JOB_CALL && !job->error.status && !call_is_noop(&job->call))
            usage_add(&station->usage, &job->call, job->seconds);
        job->session->returned(job);
        job_free(job);
    }
}

static void measured(struct job *job)
{
    struct station *station = CONTAINER(job->session, struct station, own);
    const enum precision precision = job->call.precision;

    if (job->kind != JOB_MEASURE)
        return;
    station->measuring[precision] = false;
    if (job->error.status)
        log_line("device %d: %s", station->device.info.index, job->error.text);
    else
        station->rates[precision] = job->measured;
}

static void measure(struct station *station, enum precision precision)
{
    struct job_list jobs = STAILQ_HEAD_INITIALIZER(jobs);
    struct error ignored; /* a failed build is logged, and is reported to calls */
    struct job *job;
    bool ready;

    if (station->measuring[precision] || !(job = job_new(&station->own, JOB_MEASURE, true)))
        return;
    job->call = measuring_call(&station->device.info, precision);
    if (station_plan(station, job, no_offsets, &ready, &ignored) || !ready) {
        job_free(job);
        return;
    }
    station->measuring[precision] = true;
    STAILQ_INSERT_TAIL(&jobs, job, link);
    station_submit(station, &station->own, &jobs);
}

static bool can_measure(const struct station *station, enum precision precision)
{
    const struct call call = measuring_call(&station->device.info, precision);
    struct error ignored;
    struct plan plan;
    bool ready = true;

    if (plan_call(&plan, &call, no_offsets, &station->device.info, &station->params, &ignored))
        return false;
    for (int i = 0; i < plan.recipe_count; i++)
        ready &= shelf_holds(&station->shelf, &plan.recipes[i]);
    plan_release(&plan);
    return ready;
}

static void shelf_changed(struct shelf *shelf)
{
    struct station *station = CONTAINER(shelf, struct station, shelf);

    if (shelf->closed)
        return;
    station->programs_changed(station->context);
    for (enum precision p = 0; p < PREC_COUNT && !shelf->closed; p++)
        if (station->rates[p].time == 0 && can_measure(station, p))
            measure(station, p);
}

double station_backlog(const struct station *station)
{
    return station->queued_seconds + worker_backlog(&station->worker);
}

blasd_status station_quote(struct station *station, const struct call *call, struct quote *quote,
                           struct error *err)
{
    const struct measurement *rates = &station->rates[call->precision];
    struct job job = { .call = *call };
    bool ready;

    *quote = (struct quote){ 0 };
    if (station_plan(station, &job, no_offsets, &ready, err))
        return err->status;
    unplan(&job);
    if (ready && rates->time > 0)
        *quote = (struct quote){ true, job.seconds, station_backlog(station), rates->link };
    if (rates->time == 0 || now() - rates->time > RATES_STALE_SECONDS)
        measure(station, call->precision);
    return BLASD_OK;
}

blasd_status station_open(struct station *station, uv_loop_t *loop, const struct cache *cache,
                          struct error *err)
{
    if (params_built_in(&station->device.info, &station->params, err))
        return err->status;
    station->asked = station->params;
    station->shelf = (struct shelf){
        .loop = loop, .device = &station->device, .cache = cache, .changed = shelf_changed
    };
    session_init(&station->own, measured);
    station->own_user.max_bytes = station->device.info.memory_bytes;
    station->own.user = &station->own_user;
    uv_async_init(loop, &station->returned, collect);
    station->returned.data = station;
    uv_timer_init(loop, &station->watchdog);
    uv_idle_init(loop, &station->alertness);
    return worker_start(&station->worker, &station->device, &station->returned, err);
}

void station_load_ahead(struct station *station)
{
    static struct census census;

    take_census(&station->device.info, &station->params, 3, &census);
    for (int i = 0; i < census.count; i++)
        shelf_load_ahead(&station->shelf, &census.recipes[i]);
}

void station_adopt(struct station *station, const struct params *asked)
{
    for (int c = 0; c < CELL_COUNT; c++)
        if (cell_differs(cell_at(c), &station->asked, asked) &&
            cell_chooser(cell_at(c)).family == FAMILY_GEMM)
            station->rates[cell_at(c).precision].time = 0;
    params_follow(&station->params, &station->asked, asked);
    station->asked = *asked;
}

blasd_status station_warm(struct station *station, int *programs, int *missing, struct error *err)
{
    static struct census census;

    take_census(&station->device.info, &station->params, 1, &census);
    for (int i = 0; i < census.count; i++) {
        const struct shelved *p = shelf_want(&station->shelf, &census.recipes[i]);

        if (!p)
            return FAIL(err, BLASD_OUT_OF_MEMORY, "no memory for another program");
        if (p->state == SHELVED_FAILED && fall_back(station, p))
            return station_warm(station, programs, missing, err);
        if (p->state == SHELVED_FAILED) {
            *err = p->error;
            return err->status;
        }
    }
    for (int i = 0; i < census.count; i++)
        *missing += !shelf_holds(&station->shelf, &census.recipes[i]);
    *programs += census.count;
    return BLASD_OK;
}

void station_close(struct station *station)
{
    worker_stop(&station->worker);
    collect(&station->returned);
    uv_close((uv_handle_t *)&station->returned, NULL);
    uv_close((uv_handle_t *)&station->watchdog, NULL);
    uv_close((uv_handle_t *)&station->alertness, NULL);
    shelf_close(&station->shelf);
}
