#include "daemon/server/tally.h"

#include <math.h>

/* One thread writes. Adding in place would need libatomic, for the floating-point flags. */
static void add(_Atomic double *total, double seconds)
{
    *total = *total + seconds;
}

void tally_settle(struct tally *tally, int64_t end)
{
    double estimate = 0, at, scale;

    if (end <= tally->first)
        return;
    for (int64_t i = tally->first; i < end; i++)
        estimate += tally->ring[i % MAX_UNSETTLED].estimate;
    at = fmax(tally->settled, tally->ring[tally->first % MAX_UNSETTLED].began);
    tally->settled = now();
    scale = (tally->settled - at) / estimate;
    for (; tally->first < end; tally->first++) {
        const struct unsettled *u = &tally->ring[tally->first % MAX_UNSETTLED];
        const double seconds = scale * u->estimate;

        if (u->is_call)
            add(&u->total->waiting, fmax(at - u->began, 0));
        if (u->total)
            add(u->is_call ? &u->total->computing : &u->total->copying, seconds);
        else if (u->uploader)
            u->uploader->uploading += seconds;
        at += seconds;
    }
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
    struct unsettled u = { .is_call = job->kind == JOB_CALL,
                           .began = began,
                           .estimate = job->seconds + LAUNCH_SECONDS };

    if (job->kind == JOB_END)
        assign_uploads(tally, session, NULL);
    if (job->kind != JOB_CALL && job->kind != JOB_COPY)
        return;
    if (u.is_call) {
        assign_uploads(tally, session, &tally->totals[job->call.op][job->call.precision]);
        session->last_total->calls += job->counts;
        add(&session->last_total->waiting, began - job->received);
    }
    if (!u.is_call && job->memory[1]->shared)
        u.uploader = session;
    else
        u.total = session->last_total;
    if (tally->end - tally->first == MAX_UNSETTLED)
        tally_settle(tally, tally->end);
    tally->ring[tally->end++ % MAX_UNSETTLED] = u;
}
