/* Where the calls that enter by one stub go. It is settled at the first of them. */
#ifndef CLIENT_DROPIN_BINDING_H
#define CLIENT_DROPIN_BINDING_H

#include "client/dropin/frame.h"
#include "client/dropin/host.h"
#include "client/dropin/stubs.h"

/*
 * A shortcut spares a call that stays on the host the trampoline. In level 1 it is the host's
 * function. In the others it is the symbol's screen: a generated function that jumps to the host's
 * if the call is small, and else back to the trampoline.
 */
struct binding {
    void *_Atomic shortcut; /* or NULL */
    void *function;         /* the host's; NULL if it lacks the routine */
    struct host *host;      /* NULL if every call goes to the function untouched */
    bool wide;              /* as the host */
    enum result_style result;
    const struct symbol *symbol;
    void *gemm; /* the host's, in the same precision, or NULL */
    struct lesson *lessons;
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
 * Gives the stub the binding that `bind` returns, unless another thread is sooner. `bind` may call
 * the host; the program's errno and floating-point flags show no trace of it.
 */
void binding_settle(unsigned stub, struct binding (*bind)(unsigned stub));

/* Whether this thread is settling that stub, so that a call has come full circle. */
bool binding_is_settling(unsigned stub);

/* Before a jump, which may be out of binding_settle. */
void binding_stop_settling(void);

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

/* Loads a library for good. On failure, dlerror says why. */
bool binding_open(const char *path, struct object *out);

#endif
