/* A program or library that the loader has mapped, and the slots that hold what it imports. */
#ifndef CLIENT_DROPIN_PRELOAD_OBJECT_H
#define CLIENT_DROPIN_PRELOAD_OBJECT_H

#include <link.h>
#include <stdbool.h>

struct object {
    struct dl_phdr_info info; /* its name is empty for the program */
    const Elf64_Dyn *dynamic; /* NULL if it has no such section */
};

/* A word that the loader sets to a function's address. */
struct import {
    const char *name;
    void **slot;
    bool lazy;      /* it will do so only at the first call */
    bool versioned; /* the import asks for a version of the symbol */
};

struct object object_of(const struct dl_phdr_info *info);

/* Whether it has the address in a segment with all of these PF_ flags; and finding one that does.
 */
bool object_contains(const struct object *object, const void *address, unsigned flags);
bool object_at(const void *address, unsigned flags, struct object *out);

/*
 * Sets each slot to what `replacement` returns, unless that is NULL. `is_wanted` screens the names.
 * No other thread may be loading the object.
 */
void object_replace_imports(const struct object *object, bool (*is_wanted)(const char *name),
                            void *(*replacement)(const struct object *, const struct import *));

/* The object for whose sake this one was loaded: the program, or what dlopen was asked for. */
struct object object_root(struct object object);

#endif
