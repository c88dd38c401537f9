#include "daemon/params/merge.h"

/* The index of the file that has the entry's name, or the list's size. */
static size_t position_in(const json_t *files, const json_t *entry)
{
    const json_t *name = json_object_get(entry, "name");
    size_t i = 0;

    while (i < json_array_size(files) &&
           !json_equal(json_object_get(json_array_get(files, i), "name"), name))
        i++;
    return i;
}

/* NULL if there is none. */
static json_t *find_by_name(const json_t *files, const json_t *entry)
{
    return json_array_get(files, position_in(files, entry));
}

/* Also true if both are NULL. */
static bool same_version(const json_t *a, const json_t *b)
{
    return a == b || json_equal(json_object_get(a, "digest"), json_object_get(b, "digest"));
}

static json_int_t layer_of(const json_t *entry)
{
    return json_integer_value(json_object_get(entry, "layer"));
}

static const char *name_of(const json_t *entry)
{
    return json_string_value(json_object_get(entry, "name"));
}

static void remove_withdrawn(json_t *files, const struct accepted *before,
                             const struct accepted *after)
{
    const json_t *entry;
    size_t i;

    json_array_foreach(before->files, i, entry) {
        const bool deleted = json_object_get(before->folder, name_of(entry)) &&
                             !json_object_get(after->folder, name_of(entry));

        if (!find_by_name(after->files, entry) &&
            (deleted || same_version(find_by_name(files, entry), entry)))
            json_array_remove(files, position_in(files, entry));
    }
}

/* What was stored under the entry's name before this version was, or NULL. */
static json_t *displaced_by(const json_t *entry, const json_t *history)
{
    for (size_t i = json_array_size(history); i-- > 0;) {
        json_t *earlier = find_by_name(json_array_get(history, i), entry);

        if (!same_version(earlier, entry))
            return earlier;
    }
    return NULL;
}

/* On a rollback, restores any version of a file that another daemon stored and ours replaced. */
static void restore_displaced(json_t *files, const struct accepted *stored, const json_t *before)
{
    const json_t *entry;
    size_t i;

    json_array_foreach(before, i, entry) {
        json_t *displaced = displaced_by(entry, stored->history);

        if (displaced && same_version(find_by_name(stored->files, entry), entry) &&
            !same_version(find_by_name(files, entry), entry) &&
            !same_version(find_by_name(files, entry), displaced)) {
            json_array_remove(files, position_in(files, entry));
            json_array_append(files, displaced);
        }
    }
}

/* Moves the added files to layers above all of `files`, and keeps their order. */
static void raise_above(json_t *added, const json_t *files)
{
    json_int_t top = 0, lowest = INT32_MAX;
    json_t *entry;
    size_t i;

    json_array_foreach(files, i, entry)
        top = max64(top, layer_of(entry));
    json_array_foreach(added, i, entry)
        lowest = min64(lowest, layer_of(entry));
    json_array_foreach(added, i, entry)
        json_object_set_new(entry, "layer", json_integer(layer_of(entry) - lowest + top + 1));
}

static void add_changed(json_t *files, const json_t *before, const json_t *after,
                        struct change change)
{
    json_t *added = json_array(), *entry;
    size_t i;

    json_array_foreach(after, i, entry) {
        const json_t *earlier = find_by_name(before, entry);

        if ((json_equal(earlier, entry) && !stack_find(change.reloaded, name_of(entry))) ||
            (change.is_rollback && !same_version(find_by_name(files, entry), earlier)))
            continue;
        json_array_remove(files, position_in(files, entry));
        json_array_append_new(added, json_copy(entry));
    }
    if (!change.is_rollback)
        raise_above(added, files);
    json_array_extend(files, added);
    json_decref(added);
}

static void merge_folder(json_t *folder, json_t *before, json_t *after)
{
    const char *name;
    json_t *digest;

    json_object_foreach(before, name, digest) {
        if (!json_object_get(after, name))
            json_object_del(folder, name);
    }
    json_object_foreach(after, name, digest) {
        if (!json_equal(json_object_get(before, name), digest))
            json_object_set(folder, name, digest);
    }
}

/* Takes over the list. */
static void replace_files(struct accepted *stored, json_t *files, bool is_rollback)
{
    const size_t last = json_array_size(stored->history) - 1;

    if (!json_equal(files, stored->files)) {
        stored->generation++;
        if (is_rollback && json_equal(files, json_array_get(stored->history, last)))
            json_array_remove(stored->history, last);
        else
            history_push(stored->history, stored->files);
    }
    json_decref(stored->files);
    stored->files = files;
}

blasd_status merge_change(struct accepted *stored, const struct accepted *before,
                          const struct accepted *after, struct change change, struct error *err)
{
    json_t *files = json_copy(stored->files);

    if (!files)
        return FAIL(err, BLASD_OUT_OF_MEMORY, "no memory for a list of files");
    remove_withdrawn(files, before, after);
    add_changed(files, before->files, after->files, change);
    if (change.is_rollback)
        restore_displaced(files, stored, before->files);
    if (json_array_size(files) > MAX_STACK_FILES) {
        json_decref(files);
        return FAIL(err, BLASD_LIMIT,
                    "with those of other daemons, it would hold more than %d files",
                    MAX_STACK_FILES);
    }
    replace_files(stored, files, change.is_rollback);
    merge_folder(stored->folder, before->folder, after->folder);
    return BLASD_OK;
}
