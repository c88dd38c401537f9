/* The format of accepted.json. */
#ifndef DAEMON_PARAMS_ACCEPTED_H
#define DAEMON_PARAMS_ACCEPTED_H

#include <jansson.h>
#include <stdint.h>

#include "protocol/util/error.h"

/* How many changes can be rolled back. */
enum { MAX_HISTORY = 16 };

/* What the file holds. The lists of files are as stack_to_json makes them. */
struct accepted {
    int64_t generation;
    json_t *files;
    json_t *history; /* earlier lists of files, the latest last */
    json_t *folder;  /* the digest of each file in params/ */
};

/*
 * On success the caller releases *out. Fails with BLASD_NOT_FOUND if there is no file,
 * BLASD_INVALID_ARGUMENT if it is damaged, and BLASD_UNSUPPORTED if a later release wrote it.
 */
blasd_status accepted_read(const char *path, struct accepted *out, struct error *err);

blasd_status accepted_write(const char *path, const struct accepted *accepted, struct error *err);

/* The size of the contents that only the history holds. */
int64_t accepted_history_bytes(const struct accepted *accepted);

/* Appends a list of files to a history, and forgets the oldest past MAX_HISTORY. */
void history_push(json_t *history, json_t *files);

void accepted_release(struct accepted *accepted);

#endif
