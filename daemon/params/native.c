#include "daemon/params/native.h"

#include <string.h>

/* A misspelt key would otherwise widen a set, or drop its values, in silence. */
static blasd_status check_keys(json_t *object, const char *const known[], struct error *err)
{
    const char *key;
    json_t *value;
    int index;

    if (!json_is_object(object))
        return FAIL(err, BLASD_INVALID_ARGUMENT, "expected an object");
    json_object_foreach(object, key, value) {
        if (find_word("key", key, known, &index, err))
            return err->status;
    }
    return BLASD_OK;
}

static blasd_status read_device(struct set *set, json_t *device, struct error *err)
{
    if (check_keys(device, trait_names, err))
        return error_prefix(err, "device");
    for (int t = 0; t < TRAIT_COUNT; t++) {
        const json_t *value = json_object_get(device, trait_names[t]);

        if (value && set_trait(set, t, json_string_value(value), err))
            return err->status;
    }
    return BLASD_OK;
}

static blasd_status read_kernel(struct set *set, const json_t *kernel, struct error *err)
{
    const char *names[FAMILY_COUNT + 1] = { NULL };
    int index = 0;

    if (!json_is_string(kernel))
        return FAIL(err, BLASD_INVALID_ARGUMENT, "\"kernel\" must give a kernel's name");
    for (int f = 0; f < FAMILY_COUNT; f++)
        names[f] = families[f]->name;
    if (find_word("kernel", json_string_value(kernel), names, &index, err))
        return err->status;
    set->family = index;
    return BLASD_OK;
}

/* A word or a list of words, as one bit for each. An absent key leaves *bits alone. */
static blasd_status read_choice(const json_t *object, const char *key, const char *const words[],
                                unsigned *bits, struct error *err)
{
    const json_t *value = json_object_get(object, key);
    const size_t count = json_array_size(value);

    if (!value)
        return BLASD_OK;
    *bits = 0;
    for (size_t i = 0; i < (count ? count : 1); i++) {
        const char *word = json_string_value(count ? json_array_get(value, i) : value);
        int index = 0;

        if (!word)
            return FAIL(err, BLASD_INVALID_ARGUMENT,
                        "\"%s\" must be a word such as \"%s\", or a list of them", key, words[0]);
        if (find_word(key, word, words, &index, err))
            return err->status;
        *bits |= 1U << index;
    }
    return BLASD_OK;
}

static blasd_status read_values(struct set *set, json_t *values, struct error *err)
{
    const char *name;
    json_t *value;

    if (json_object_size(values) == 0)
        return FAIL(err, BLASD_INVALID_ARGUMENT,
                    "\"values\" must be an object that gives at least one parameter");
    json_object_foreach(values, name, value) {
        if (set_value(set, name, value, err))
            return error_prefix(err, "%s", families[set->family]->name);
    }
    return BLASD_OK;
}

static blasd_status read_set(struct set *set, json_t *object, struct error *err)
{
    static const char *const keys[] = { "device", "kernel", "precision", "size",
                                        "values", "cost",   "comment",   NULL };
    json_t *device = json_object_get(object, "device");
    const json_t *cost = json_object_get(object, "cost");

    if (check_keys(object, keys, err) || (device && read_device(set, device, err)) ||
        read_kernel(set, json_object_get(object, "kernel"), err) ||
        read_choice(object, "precision", precision_names, &set->precisions, err) ||
        read_choice(object, "size", size_names, &set->sizes, err))
        return err->status;
    set->cost = cost ? any_number(cost) : 0;
    if (cost && !(set->cost > 0))
        return FAIL(err, BLASD_INVALID_ARGUMENT, "\"cost\" must be a number above 0");
    return read_values(set, json_object_get(object, "values"), err);
}

blasd_status native_read(struct param_file *file, json_t *root, struct error *err)
{
    static const char *const keys[] = { "blasd", "sets", "comment", "results", NULL };
    json_t *sets = json_object_get(root, "sets"), *object;
    int64_t version = 0;
    size_t i;

    if (whole_number(json_object_get(root, "blasd"), &version, err))
        return error_prefix(err, "\"blasd\", the format's version");
    if (version != NATIVE_VERSION)
        return FAIL(err, BLASD_UNSUPPORTED, "format version %lld is unknown; this blasd reads %d",
                    (long long)version, NATIVE_VERSION);
    if (check_keys(root, keys, err))
        return err->status;
    if (!json_is_array(sets))
        return FAIL(err, BLASD_INVALID_ARGUMENT, "\"sets\" must be a list");
    if (json_array_size(sets) == 0)
        file_leave_out(file, "it has no sets");
    json_array_foreach(sets, i, object) {
        struct set set = { .precisions = PRECS_ALL, .sizes = SIZES_ALL };

        snprintf(set.place, sizeof set.place, "sets[%zu]", i);
        if (read_set(&set, object, err) || file_add_set(file, &set, err))
            return error_prefix(err, "%s", set.place);
    }
    return BLASD_OK;
}

/* NULL, which leaves the key out, if the pattern fits every device. */
static json_t *write_device(const struct pattern *pattern)
{
    json_t *object = NULL;

    for (int t = 0; t < TRAIT_COUNT; t++) {
        if (!pattern->trait[t])
            continue;
        object = object ? object : json_object();
        json_object_set_new(object, trait_names[t], json_string(pattern->trait[t]));
    }
    return object;
}

static json_t *write_set(const struct set *set)
{
    return json_pack("{s:o*, s:s, s:o, s:o, s:o, s:o*}", "device", write_device(&set->device),
                     "kernel", families[set->family]->name, "precision",
                     words_to_json(set->precisions, precision_names), "size",
                     words_to_json(set->sizes, size_names), "values",
                     values_to_json(set->family, &set->tuning, set->given), "cost",
                     set->cost > 0 ? json_real(set->cost) : NULL);
}

json_t *native_write(const struct param_file *file)
{
    json_t *sets = json_array();

    for (size_t i = 0; i < file->set_count; i++)
        json_array_append_new(sets, write_set(&file->sets[i]));
    return json_pack("{s:i, s:o}", "blasd", NATIVE_VERSION, "sets", sets);
}

void native_print(FILE *out, const json_t *sets)
{
    const json_t *set;
    size_t i;

    fprintf(out, "{\n  \"blasd\": %d,\n  \"sets\": [", NATIVE_VERSION);
    json_array_foreach(sets, i, set) {
        fputs(i ? ",\n    " : "\n    ", out);
        json_dumpf(set, out, 0);
    }
    fputs("\n  ]\n}\n", out);
}
