/*
 * A program or library that the loader has mapped, read from its own tables. Unlike dlsym and its
 * kin, these functions leave no trace, and never wait for a thread that is running a constructor.
 */
#ifndef CLIENT_DROPIN_OBJECT_H
#define CLIENT_DROPIN_OBJECT_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct object {
    uintptr_t base;
    const char *name; /* empty for the program */
    const Elf64_Phdr *headers;
    int header_count;
    const Elf64_Dyn *dynamic; /* NULL if it has no such section */
};

/* Calls `visit` on each, in the order of their loading, until it returns true. Says if it did. */
bool objects_visit(bool (*visit)(const struct object *object, void *argument), void *argument);

/* Whether it has the address in a segment with all these PF_ flags; and finding one that does. */
bool object_contains(const struct object *object, const void *address, unsigned flags);
bool object_at(const void *address, unsigned flags, struct object *out);

/* What it defines under that name, or NULL. A function that is chosen at load time is not found. */
void *object_find(const struct object *object, const char *name);

/* Whether it defines the name in any way; and whether in a version other than the default. */
bool object_defines(const struct object *object, const char *name);
bool object_has_old_version(const struct object *object, const char *name);

bool object_is_blasd(const struct object *object);

/* For those who read more of it. Each returns NULL or 0 if there is no such entry. */
void *object_address(const struct object *object, uintptr_t offset);
const Elf64_Phdr *object_header(const struct object *object, unsigned type);
uintptr_t object_value(const struct object *object, int64_t tag);
const void *object_table(const struct object *object, int64_t tag);

#endif
