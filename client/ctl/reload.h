/* Asking the daemon to change its parameters, and showing its report. */
#ifndef CLIENT_CTL_RELOAD_H
#define CLIENT_CTL_RELOAD_H

#include <jansson.h>
#include <stdbool.h>

struct change {
    const char *op;    /* "reload", "rollback" or "reset" */
    json_t *paths;     /* of the files to send first; may be NULL */
    json_t *documents; /* files to send from memory, keyed by name; may be NULL */
    bool any_device, dry_run, json, quiet;
    bool aside;   /* the report goes to stderr, as stdout is for something else */
    bool unsaved; /* set on return: the change is in force, but a restart will undo it */
};

/* Returns the exit status. */
int change_parameters(struct change *change);

#endif
