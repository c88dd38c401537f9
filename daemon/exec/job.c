#include "daemon/exec/job.h"

#include <stdlib.h>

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

void job_free(struct job *job)
{
    if (job)
        batch_table_release(job->table);
    free(job);
}

blasd_status job_find_buffers(struct job *job, struct buffer *buffers[MAX_OPERANDS])
{
    for (int i = 0; i < MAX_OPERANDS; i++) {
        buffers[i] = job->memory[i] ? job->memory[i]->buffer : NULL;
        if (job->memory[i] && !buffers[i])
            return FAIL(&job->error, BLASD_INVALID_ARGUMENT,
                        "a request uses memory whose allocation failed");
    }
    return BLASD_OK;
}
