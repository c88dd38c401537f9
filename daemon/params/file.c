#include "daemon/params/file.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/params/clblast.h"
#include "daemon/params/ini.h"
#include "daemon/params/native.h"
#include "daemon/util/files.h"
#include "protocol/wire/json.h"

struct param_file file_empty(const char *name)
{
    json_t *text = json_text(name);
    const struct param_file file = { .name = strdup(json_string_value(text)),
                                     .traits = json_array(),
                                     .left_out = json_array() };

    json_decref(text);
    return file;
}

blasd_status file_add_set(struct param_file *file, const struct set *set, struct error *err)
{
    struct set copy = *set, *sets;

    if (file->set_count == MAX_FILE_SETS)
        return FAIL(err, BLASD_LIMIT, "a file may hold at most %d sets", MAX_FILE_SETS);
    for (int t = 0; t < TRAIT_COUNT; t++) {
        json_t *text = json_string_nocheck(set->device.trait[t]);

        if (set->device.trait[t] && json_array_append_new(file->traits, text) != 0)
            return FAIL(err, BLASD_OUT_OF_MEMORY, "no memory for a set");
        copy.device.trait[t] = json_string_value(text);
    }
    sets = reallocarray(file->sets, file->set_count + 1, sizeof *sets);
    if (!sets)
        return error_from_errno(err, "reading a set");
    sets[file->set_count++] = copy;
    file->sets = sets;
    return BLASD_OK;
}

void file_leave_out(struct param_file *file, const char *format, ...)
{
    va_list arguments;

    if (json_array_size(file->left_out) > MAX_FILE_NOTES)
        return;
    va_start(arguments, format);
    json_array_append_new(file->left_out, json_vsprintf(format, arguments));
    va_end(arguments);
}

static blasd_status parse_json(struct param_file *file, const char *text, size_t size,
                               struct error *err)
{
    json_error_t syntax;
    json_t *root = json_loadb(text, size, JSON_REJECT_DUPLICATES, &syntax);
    blasd_status status;

    if (!root)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "line %d, column %d: %s", syntax.line,
                    syntax.column, syntax.text);
    if (json_object_get(root, "blasd"))
        status = native_read(file, root, err);
    else if (json_object_get(root, "kernel_family"))
        status = clblast_read(file, root, err);
    else
        status =
            FAIL(err, BLASD_INVALID_ARGUMENT,
                 "it has neither \"blasd\": %d, nor CLBlast's \"kernel_family\"", NATIVE_VERSION);
    json_decref(root);
    return status;
}

static blasd_status parse(struct param_file *file, const char *text, size_t size, struct error *err)
{
    static const char byte_order_mark[3] = "\xEF\xBB\xBF";
    size_t first = 0;
    blasd_status status;
    char *copy;

    if (size >= sizeof byte_order_mark && !memcmp(text, byte_order_mark, sizeof byte_order_mark)) {
        text += sizeof byte_order_mark;
        size -= sizeof byte_order_mark;
    }
    while (first < size && isspace((unsigned char)text[first]))
        first++;
    if (first == size)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "the file is empty");
    if (memchr(text, '\0', size))
        return FAIL(err, BLASD_INVALID_ARGUMENT,
                    "the file has zero bytes in it; save it as UTF-8 text");
    if (text[first] == '{')
        return parse_json(file, text, size, err);

    copy = strndup(text, size);
    status = copy ? ini_read(file, copy, err) : error_from_errno(err, "reading");
    free(copy);
    return status;
}

static blasd_status write_content(struct param_file *file, struct error *err)
{
    json_t *root = native_write(file);
    char *text = json_dumps(root, JSON_COMPACT);

    file->content = json_string_nocheck(text);
    free(text);
    json_decref(root);
    return file->content ? BLASD_OK : FAIL(err, BLASD_OUT_OF_MEMORY, "no memory for its sets");
}

blasd_status file_parse(struct param_file *file, const char *name, const char *text, size_t size,
                        struct error *err)
{
    *file = file_empty(name);
    snprintf(file->digest, sizeof file->digest, "%016" PRIx64, hash_bytes(text, size));
    if (parse(file, text, size, err) || write_content(file, err)) {
        file_release(file);
        return error_prefix(err, "%s", name);
    }
    return BLASD_OK;
}

int64_t file_bytes(const struct param_file *file)
{
    enum { STRING_OVERHEAD = 80 };
    size_t bytes = sizeof *file + strlen(file->name) + file->set_count * sizeof *file->sets +
                   json_string_length(file->content);
    const json_t *text;
    size_t i;

    json_array_foreach(file->traits, i, text)
        bytes += STRING_OVERHEAD + json_string_length(text);
    return (int64_t)bytes;
}

void file_release(struct param_file *file)
{
    free(file->name);
    free(file->sets);
    json_decref(file->traits);
    json_decref(file->content);
    json_decref(file->left_out);
    *file = (struct param_file){ 0 };
}
