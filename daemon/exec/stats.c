#include "daemon/exec/stats.h"

#include <math.h>

/* One thread writes. Adding in place would need libatomic, for the floating-point flags. */
static void add(_Atomic double *total, double seconds)
{
    *total = *total + seconds;
}

void stats_record_ended(struct stats *stats, int64_t end)
{
    double estimate = 0, at, scale;

    if (end <= stats->first)
        return;
    for (int64_t i = stats->first; i < end; i++)
        estimate += stats->ring[i % MAX_PENDING_COMMANDS].estimate;
    at = fmax(stats->accounted, stats->ring[stats->first % MAX_PENDING_COMMANDS].began);
    stats->accounted = now();
    scale = (stats->accounted - at) / estimate;
    for (; stats->first < end; stats->first++) {
        const struct pending_command *command = &stats->ring[stats->first % MAX_PENDING_COMMANDS];
        const double seconds = scale * command->estimate;

        if (command->is_first_slice)
            add(&command->total->waiting, fmax(at - command->began, 0));
        if (command->total)
            add(command->is_slice ? &command->total->computing : &command->total->copying, seconds);
        else if (command->uploader)
            command->uploader->uploading += seconds;
        at += seconds;
    }
}

/* Gives the session's uploads so far to `total`, which may be NULL. */
static void assign_uploads(struct stats *stats, struct session *session, struct total *total)
{
    for (int64_t i = max64(session->first_upload, stats->first); i < stats->end; i++) {
        struct pending_command *command = &stats->ring[i % MAX_PENDING_COMMANDS];

        if (command->uploader == session) {
            command->uploader = NULL;
            command->total = total;
        }
    }
    if (total)
        add(&total->copying, session->uploading);
    session->uploading = 0;
    session->first_upload = stats->end;
    session->last_total = total;
}

static void add_pending(struct stats *stats, struct pending_command command)
{
    if (stats->end - stats->first == MAX_PENDING_COMMANDS)
        stats_record_ended(stats, stats->end);
    command.estimate = fmax(command.estimate, LAUNCH_SECONDS);
    stats->ring[stats->end++ % MAX_PENDING_COMMANDS] = command;
}

void stats_record_copy(struct stats *stats, const struct job *job, double began)
{
    const bool is_upload = job->memory[1]->shared;

    add_pending(stats,
                (struct pending_command){ .total = is_upload ? NULL : job->session->last_total,
                                          .uploader = is_upload ? job->session : NULL,
                                          .began = began,
                                          .estimate = job->seconds });
}

void stats_record_slice(struct stats *stats, const struct job *job, double began, double estimate,
                        bool is_first)
{
    struct total *total = &stats->totals[job->call.op][job->call.precision];

    if (is_first) {
        assign_uploads(stats, job->session, total);
        add(&total->waiting, began - job->received);
    }
    add_pending(stats, (struct pending_command){ total, NULL, true, is_first, began, estimate });
}

void stats_record_call(struct stats *stats, const struct job *job)
{
    stats->totals[job->call.op][job->call.precision].calls += job->counts;
}

void stats_forget_session(struct stats *stats, struct session *session)
{
    assign_uploads(stats, session, NULL);
}
