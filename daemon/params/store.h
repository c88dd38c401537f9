/* What has been accepted, and what came before it: accepted.json in the state folder. */
#ifndef DAEMON_PARAMS_STORE_H
#define DAEMON_PARAMS_STORE_H

#include "daemon/params/stack.h"

/* How many changes can be rolled back. */
enum { MAX_HISTORY = 16 };

struct store {
    int64_t generation; /* counts the changes */
    struct stack stack;
    json_t *history; /* earlier stacks, the latest last */
    json_t *folder;  /* the digest of each file in params/, as last accepted */
};

/*
 * Always leaves a store for the caller to release, with as much as could be read. If that was not
 * everything it fails, having kept the file under another name.
 */
blasd_status store_load(struct store *store, const char *state_dir, struct error *err);

blasd_status store_save(const struct store *store, const char *state_dir, struct error *err);

/* The caller releases *copy, even after a failure. */
blasd_status store_copy(struct store *copy, const struct store *store, struct error *err);

/* If the stack now differs from `earlier`, counts a change and lets it be rolled back. */
void store_remember(struct store *store, const struct stack *earlier);

blasd_status store_roll_back(struct store *store, struct error *err);

void store_release(struct store *store);

#endif
