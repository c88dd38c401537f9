#include "client/dropin/binding.h"

#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/dropin/copy_loops.h"
#include "client/dropin/dependencies.h"
#include "client/dropin/jumps.h"
#include "client/dropin/library.h"
#include "client/dropin/log.h"
#include "client/dropin/report.h"
#include "client/dropin/route.h"
#include "client/dropin/settings.h"
#include "client/dropin/variant.h"
#include "client/util/signals.h"

/* The stubs that a thread is binding, nested. Not on its stack, as it may longjmp away. */
enum { MAX_DEPTH = 16 };
static _Thread_local unsigned resolving[MAX_DEPTH], depth;

struct binding bindings[MAX_STUBS];

enum { UNRESOLVED, BEING_STORED, RESOLVED };
static _Atomic char states[MAX_STUBS];

void *dispatch(struct frame *frame, struct binding *binding)
{
    const unsigned stub = (unsigned)(binding - bindings);

    if (states[stub] != RESOLVED)
        return variant_first_call(frame, stub);
    /* While a host is probed, its CBLAS may call its Fortran routines, which lead to us again. */
    if (!binding->host || (depth > 0 && binding->function))
        return binding->function;
    return route_call(binding, frame);
}

void *dispatch_again(struct frame *frame, unsigned stub)
{
    void *const shortcut = bindings[stub].shortcut;

    if (!shortcut)
        return dispatch(frame, &bindings[stub]);
    frame->reals[7].pointer = &bindings[stub];
    return shortcut;
}

static void *shortcut_for(const struct binding *binding)
{
    if (!binding->host || !binding->function)
        return NULL;
    if (!routine_is_one_loop(&routines[binding->symbol->op]))
        return binding->symbol->size_check;
    if (binding->symbol->op == OP_COPY && settings_threshold() == SMALL_SIZE)
        return (void *)copy_loops_shortcut;
    return settings_threshold() > 0 ? binding->function : (void *)back_to_trampoline;
}

/* A shortcut is never reset to NULL, as a stub reads it twice. The mode may change meanwhile. */
static void update_shortcut(struct binding *binding)
{
    while (binding->shortcut != shortcut_for(binding))
        binding->shortcut = shortcut_for(binding);
}

void bindings_update_shortcuts(void)
{
    for (unsigned stub = 0; stub < MAX_STUBS; stub++)
        if (states[stub] == RESOLVED)
            update_shortcut(&bindings[stub]);
}

bool binding_is_resolving(unsigned stub)
{
    for (unsigned i = 0; i < depth; i++)
        if (resolving[i] == stub)
            return true;
    return depth == MAX_DEPTH;
}

void binding_stop_resolving(void)
{
    depth = 0;
}

static void after_fork_in_child(void)
{
    for (unsigned stub = 0; stub < MAX_STUBS; stub++)
        if (states[stub] == BEING_STORED)
            states[stub] = UNRESOLVED;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

static void store(unsigned stub, const struct binding *binding)
{
    sigset_t signals;

    block_signals(&signals);
    if (atomic_compare_exchange_strong(&states[stub], &(char){ UNRESOLVED }, BEING_STORED)) {
        bindings[stub] = *binding;
        states[stub] = RESOLVED;
        update_shortcut(&bindings[stub]);
    }
    restore_signals(&signals);
}

struct request {
    unsigned stub;
    struct binding (*bind)(unsigned stub);
};

/* With no lock held, as `bind` may take the loader's, under which constructors call the BLAS. */
static void resolve(void *argument)
{
    const struct request *request = argument;
    const unsigned outer = depth;
    struct binding binding;

    settings();
    resolving[outer] = request->stub;
    depth = outer + 1;
    binding = request->bind(request->stub);
    depth = outer;
    store(request->stub, &binding);
}

void binding_resolve(unsigned stub, struct binding (*bind)(unsigned stub))
{
    const int saved_errno = errno;
    fenv_t environment;

    feholdexcept(&environment);
    run_watching_for_exceptions(resolve, &(struct request){ stub, bind });
    fesetenv(&environment);
    errno = saved_errno;
}

struct binding binding_to(struct host *host, const struct symbol *symbol, const char *name,
                          void *function)
{
    struct binding binding = { .function = function, .symbol = symbol, .name = name };
    char gemm[SYMBOL_SIZE];

    if (!host || host->state != HOST_KNOWN)
        return binding;
    binding.result = function ? host_result_style(host, symbol, function) : RESULT_AS_IN_C;
    if (binding.result == RESULT_UNKNOWN) {
        report(REPORT_UNKNOWN, host->path, "its dot products do not answer as a BLAS's do");
        return binding;
    }
    binding.host = host;
    binding.wide = host->wide;
    snprintf(gemm, sizeof gemm, "%sgemm", precision_name(symbol->precision));
    if (!routine_is_one_loop(&routines[symbol->op]))
        binding.gemm = host_function(host, gemm);
    return binding;
}

struct host *binding_search(const struct object *library, const struct symbol *symbol,
                            struct naming naming, void **function)
{
    char name[SYMBOL_SIZE];
    struct object definer;

    symbol_spell(naming, symbol->stem, name);
    if (!dependencies_search(library, name, &definer) || object_is_blasd(&definer))
        return NULL;
    *function = object_find(&definer, name);
    return host_of(*function, symbol, naming);
}

/* Returns what is wrong with the library, or NULL. */
static const char *bind_to_chosen(struct binding *binding, const struct object *library)
{
    const struct naming naming = binding->host->naming, unprefixed = { "", naming.suffix };
    void *function = NULL;
    struct host *host = binding_search(library, binding->symbol, naming, &function);
    struct binding chosen;

    if (!host && !(host = binding_search(library, binding->symbol, unprefixed, &function)))
        return "it has no such function of its own";
    if (host->state != HOST_KNOWN)
        return host_unknown_reason(host);
    if (host->wide != binding->wide)
        return host->wide ? "its integers have 64 bits, and the caller's have 32"
                          : "its integers have 32 bits, and the caller's have 64";
    chosen = binding_to(host, binding->symbol, binding->name, function);
    if (chosen.result != binding->result)
        return "it does not return values as the caller expects";
    *binding = chosen;
    return NULL;
}

bool binding_prefer_chosen(struct binding *binding)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    const char *const path = settings()->host_blas, *fault;
    struct object library;
    char *text;

    if (!*path || !binding->host || binding->host->lapack)
        return false;
    fault = library_open(path, &library) ? bind_to_chosen(binding, &library) : dlerror();
    if (fault && !variant_only_forwards() && !atomic_flag_test_and_set(&warned) &&
        asprintf(&text, "BLASD_HOST_BLAS: not using %s for %s: %s", path, binding->name, fault) >
            0) {
        notify("%s", text);
        report(REPORT_PROBLEM, path, text);
        free(text);
    }
    return !fault;
}
