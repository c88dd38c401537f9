#include "daemon/params/file.h"

#include <stdlib.h>
#include <string.h>

#include "daemon/params/native.h"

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

static blasd_status parse_json(struct param_file *file, const char *text, size_t size,
                               struct error *err)
{
    json_error_t syntax;
    json_t *root = json_loadb(text, size, JSON_REJECT_DUPLICATES, &syntax);
    blasd_status status;

    if (!root)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "line %d, column %d: %s", syntax.line,
                    syntax.column, syntax.text);
    status = native_read(file, root, err);
    json_decref(root);
    return status;
}

blasd_status file_parse(struct param_file *file, const char *name, const char *text, size_t size,
                        struct error *err)
{
    *file = (struct param_file){ .name = strdup(name), .left_out = json_array() };
    if (parse_json(file, text, size, err)) {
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
