/* A binding says where the calls through one stub go. The first call resolves it for good. */
#ifndef CLIENT_DROPIN_BINDING_H
#define CLIENT_DROPIN_BINDING_H

#include "client/dropin/frame.h"
#include "client/dropin/host.h"
#include "client/dropin/stubs.h"

/*
 * A shortcut lets a call that stays on the host skip the trampoline. For a vector routine it is the
 * host's function, but see copy_loops.h. For the others it is the symbol's size check: a generated
 * function that jumps to the host's function if the call is small, and otherwise back to the
 * trampoline.
 */
struct binding {
    void *_Atomic shortcut; /* or NULL */
    void *function;         /* the host's; NULL if it lacks the routine */
    struct host *host;      /* NULL if every call goes to the function untouched */
    bool wide;              /* the host's integers have 64 bits */
    enum result_style result;
    const struct symbol *symbol;
    void *gemm; /* the host's, in the same precision, or NULL */
    struct history *histories;
    const char *name;
};

_Static_assert(sizeof(struct binding) == BINDING_BYTES, "the stubs step by this");

/*
 * The trampoline calls this. It returns the function to jump to, or NULL if the call is done and
 * the frame holds its result.
 */
void *dispatch(struct frame *frame, struct binding *binding);

/* Likewise, but as the stub would: by the shortcut, if there is one by now. */
void *dispatch_again(struct frame *frame, unsigned stub);

void back_to_trampoline(void) __attribute__((visibility("hidden")));

/* After a change of settings_threshold. */
void bindings_update_shortcuts(void);

/*
 * Gives the stub the binding that `bind` returns, unless another thread has resolved it first.
 * `bind` may call the host; the program's errno and floating-point flags show no trace of it.
 */
void binding_resolve(unsigned stub, struct binding (*bind)(unsigned stub));

/* Whether this thread is resolving that stub, which means that the host has called us back. */
bool binding_is_resolving(unsigned stub);

/* To be called before a longjmp, which may leave binding_resolve unfinished. */
void binding_stop_resolving(void);

/* The binding to a host's function, or with a NULL host, to whatever else it is. */
struct binding binding_to(struct host *host, const struct symbol *symbol, const char *name,
                          void *function);

/* Changes *binding to the library in BLASD_HOST_BLAS, if there is one with its conventions. */
bool binding_prefer_chosen(struct binding *binding);

/*
 * The host whose function a library, or one that it needs, has for the symbol. NULL if there is
 * none but ours.
 */
struct host *binding_search(const struct object *library, const struct symbol *symbol,
                            struct naming naming, void **function);

#endif
