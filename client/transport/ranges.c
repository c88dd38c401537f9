#include "client/transport/ranges.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "protocol/util/util.h"

/*
 * Reserved on each side of a range, so that a pointer just outside it is not mistaken for ordinary
 * memory.
 */
#define GUARD_BYTES MIB

struct range {
    uintptr_t low, high; /* with the guards */
    char *start;
    int64_t bytes, handle;
    enum residence residence;
    bool read_only;
    const struct blasd *owner; /* NULL once it has disconnected */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *tree;

void ranges_lock(void)
{
    pthread_mutex_lock(&lock);
}

void ranges_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

static int compare(const void *left, const void *right)
{
    const struct range *a = left, *b = right;

    return a->high <= b->low ? -1 : b->high <= a->low;
}

static struct range *find(const void *pointer)
{
    const struct range key = { .low = (uintptr_t)pointer, .high = (uintptr_t)pointer + 1 };
    struct range **node = tfind(&key, &tree, compare);

    return node ? *node : NULL;
}

static char *reserve(void *at, int64_t bytes)
{
    return mmap(at, (size_t)bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0),
                -1, 0);
}

static void discard(struct range *range)
{
    munmap(range->start - GUARD_BYTES, range->high - range->low);
    free(range);
}

blasd_status range_create(const struct blasd *owner, enum residence residence, int64_t handle,
                          int64_t bytes, void **out, struct error *err)
{
    const int64_t span = bytes + 2 * GUARD_BYTES;
    struct range *range = malloc(sizeof *range);
    char *low = range ? reserve(NULL, span) : MAP_FAILED;
    bool added;

    if (low == MAP_FAILED) {
        error_set_errno(err, "reserving addresses for %lld bytes", (long long)bytes);
        free(range);
        return error_memory_or_system(err);
    }
    *range = (struct range){
        .low = (uintptr_t)low,
        .high = (uintptr_t)(low + span),
        .start = low + GUARD_BYTES,
        .bytes = bytes,
        .handle = handle,
        .residence = residence,
        .owner = owner,
    };
    ranges_lock();
    added = tsearch(range, &tree, compare);
    ranges_unlock();
    if (!added) {
        discard(range);
        return FAIL(err, BLASD_OUT_OF_MEMORY, "no memory to record an allocation");
    }
    *out = range->start;
    return BLASD_OK;
}

blasd_status range_destroy(const struct blasd *owner, void *start, int64_t *handle,
                           struct error *err)
{
    const char *fault = NULL;
    struct range *range;

    ranges_lock();
    range = find(start);
    if (!range || range->start != start)
        fault = "is not from blasd_alloc, or was already freed";
    else if (range->owner && range->owner != owner)
        fault = "belongs to another connection";
    else
        tdelete(range, &tree, compare);
    ranges_unlock();
    if (fault)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "the memory to free %s", fault);
    *handle = range->owner ? range->handle : 0;
    discard(range);
    return BLASD_OK;
}

static void orphan(const void *node, VISIT visit, void *owner)
{
    struct range *range = *(struct range *const *)node;

    if ((visit == leaf || visit == postorder) && range->owner == owner) {
        range->owner = NULL;
        if (range->residence == IN_SHARED)
            reserve(range->start, range->bytes);
    }
}

void ranges_orphan(const struct blasd *owner)
{
    ranges_lock();
    twalk_r(tree, orphan, (void *)owner);
    ranges_unlock();
}

static blasd_status check_use(const struct range *range, const struct blasd *user, int64_t offset,
                              int64_t extent, struct error *err)
{
    if (range->owner != user)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "is in the memory of %s",
                    range->owner ? "another connection" : "a connection that has ended");
    if (offset < 0 || extent > range->bytes - offset)
        return FAIL(err, BLASD_INVALID_ARGUMENT,
                    "needs %lld bytes at offset %lld of an allocation that has %lld",
                    (long long)extent, (long long)offset, (long long)range->bytes);
    return BLASD_OK;
}

blasd_status range_locate(const struct blasd *user, const void *pointer, int64_t extent,
                          struct location *out, struct error *err)
{
    blasd_status status = BLASD_OK;
    const struct range *range;

    if (!pointer && extent > 0)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "is NULL");
    *out = (struct location){ .residence = IN_ORDINARY };
    ranges_lock();
    range = find(pointer);
    if (range) {
        const int64_t offset = (const char *)pointer - range->start;

        *out = (struct location){ range->residence, { range->handle, offset }, range->read_only };
        if (extent > 0)
            status = check_use(range, user, offset, extent, err);
    }
    ranges_unlock();
    return status;
}

blasd_status range_check_writable(const struct location *at, struct error *err)
{
    if (at->read_only)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "is in a named matrix, which is read-only");
    return BLASD_OK;
}

void range_freeze(const void *pointer)
{
    struct range *range;

    ranges_lock();
    range = find(pointer);
    if (range)
        range->read_only = true;
    ranges_unlock();
}
