/* What the loop thread hands to a device's worker, and gets back. */
#ifndef DAEMON_SERVER_JOB_H
#define DAEMON_SERVER_JOB_H

#include <sys/queue.h>

#include "daemon/blas/run.h"
#include "daemon/server/account.h"
#include "daemon/server/rates.h"
#include "daemon/server/shelf.h"
#include "protocol/message.h"

/* What a client's handle stands for. The loop creates it; its last JOB_FREE destroys it. */
struct memory {
    int64_t bytes;
    char *shared;          /* the mapping of an attached region; NULL for device memory */
    struct buffer *buffer; /* the worker's; NULL until it is allocated, or if that failed */
    struct quota *quota;   /* charged while it has a buffer */
    _Atomic int holders;   /* handles and names */
    int names;             /* the loop's own */
    bool read_only;        /* once published */
};

enum job_kind {
    JOB_NOTHING, /* only carries its outcome, in order */
    JOB_SYNC,
    JOB_ALLOCATE, /* memory[0] */
    JOB_FREE,     /* memory[0] */
    JOB_COPY,     /* to memory[0] from memory[1] */
    JOB_CALL,     /* memory, by enum operand */
    JOB_MEASURE,  /* the link, and the plan on operands of its own */
    JOB_END,      /* a session's last; frees the leftovers */
};

struct job {
    STAILQ_ENTRY(job) link;
    struct session *session;
    enum job_kind kind;
    bool reply;              /* the job is returned only once the device has finished it */
    bool counts;             /* as a BLAS call served */
    _Atomic int64_t *beacon; /* if not NULL, gets the token as soon as the job has succeeded */
    int64_t token;
    double seconds;  /* an estimate of the device's time */
    double received; /* when the request was read */
    int64_t bytes;   /* that it is charged for, with its plan */
    struct memory *memory[OPERAND_COUNT];
    struct copy copy;
    struct call call;
    struct plan plan;
    struct shelved *programs[MAX_PLAN_RECIPES]; /* pinned; parallel to the plan's recipes */
    struct measurement measured;
    struct memory **leftovers; /* an array, which may hold NULLs */
    int64_t leftover_count;
    cl_event event;
    int64_t tally_end;  /* once it has been started */
    struct error error; /* the outcome */
};

STAILQ_HEAD(job_list, job);

/* An ordered stream of jobs: one client's, or the daemon's own. */
struct session {
    uint64_t id;
    struct pool_user *user;            /* who is charged for its buffers */
    void (*returned)(struct job *job); /* on the loop thread, in order among jobs with a reply */
    _Atomic bool abandoned;            /* its connection is closed, so only frees are still done */

    /* Under the worker's lock. It is in the worker's line exactly when it has jobs. */
    struct job_list jobs;
    TAILQ_ENTRY(session) line;

    /* The worker's own */
    struct error failure;     /* of a job without a reply, until one with a reply reports it */
    struct total *last_total; /* these three are the tally's */
    int64_t first_upload;
    double uploading;
};

#endif
