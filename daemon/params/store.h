/* The store is the stack in force and its history. It is saved as accepted.json. */
#ifndef DAEMON_PARAMS_STORE_H
#define DAEMON_PARAMS_STORE_H

#include "daemon/params/merge.h"

struct store {
    int64_t generation; /* counts the changes */
    struct stack stack;
    json_t *history; /* earlier stacks, the latest last */
    json_t *folder;  /* the digest of each file in params/, as last accepted */
};

/*
 * Reads as much as it can into *store and *saved, which the caller releases even after a failure.
 * Fails if anything was unreadable. A damaged file is kept under another name.
 */
blasd_status store_load(struct store *store, struct accepted *saved, const char *state_dir,
                        struct error *err);

/*
 * Other daemons may share the folder, so this saves only how the store differs from *saved: the
 * store as it was last loaded or saved. On success it brings that up to date.
 */
blasd_status store_save(const struct store *store, struct accepted *saved, struct change change,
                        const char *state_dir, struct error *err);

/* Whether another daemon has saved a change since *saved was loaded or saved. */
bool store_changed_on_disk(const struct accepted *saved, const char *state_dir);

/* Makes the file use a string of the store's with the same content, if there is one. */
void store_share_content(const struct store *store, struct param_file *file);

/* About how much memory it takes, with its history. */
int64_t store_bytes(const struct store *store);

/* The caller releases *copy, even after a failure. */
blasd_status store_copy(struct store *copy, const struct store *store, struct error *err);

/* If the stack now differs from `earlier`, counts a change and lets it be rolled back. */
void store_record_change(struct store *store, const struct stack *earlier);

blasd_status store_roll_back(struct store *store, struct error *err);

void store_release(struct store *store);

#endif
