/*
 * An "object" is a program or shared library that the dynamic loader has mapped. These functions
 * read its ELF tables directly. Unlike dlsym and dlopen, they change no state that the program can
 * see, and never wait for a thread that is running a constructor.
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

/*
 * Calls `visit` on each object, in the order of loading, until it returns true. Returns whether it
 * did.
 */
bool objects_visit(bool (*visit)(const struct object *object, void *argument), void *argument);

/*
 * object_contains tests whether the address is in a segment of the object that has all these PF_
 * flags. object_at finds the object for which that is true.
 */
bool object_contains(const struct object *object, const void *address, unsigned flags);
bool object_at(const void *address, unsigned flags, struct object *out);

/* The address of the object's own definition of the name, or NULL. An IFUNC is not found. */
void *object_find(const struct object *object, const char *name);

/* Whether the object defines the name in any version, and whether in a non-default version. */
bool object_defines(const struct object *object, const char *name);
bool object_has_old_version(const struct object *object, const char *name);

bool object_is_blasd(const struct object *object);

/* Access to the ELF structures. A look-up returns NULL or 0 if there is no such entry. */
void *object_address(const struct object *object, uintptr_t offset);
const Elf64_Phdr *object_header(const struct object *object, unsigned type);
uintptr_t object_value(const struct object *object, int64_t tag);
const void *object_table(const struct object *object, int64_t tag);

#endif
