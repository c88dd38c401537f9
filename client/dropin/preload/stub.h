/* The preload library's stubs, and what each stands for. */
#ifndef CLIENT_DROPIN_PRELOAD_STUB_H
#define CLIENT_DROPIN_PRELOAD_STUB_H

#include <stdatomic.h>

#include "client/dropin/object.h"
#include "client/dropin/symbol.h"

enum stub_kind {
    STUB_UNUSED,
    STUB_BLAS,   /* a function with a BLAS routine's name */
    STUB_LAZY,   /* a slot for one, which a later dlopen might yet bind to another library */
    STUB_DLSYM,  /* so that the functions that it finds are redirected too */
    STUB_DLADDR, /* so that a stub's address tells of its function's library */
};

struct stub {
    _Atomic enum stub_kind kind;
    char name[SYMBOL_SIZE];
    void *function; /* for STUB_LAZY, the code that has the loader bind the slot */

    /* For STUB_BLAS */
    atomic_bool stale;      /* its library may have been unloaded, so it gets no new callers */
    atomic_bool from_dlsym; /* a caller has asked a library for it by name */
    atomic_bool own_slot;   /* its library gets the stub when it takes the function's address */

    /* For STUB_LAZY: the slot is to lead to `expected`, unless the name's fingerprint changes. */
    void **slot;
    const struct stub *expected;
    uintptr_t fingerprint;
};

/* The one stub for these, which is made if need be. NULL if all are in use. */
struct stub *stub_for(enum stub_kind kind, const char *name, void *function, void **slot);

/* For a new object: whatever was known of functions at its addresses was of another. */
void stubs_forget(const struct object *object);

struct stub *stub_numbered(unsigned number);

/* What callers jump to, or NULL for no stub; and the reverse. */
void *stub_code(const struct stub *stub);
struct stub *stub_at(const void *code);

#endif
