#include "daemon/params/store.h"

#include <limits.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "daemon/util/files.h"
#include "daemon/util/log.h"

#define STORE_PATH "%s/accepted.json"
#define LOCK_NAME "accepted.lock"

/* The caller releases it. */
static struct accepted as_accepted(const struct store *store)
{
    return (struct accepted){ store->generation, stack_to_json(&store->stack),
                              json_copy(store->history), json_copy(store->folder) };
}

/* A missing file is an empty store. */
static blasd_status read_store(struct store *store, const char *path, struct error *err)
{
    struct accepted stored = { 0 };
    blasd_status status = accepted_read(path, &stored, err);

    store_release(store);
    *store = (struct store){ .generation = stored.generation,
                             .history = json_array(),
                             .folder = json_object() };
    if (status)
        return status == BLASD_NOT_FOUND ? BLASD_OK : status;
    json_array_extend(store->history, stored.history);
    json_object_update(store->folder, stored.folder);
    status = stack_from_json(&store->stack, stored.files, err);
    accepted_release(&stored);
    /* One of its files is unreadable, which is damage like any other. */
    if (status && status != BLASD_OUT_OF_MEMORY)
        status = err->status = BLASD_INVALID_ARGUMENT;
    return status;
}

/* Renames a damaged file, and adds the new name to *err. Returns whether the file is gone. */
static bool set_aside(const char *path, struct error *err)
{
    char kept[PATH_MAX + 32];

    snprintf(kept, sizeof kept, "%s.%lld", path, (long long)time(NULL));
    if (rename(path, kept) != 0) {
        error_prefix(err, "%s", path);
        return false;
    }
    error_prefix(err, "%s, now kept as %s", path, kept);
    return true;
}

/* With the lock held. It reads again, as another daemon may have done this already. */
static blasd_status salvage(struct store *store, const char *path, struct error *err)
{
    const blasd_status status = read_store(store, path, err);
    struct accepted rest;
    struct error ignored;

    if (status != BLASD_INVALID_ARGUMENT)
        return status ? error_prefix(err, "%s", path) : BLASD_OK;
    if (!set_aside(path, err))
        return status;
    /* What was lost may have come from params/, so everything there is to be read afresh. */
    json_object_clear(store->folder);
    rest = as_accepted(store);
    accepted_write(path, &rest, &ignored);
    accepted_release(&rest);
    return status;
}

blasd_status store_load(struct store *store, struct accepted *saved, const char *state_dir,
                        struct error *err)
{
    char path[PATH_MAX];
    struct error ignored;
    blasd_status status;
    int lock;

    snprintf(path, sizeof path, STORE_PATH, state_dir);
    *store = (struct store){ 0 };
    status = read_store(store, path, err);
    if (status == BLASD_INVALID_ARGUMENT && !lock_folder(state_dir, LOCK_NAME, &lock, &ignored)) {
        status = salvage(store, path, err);
        close(lock);
    } else if (status) {
        error_prefix(err, "%s", path);
    }
    *saved = as_accepted(store);
    return status;
}

static bool are_alike(const struct accepted *a, const struct accepted *b)
{
    return a->generation == b->generation && json_equal(a->files, b->files) &&
           json_equal(a->folder, b->folder);
}

bool store_changed_on_disk(const struct accepted *saved, const char *state_dir)
{
    struct accepted stored = { 0 };
    char path[PATH_MAX];
    struct error ignored;
    bool moved_on;

    snprintf(path, sizeof path, STORE_PATH, state_dir);
    moved_on = accepted_read(path, &stored, &ignored) == BLASD_OK && !are_alike(&stored, saved);
    accepted_release(&stored);
    return moved_on;
}

/* With the lock held. */
static blasd_status update(const char *path, const struct accepted *before,
                           const struct accepted *after, struct change change, struct error *err)
{
    struct accepted stored = { 0 };
    blasd_status status = accepted_read(path, &stored, err);

    if (status == BLASD_INVALID_ARGUMENT) {
        if (!set_aside(path, err))
            return status;
        log_line("%s", err->text);
    } else if (status && status != BLASD_NOT_FOUND) {
        return error_prefix(err, "%s", path);
    }
    if (status || are_alike(&stored, before))
        status = accepted_write(path, after, err);
    else if (merge_change(&stored, before, after, change, err))
        status = error_prefix(err, "%s", path);
    else
        status = accepted_write(path, &stored, err);
    accepted_release(&stored);
    return status;
}

blasd_status store_save(const struct store *store, struct accepted *saved, struct change change,
                        const char *state_dir, struct error *err)
{
    struct accepted after;
    char path[PATH_MAX];
    blasd_status status;
    int lock;

    snprintf(path, sizeof path, STORE_PATH, state_dir);
    if (lock_folder(state_dir, LOCK_NAME, &lock, err))
        return err->status;
    after = as_accepted(store);
    status = update(path, saved, &after, change, err);
    close(lock);
    accepted_release(status ? &after : saved);
    if (!status)
        *saved = after;
    return status;
}

static bool share_if_equal(struct param_file *file, json_t *content)
{
    if (!json_equal(file->content, content))
        return false;
    json_incref(content);
    json_decref(file->content);
    file->content = content;
    return true;
}

void store_share_content(const struct store *store, struct param_file *file)
{
    const json_t *files, *entry;
    size_t i, j;

    for (i = 0; i < store->stack.count; i++)
        if (share_if_equal(file, store->stack.files[i].content))
            return;
    json_array_foreach(store->history, i, files)
        json_array_foreach(files, j, entry)
            if (share_if_equal(file, json_object_get(entry, "content")))
                return;
}

int64_t store_bytes(const struct store *store)
{
    struct accepted accepted = as_accepted(store);
    const int64_t bytes = stack_bytes(&store->stack) + accepted_history_bytes(&accepted);

    accepted_release(&accepted);
    return bytes;
}

blasd_status store_copy(struct store *copy, const struct store *store, struct error *err)
{
    *copy = (struct store){ .generation = store->generation,
                            .history = json_copy(store->history),
                            .folder = json_copy(store->folder) };
    for (size_t i = 0; i < store->stack.count; i++) {
        if (stack_put(&copy->stack, &store->stack.files[i], err))
            return err->status;
    }
    return BLASD_OK;
}

void store_record_change(struct store *store, const struct stack *earlier)
{
    json_t *before = stack_to_json(earlier), *after = stack_to_json(&store->stack);

    if (!json_equal(before, after)) {
        store->generation++;
        history_push(store->history, before);
    }
    json_decref(before);
    json_decref(after);
}

blasd_status store_roll_back(struct store *store, struct error *err)
{
    const size_t count = json_array_size(store->history);

    if (count == 0)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "there are no earlier parameters to go back to");
    stack_release(&store->stack);
    if (stack_from_json(&store->stack, json_array_get(store->history, count - 1), err))
        return err->status;
    json_array_remove(store->history, count - 1);
    store->generation++;
    return BLASD_OK;
}

void store_release(struct store *store)
{
    stack_release(&store->stack);
    json_decref(store->history);
    json_decref(store->folder);
    *store = (struct store){ 0 };
}
