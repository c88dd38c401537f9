/* The preload library's table of stubs (see ../stubs.h), and the function that each stands for. */
#ifndef CLIENT_DROPIN_PRELOAD_STUB_H
#define CLIENT_DROPIN_PRELOAD_STUB_H

#include <stdatomic.h>

#include "client/dropin/object.h"
#include "client/dropin/symbol.h"

enum stub_kind {
    STUB_UNUSED,
    STUB_BLAS,   /* a function with a BLAS routine's name */
    STUB_LAZY,   /* a lazy import of one, which a later dlopen might bind to another library */
    STUB_DLSYM,  /* dlsym, so that the BLAS functions that it finds are redirected too */
    STUB_DLADDR, /* dladdr, so that it answers for a stub as for the stub's function */
};

struct stub {
    _Atomic enum stub_kind kind;
    char name[SYMBOL_SIZE];
    void *function; /* for STUB_LAZY, the PLT code that makes the loader bind the slot */

    /* For STUB_BLAS */
    atomic_bool stale;      /* its library may have been unloaded, so it gets no new callers */
    atomic_bool from_dlsym; /* a caller has asked a library for it by name */
    atomic_bool own_slot;   /* its library gets the stub when it takes the function's address */

    /*
     * For STUB_LAZY: the first call binds the slot to `expected`, if lookup_fingerprint is
     * unchanged.
     */
    void **slot;
    const struct stub *expected;
    uintptr_t fingerprint;
};

/*
 * Returns the stub with these properties, and creates it if need be. NULL if all stubs are in use.
 */
struct stub *stub_for(enum stub_kind kind, const char *name, void *function, void **slot);

/*
 * Marks as stale the stubs and hosts at a new object's addresses: they belonged to an unloaded one.
 */
void stubs_forget(const struct object *object);

struct stub *stub_numbered(unsigned number);

/*
 * Convert between a stub and the address of its code. Each returns NULL if there is no such stub.
 */
void *stub_code(const struct stub *stub);
struct stub *stub_at(const void *code);

#endif
