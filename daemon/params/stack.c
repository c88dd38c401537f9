#include "daemon/params/stack.h"

#include <stdlib.h>
#include <string.h>

#include "daemon/params/native.h"

struct param_file *stack_find(const struct stack *stack, const char *name)
{
    for (size_t i = 0; i < stack->count; i++) {
        if (strcmp(stack->files[i].name, name) == 0)
            return &stack->files[i];
    }
    return NULL;
}

void stack_remove(struct stack *stack, const char *name)
{
    struct param_file *file = stack_find(stack, name);

    if (!file)
        return;
    file_release(file);
    stack->count--;
    memmove(file, file + 1, (size_t)(stack->files + stack->count - file) * sizeof *file);
}

blasd_status stack_put(struct stack *stack, const struct param_file *file, struct error *err)
{
    struct param_file copy = *file, *files;

    stack_remove(stack, file->name);
    if (stack->count == MAX_STACK_FILES)
        return FAIL(err, BLASD_LIMIT, "%s: at most %d files can be in force; export, then reset",
                    file->name, MAX_STACK_FILES);
    files = reallocarray(stack->files, stack->count + 1, sizeof *files);
    stack->files = files ? files : stack->files;
    copy.name = strdup(file->name);
    copy.sets = calloc(file->set_count + 1, sizeof *copy.sets);
    copy.traits = json_incref(file->traits);
    copy.content = json_incref(file->content);
    copy.left_out = json_incref(file->left_out);
    if (!files || !copy.name || !copy.sets) {
        file_release(&copy);
        return error_from_errno(err, "%s", file->name);
    }
    for (size_t i = 0; i < file->set_count; i++)
        copy.sets[i] = file->sets[i];
    files[stack->count++] = copy;
    return BLASD_OK;
}

blasd_status stack_put_layer(struct stack *stack, const struct stack *files, struct error *err)
{
    int layer = 1;

    for (size_t i = 0; i < stack->count; i++) {
        if (stack->files[i].layer >= layer && !stack_find(files, stack->files[i].name))
            layer = stack->files[i].layer + 1;
    }
    for (size_t i = 0; i < files->count; i++) {
        struct param_file file = files->files[i];

        file.layer = layer;
        if (stack_put(stack, &file, err))
            return err->status;
    }
    return BLASD_OK;
}

void stack_release(struct stack *stack)
{
    for (size_t i = 0; i < stack->count; i++)
        file_release(&stack->files[i]);
    free(stack->files);
    *stack = (struct stack){ 0 };
}

int64_t stack_bytes(const struct stack *stack)
{
    int64_t bytes = 0;

    for (size_t i = 0; i < stack->count; i++)
        bytes += file_bytes(&stack->files[i]);
    return bytes;
}

blasd_status stack_check_size(const struct stack *stack, struct error *err)
{
    if (stack_bytes(stack) <= MAX_STACK_BYTES)
        return BLASD_OK;
    return FAIL(err, BLASD_LIMIT,
                "the files in force may take at most %lld MiB of memory; export, then reset",
                (long long)(MAX_STACK_BYTES / MIB));
}

blasd_status stack_lookup(const struct stack *stack, const struct device_info *device,
                          struct lookup *out, struct error *err)
{
    if (lookup_start(out, device, err))
        return err->status;
    for (size_t i = 0; i < stack->count; i++) {
        if (!stack->files[i].skipped)
            lookup_add(out, &stack->files[i]);
    }
    return BLASD_OK;
}

json_t *stack_to_json(const struct stack *stack)
{
    json_t *list = json_array();

    for (size_t i = 0; i < stack->count; i++) {
        const struct param_file *file = &stack->files[i];

        json_array_append_new(list, json_pack("{s:s, s:s, s:i, s:b, s:b, s:O}", "name", file->name,
                                              "digest", file->digest, "layer", file->layer,
                                              "any_device", file->any_device, "transient",
                                              file->transient, "content", file->content));
    }
    return list;
}

static blasd_status add_entry(struct stack *stack, json_t *entry, struct error *err)
{
    const char *name, *digest;
    struct param_file file;
    blasd_status status;
    json_error_t problem;
    int layer, any_device, transient;
    json_t *content, *root;

    if (json_unpack_ex(entry, &problem, 0, "{s:s, s:s, s:i, s:b, s:b, s:o}", "name", &name,
                       "digest", &digest, "layer", &layer, "any_device", &any_device, "transient",
                       &transient, "content", &content))
        return FAIL(err, BLASD_INVALID_ARGUMENT, "%s", problem.text);
    file = file_empty(name);
    snprintf(file.digest, sizeof file.digest, "%s", digest);
    file.layer = layer;
    file.any_device = any_device;
    file.transient = transient;
    file.content = json_incref(content);
    root = json_loads(json_string_value(content), 0, &problem);
    status = root ? native_read(&file, root, err)
                  : FAIL(err, BLASD_INVALID_ARGUMENT, "%s", problem.text);
    status = status ? error_prefix(err, "%s", name) : stack_put(stack, &file, err);
    json_decref(root);
    file_release(&file);
    return status;
}

blasd_status stack_from_json(struct stack *stack, json_t *list, struct error *err)
{
    blasd_status status = BLASD_OK;
    json_t *entry;
    size_t i;

    json_array_foreach(list, i, entry) {
        if (add_entry(stack, entry, err))
            status = err->status;
    }
    return status;
}
