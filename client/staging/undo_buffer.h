/*
 * The memory in which a thread's undoable transfers save what they overwrite. Faulting it in and
 * unmapping it cost as much as the copy, so it outlasts a transfer, and the next can use it again.
 */
#ifndef CLIENT_STAGING_UNDO_BUFFER_H
#define CLIENT_STAGING_UNDO_BUFFER_H

#include <stddef.h>

/*
 * Valid until this thread next calls any of these. If the process cannot spare that much, it
 * returns NULL and sets errno.
 */
char *undo_buffer_get(size_t bytes);

/* Frees it, unless memory is plentiful and it has been needed since the last call of this. */
void undo_buffer_free_if_unused(void);

void undo_buffer_free(void);

#endif
