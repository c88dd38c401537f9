/*
 * Rewrites an object's imports. A "slot" is the word, usually in the GOT, in which the dynamic
 * loader stores the address of an imported function.
 */
#ifndef CLIENT_DROPIN_IMPORTS_H
#define CLIENT_DROPIN_IMPORTS_H

#include "client/dropin/object.h"

struct import {
    const char *name;
    void **slot;
    bool only_called; /* the object only calls through the slot, and never sees the address */
    bool lazy;        /* the loader will fill the slot in only at the first call */
    bool versioned;   /* the import asks for a version of the symbol */
};

/*
 * For each imported function whose name `is_wanted` accepts, sets the slot to what `replacement`
 * returns, unless that is NULL. No other thread may be loading the object, or rewriting its slots.
 */
void imports_replace(const struct object *object, bool (*is_wanted)(const char *name),
                     void *(*replacement)(const struct object *, const struct import *));

#endif
