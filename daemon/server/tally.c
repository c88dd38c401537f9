#include "daemon/server/tally.h"

#include <math.h>

static cl_ulong stamp(cl_event event, cl_profiling_info which)
{
    cl_ulong nanoseconds = 0;

    clGetEventProfilingInfo(event, which, sizeof nanoseconds, &nanoseconds, NULL);
    return nanoseconds;
}

static double between(cl_ulong from, cl_ulong to)
{
    return to > from ? 1e-9 * (double)(to - from) : 0;
}

/* One thread writes. Adding in place would need libatomic, for the floating-point flags. */
static void add(_Atomic double *total, double seconds)
{
    *total = *total + seconds;
}

static void settle(struct tally *tally, const struct unsettled *u)
{
    const cl_ulong end = stamp(u->event, CL_PROFILING_COMMAND_END);
    const double own = between(stamp(u->event, CL_PROFILING_COMMAND_START), end);

    if (u->is_call) {
        /* Only its last launch has an event. The first began once the kernel before had ended. */
        const double span =
            u->enqueuing + between(stamp(u->event, CL_PROFILING_COMMAND_QUEUED), end);
        const double busy = u->enqueuing > 0 ? fmin(span, between(tally->last_kernel_end, end)) : 0;

        add(&u->total->computing, fmax(busy, own));
        add(&u->total->waiting, fmax(span - fmax(busy, own), 0));
        tally->last_kernel_end = end;
    } else if (u->total) {
        add(&u->total->copying, own);
    } else if (u->uploader) {
        u->uploader->uploading += own;
    }
    clReleaseEvent(u->event);
}

void tally_settle(struct tally *tally)
{
    while (tally->first < tally->end &&
           event_has_ended(tally->ring[tally->first % MAX_UNSETTLED].event))
        settle(tally, &tally->ring[tally->first++ % MAX_UNSETTLED]);
}

/* Gives the session's uploads so far to `total`, which may be NULL. */
static void assign_uploads(struct tally *tally, struct session *session, struct total *total)
{
    for (int64_t i = max64(session->first_upload, tally->first); i < tally->end; i++) {
        struct unsettled *u = &tally->ring[i % MAX_UNSETTLED];

        if (u->uploader == session) {
            u->uploader = NULL;
            u->total = total;
        }
    }
    if (total)
        add(&total->copying, session->uploading);
    session->uploading = 0;
    session->first_upload = tally->end;
    session->last_total = total;
}

void tally_job(struct tally *tally, const struct job *job, double began)
{
    struct session *session = job->session;
    struct unsettled u = { .event = job->event, .is_call = job->kind == JOB_CALL };

    if (job->kind == JOB_END)
        assign_uploads(tally, session, NULL);
    if (u.is_call && !job->error.status) {
        assign_uploads(tally, session, &tally->totals[job->call.op][job->call.precision]);
        session->last_total->calls += job->counts;
        add(&session->last_total->waiting, began - job->received);
        u.enqueuing = job->plan.launch_count > 1 ? now() - began : 0;
    }
    if (!job->event || job->error.status)
        return;
    if (job->kind == JOB_COPY && job->memory[1]->shared)
        u.uploader = session;
    else
        u.total = session->last_total;
    if (tally->end - tally->first == MAX_UNSETTLED) {
        clWaitForEvents(1, &tally->ring[tally->first % MAX_UNSETTLED].event);
        tally_settle(tally);
    }
    if (tally->end - tally->first < MAX_UNSETTLED) {
        clRetainEvent(u.event);
        tally->ring[tally->end++ % MAX_UNSETTLED] = u;
    }
}
