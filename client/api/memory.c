/* The public functions for shared and device memory. */
#include "client/api/api.h"
#include "client/staging/transfer_plan.h"

static blasd_status allocate(blasd *b, blasd_memory kind, int64_t bytes, void **out,
                             struct error *err)
{
    const enum residence residence = kind == BLASD_SHARED ? IN_SHARED : IN_DEVICE;
    const int64_t size = max64(bytes, 1);
    int64_t handle;
    struct error ignored;
    void *start;

    if (kind != BLASD_SHARED && kind != BLASD_DEVICE)
        return FAIL(err, BLASD_INVALID_ARGUMENT,
                    "alloc: kind is %d; it must be BLASD_SHARED or BLASD_DEVICE", (int)kind);
    if (bytes < 0)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "alloc: bytes is %lld; it must be at least 0",
                    (long long)bytes);
    if (!out)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "alloc: the place for the address is NULL");
    if (bytes > b->max_alloc)
        return FAIL(err, BLASD_OUT_OF_MEMORY,
                    "%lld bytes are more than the %lld that %s allocates at once", (long long)bytes,
                    (long long)b->max_alloc, b->name);
    if (connection_find_handle(b, &handle, err) ||
        range_create(b, residence, handle, bytes, &start, err))
        return err->status;
    if (residence == IN_SHARED ? connection_share(b, handle, size, start, err)
                               : connection_allocate(b, handle, size, err)) {
        range_destroy(b, start, &handle, &ignored);
        return err->status;
    }
    connection_mark_handle(b, handle, true);
    *out = start;
    return BLASD_OK;
}

blasd_status blasd_alloc(blasd *b, blasd_memory kind, int64_t bytes, void **out)
{
    struct error *err = api_error();

    return connection_enter(b, err) ? err->status
                                    : connection_leave(b, allocate(b, kind, bytes, out, err), err);
}

blasd_status blasd_free(blasd *b, void *memory)
{
    struct error *err = api_error(), ignored;
    blasd_status status;
    int64_t handle = 0;

    if (!memory)
        return BLASD_OK;
    if (!b)
        return range_destroy(NULL, memory, &handle, err);
    if (connection_enter(b, err)) {
        range_destroy(b, memory, &handle, &ignored);
        return err->status;
    }
    status = range_destroy(b, memory, &handle, err);
    if (handle) {
        connection_mark_handle(b, handle, false);
        connection_put_free(b, handle);
        status = link_send(&b->link, -1, err);
    }
    return connection_leave(b, status, err);
}

static blasd_status describe(const blasd *b, struct array *array, const char *name,
                             struct error *err)
{
    const struct footprint *f = &array->shape;
    const int64_t extent = footprint_extent(f);

    if (f->pitch < f->rows)
        error_set(err, BLASD_INVALID_ARGUMENT, "has a leading dimension of %lld, below %lld",
                  (long long)f->pitch, (long long)f->rows);
    else if (extent > MAX_EXTENT)
        error_set(err, BLASD_INVALID_ARGUMENT, "would span more than 2^56 bytes");
    else if (range_locate(b, array->base, extent, &array->at, err) == BLASD_OK)
        return BLASD_OK;
    return error_prefix(err, "copy: %s", name);
}

/*
 * Describes both arrays in bytes, so that a chunk can end anywhere, and as a single column if
 * neither has gaps.
 */
static void simplify(struct array *to, struct array *from)
{
    const struct footprint f = to->shape;
    const bool one_run = f.cols == 1 || (f.pitch == f.rows && from->shape.pitch == f.rows);

    for (int i = 0; i < 2; i++) {
        struct footprint *g = i ? &from->shape : &to->shape;

        g->rows = g->last = f.rows * f.element * (one_run ? f.cols : 1);
        g->cols = one_run ? 1 : f.cols;
        g->pitch = one_run ? g->rows : g->pitch * f.element;
        g->element = 1;
    }
}

static blasd_status copy_on_host(blasd *b, const struct array *to, const struct array *from,
                                 struct error *err)
{
    const int64_t last = to->shape.cols - 1;
    const bool backward = (uintptr_t)to->base > (uintptr_t)from->base;

    if (connection_sync(b, err))
        return err->status;
    for (int64_t k = 0; k <= last; k++) {
        const int64_t j = backward ? last - k : k;

        memmove(to->base + j * to->shape.pitch, from->base + j * from->shape.pitch,
                (size_t)to->shape.rows);
    }
    return BLASD_OK;
}

static blasd_status copy_through_ring(blasd *b, enum direction direction, const struct array *host,
                                      const struct array *device, struct error *err)
{
    const struct block whole = array_whole(host);
    struct transfer_plan plan;
    blasd_status status;

    if (transfer_begin(&plan, b, block_bytes(host, whole), err))
        return err->status;
    transfer_move(&plan, direction, host, whole, device->at.place, device->shape.pitch);
    status = transfer_run(&plan, err);
    transfer_release(&plan);
    return status;
}

static blasd_status copy(blasd *b, struct array *to, struct array *from, struct error *err)
{
    const struct array *other;

    if (describe(b, to, "to", err) || describe(b, from, "from", err))
        return err->status;
    if (to->shape.access == ACCESS_NONE)
        return connection_sync(b, err);
    if (range_check_writable(&to->at, err))
        return error_prefix(err, "copy: to");
    simplify(to, from);
    if (to->at.residence != IN_DEVICE && from->at.residence != IN_DEVICE)
        return copy_on_host(b, to, from, err);
    other = to->at.residence == IN_DEVICE ? from : to;
    if (other->at.residence != IN_DEVICE && !transfer_is_direct(other, MOVE_DOWN))
        return other == from ? copy_through_ring(b, MOVE_UP, from, to, err)
                             : copy_through_ring(b, MOVE_DOWN, to, from, err);
    connection_put_copy(b,
                        &(struct copy){ to->at.place, from->at.place, to->shape.rows,
                                        to->shape.cols, to->shape.pitch, from->shape.pitch },
                        REPLY_WANTED);
    return connection_await(b, err);
}

blasd_status blasd_copy_matrix(blasd *b, int64_t rows, int64_t cols, int64_t element_bytes,
                               void *to, int64_t ld_to, const void *from, int64_t ld_from)
{
    const struct footprint shape = {
        .access = rows > 0 && cols > 0 ? ACCESS_UPDATE : ACCESS_NONE,
        .element = element_bytes,
        .rows = rows,
        .cols = cols,
    };
    struct array target = { .base = to, .shape = shape };
    struct array source = { .base = (char *)from, .shape = shape };
    struct error *err = api_error();

    if (rows < 0 || cols < 0 || element_bytes < 1)
        return FAIL(err, BLASD_INVALID_ARGUMENT,
                    "copy: rows, cols and element_bytes are %lld, %lld and %lld; they must be at "
                    "least 0, 0 and 1",
                    (long long)rows, (long long)cols, (long long)element_bytes);
    target.shape.pitch = ld_to;
    source.shape.pitch = ld_from;
    return connection_enter(b, err) ? err->status
                                    : connection_leave(b, copy(b, &target, &source, err), err);
}

blasd_status blasd_copy(blasd *b, void *to, const void *from, int64_t bytes)
{
    if (bytes < 0)
        return FAIL(api_error(), BLASD_INVALID_ARGUMENT,
                    "copy: bytes is %lld; it must be at least 0", (long long)bytes);
    return blasd_copy_matrix(b, bytes, 1, 1, to, bytes, from, bytes);
}
