#include "client/staging/undo_buffer.h"

#include <errno.h>
#include <stdbool.h>
#include <sys/mman.h>

#include "client/util/spare_memory.h"
#include "protocol/util/util.h"

/* Beside a smaller transfer, finding out how much memory is spare would take too long. */
#define LEAST_CHECKED_BYTES (32 * MIB)

/* The spare memory must be this many times the buffer's size, for it to be made, and to be kept. */
enum { ROOM_TO_MAKE = 2, ROOM_TO_KEEP = 8 };

static _Thread_local struct {
    char *memory;
    size_t bytes;
    bool used;
    bool is_scarce; /* the program may need this memory as soon as its call returns */
} buffer;

void undo_buffer_free(void)
{
    if (buffer.memory)
        munmap(buffer.memory, buffer.bytes);
    buffer.memory = NULL;
    buffer.bytes = 0;
}

char *undo_buffer_get(size_t bytes)
{
    /* Far smaller transfers do not keep a large buffer alive. */
    buffer.used |= bytes > buffer.bytes / 4;
    if (bytes <= buffer.bytes)
        return buffer.memory;
    undo_buffer_free();

    const int64_t spare = (int64_t)bytes < LEAST_CHECKED_BYTES ? INT64_MAX : spare_memory("");

    if ((int64_t)bytes > spare / ROOM_TO_MAKE) {
        errno = ENOMEM;
        return NULL;
    }

    void *const memory =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, bytes, MADV_HUGEPAGE);
    madvise(memory, bytes, MADV_DONTFORK);
    buffer.bytes = bytes;
    buffer.is_scarce = (int64_t)bytes > spare / ROOM_TO_KEEP;
    return buffer.memory = memory;
}

void undo_buffer_free_if_unused(void)
{
    if (!buffer.used || buffer.is_scarce)
        undo_buffer_free();
    buffer.used = false;
}
