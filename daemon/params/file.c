#include "daemon/params/file.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/files.h"
#include "daemon/params/clblast.h"
#include "daemon/params/ini.h"
#include "daemon/params/native.h"
#include "protocol/json.h"

struct param_file file_empty(const char *name)
{
    json_t *text = json_text(name);
    const struct param_file file = { .name = strdup(json_string_value(text)),
                                     .left_out = json_array() };

    json_decref(text);
    return file;
}

blasd_status file_add_set(struct param_file *file, const struct set *set, struct error *err)
{
    struct set *sets;

    if (file->set_count == MAX_FILE_SETS)
        return FAIL(err, BLASD_LIMIT, "a file may hold at most %d sets", MAX_FILE_SETS);
    sets = reallocarray(file->sets, file->set_count + 1, sizeof *sets);
    if (!sets)
        return error_from_errno(err, "reading a set");
    sets[file->set_count++] = *set;
    file->sets = sets;
    return BLASD_OK;
}

void file_leave_out(struct param_file *file, const char *format, ...)
{
    va_list arguments;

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

blasd_status file_parse(struct param_file *file, const char *name, const char *text, size_t size,
                        struct error *err)
{
    *file = file_empty(name);
    snprintf(file->digest, sizeof file->digest, "%016" PRIx64, hash_bytes(text, size));
    if (parse(file, text, size, err)) {
        file_release(file);
        return error_prefix(err, "%s", name);
    }
    return BLASD_OK;
}

void file_release(struct param_file *file)
{
    free(file->name);
    free(file->sets);
    json_decref(file->left_out);
    *file = (struct param_file){ 0 };
}
