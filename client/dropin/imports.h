/* The slots in which the loader leaves the addresses of the functions that an object imports. */
#ifndef CLIENT_DROPIN_IMPORTS_H
#define CLIENT_DROPIN_IMPORTS_H

#include "client/dropin/object.h"

struct import {
    const char *name;
    void **slot;
    bool only_called; /* the object cannot see the address */
    bool lazy;        /* the loader will fill the slot in only at the first call */
    bool versioned;   /* the import asks for a version of the symbol */
};

/*
 * Sets each slot to what `replacement` returns, unless that is NULL. `is_wanted` screens the names.
 * No other thread may be loading the object, or doing the same to it.
 */
void imports_replace(const struct object *object, bool (*is_wanted)(const char *name),
                     void *(*replacement)(const struct object *, const struct import *));

#endif
