#include "daemon/params/store.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "daemon/files.h"

#define STORE_NAME "accepted.json"

/* Later releases may add keys freely. They raise this only if they change what a key means. */
enum { STORE_VERSION = 1 };

static blasd_status read_store(struct store *store, const char *path, struct error *err)
{
    json_t *files, *history, *folder;
    json_int_t version, generation;
    json_error_t problem;
    json_t *root = json_load_file(path, 0, &problem);
    blasd_status status;

    if (!root || json_unpack_ex(root, &problem, 0, "{s:I, s:I, s:o, s:o, s:o}", "version", &version,
                                "generation", &generation, "files", &files, "history", &history,
                                "folder", &folder)) {
        status = FAIL(err, BLASD_INVALID_ARGUMENT, "%s", problem.text);
    } else if (version != STORE_VERSION) {
        status = FAIL(err, BLASD_UNSUPPORTED, "it was written by a later release");
    } else {
        store->generation = generation;
        json_array_extend(store->history, history);
        json_object_update(store->folder, folder);
        status = stack_from_json(&store->stack, files, err);
    }
    json_decref(root);
    return status;
}

blasd_status store_load(struct store *store, const char *state_dir, struct error *err)
{
    char path[PATH_MAX], kept[PATH_MAX + 32];
    struct error ignored;

    *store = (struct store){ .history = json_array(), .folder = json_object() };
    snprintf(path, sizeof path, "%s/" STORE_NAME, state_dir);
    if ((access(path, F_OK) != 0 && errno == ENOENT) || read_store(store, path, err) == BLASD_OK)
        return BLASD_OK;

    snprintf(kept, sizeof kept, "%s.%lld", path, (long long)time(NULL));
    if (rename(path, kept) != 0)
        return error_prefix(err, "%s", path);
    /* What was lost may have come from params/, so everything there is to be read afresh. */
    json_object_clear(store->folder);
    store_save(store, state_dir, &ignored);
    return error_prefix(err, "%s, now kept as %s", path, kept);
}

blasd_status store_save(const struct store *store, const char *state_dir, struct error *err)
{
    json_t *root = json_pack("{s:i, s:I, s:o, s:O, s:O}", "version", STORE_VERSION, "generation",
                             (json_int_t)store->generation, "files", stack_to_json(&store->stack),
                             "history", store->history, "folder", store->folder);
    char *text = json_dumps(root, JSON_COMPACT);
    char path[PATH_MAX];
    blasd_status status;

    snprintf(path, sizeof path, "%s/" STORE_NAME, state_dir);
    status = text ? replace_file(path, text, strlen(text), err)
                  : FAIL(err, BLASD_OUT_OF_MEMORY, "writing %s: out of memory", path);
    free(text);
    json_decref(root);
    return status;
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

void store_remember(struct store *store, const struct stack *earlier)
{
    json_t *before = stack_to_json(earlier), *after = stack_to_json(&store->stack);

    if (!json_equal(before, after)) {
        store->generation++;
        json_array_append(store->history, before);
        if (json_array_size(store->history) > MAX_HISTORY)
            json_array_remove(store->history, 0);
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
