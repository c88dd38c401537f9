/* The stack is the users' parameter files, in layers that override the built-in values. */
#ifndef DAEMON_PARAMS_STACK_H
#define DAEMON_PARAMS_STACK_H

#include "daemon/params/lookup.h"
#include "protocol/util/util.h"

enum { MAX_STACK_FILES = 512 };
#define MAX_STACK_BYTES (64 * MIB)

/* All zeros is an empty stack. No two files have the same name. */
struct stack {
    struct param_file *files;
    size_t count;
};

/* NULL if there is none. Valid until the stack changes. */
struct param_file *stack_find(const struct stack *stack, const char *name);

/* Adds a copy of the file, in place of any of the same name. */
blasd_status stack_put(struct stack *stack, const struct param_file *file, struct error *err);

/* Likewise for each of `files`, as one new layer above all the others. */
blasd_status stack_put_layer(struct stack *stack, const struct stack *files, struct error *err);

void stack_remove(struct stack *stack, const char *name);
void stack_release(struct stack *stack);

/* About how much memory its files take. */
int64_t stack_bytes(const struct stack *stack);

/* Fails if that is more than MAX_STACK_BYTES. */
blasd_status stack_check_size(const struct stack *stack, struct error *err);

/* The values that the stack puts in force. The origins borrow from it. */
blasd_status stack_lookup(const struct stack *stack, const struct device_info *device,
                          struct lookup *out, struct error *err);

/* A list with an entry for each file, which shares the file's `content` string. */
json_t *stack_to_json(const struct stack *stack);

/* Adds the files that it can read, and fails if there are others. */
blasd_status stack_from_json(struct stack *stack, json_t *list, struct error *err);

#endif
