/* Whole files and folders in the state folder. */
#ifndef DAEMON_UTIL_FILES_H
#define DAEMON_UTIL_FILES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "protocol/util/error.h"
#include "protocol/util/util.h"

/* Like mkdir -p, with mode 700. */
blasd_status make_folders(const char *path, struct error *err);

/* Like rm -rf. */
void remove_tree(const char *path);

/* Refuses anything but a plain file of at most `limit` bytes. The caller frees *bytes. */
blasd_status read_whole_file(const char *path, int64_t limit, unsigned char **bytes, size_t *size,
                             struct error *err);

/*
 * Writes a draft, a temporary file named PATH.draft-XXXXXX, and renames it. So readers see either
 * the old contents or the new, even after a crash.
 */
blasd_status replace_file(const char *path, const void *bytes, size_t size, struct error *err);

bool is_draft(const char *name);

/* Removes the drafts whose writers have died, from the state folder and the daemon's subfolders. */
void remove_drafts(const char *state_dir);

/*
 * Excludes other daemons, on any machine, until the caller closes *lock. Waits a few seconds for
 * one that holds the lock file `name`. Succeeds on a file system that has no locks.
 */
blasd_status lock_folder(const char *folder, const char *name, int *lock, struct error *err);

#endif
