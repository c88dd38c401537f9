/*
 * Changes of the parameters, one at a time. Each is drafted, has its programs fetched, is tried,
 * is saved, and only then takes effect, on every device at once. For the loop thread.
 */
#ifndef DAEMON_SERVER_RELOAD_H
#define DAEMON_SERVER_RELOAD_H

#include <sys/queue.h>

#include "daemon/params/proposal.h"

struct connection;
struct server;

struct reloader {
    struct store store;    /* what is in force, once `started` */
    struct accepted saved; /* for store_save */
    int64_t store_bytes;
    bool started;
    _Atomic bool unsaved; /* the state folder has an older store */

    void (*on_start)(struct server *server);
    STAILQ_HEAD(, reload) queue; /* the first is under way */
};

/* Begins to put in force what is stored, in params/ and in the environment; then calls back. */
void reloader_open(struct server *server, void (*on_start)(struct server *server));

/* Takes over the proposal's files. Holds the connection, and answers it with the report. */
blasd_status reloader_submit(struct connection *c, struct proposal proposal, bool dry_run,
                             struct error *err);

/* Reads params/ again, and logs the report. */
void reloader_reread(struct server *server);

/* To be called when a program has become ready or failed, and when the server begins to stop. */
void reloader_resume(struct server *server);

/* Once the loop has ended. */
void reloader_release(struct reloader *reloader);

#endif
