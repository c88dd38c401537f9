#include "client/dropin/binding.h"

#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/dropin/log.h"
#include "client/dropin/report.h"
#include "client/dropin/route.h"
#include "client/dropin/settings.h"
#include "client/dropin/variant.h"
#include "client/signals.h"

/* The stubs that a thread is settling, innermost first. */
struct settling {
    unsigned stub;
    const struct settling *outer;
};

static _Thread_local const struct settling *settling;

struct binding bindings[MAX_STUBS];

enum { UNSETTLED, BEING_STORED, SETTLED };
static _Atomic char states[MAX_STUBS];

void *dispatch(struct frame *frame, struct binding *binding)
{
    const unsigned stub = (unsigned)(binding - bindings);

    if (states[stub] != SETTLED)
        return variant_first_call(frame, stub);
    return binding->host ? route_call(binding, frame) : binding->function;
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
    if (routines[binding->symbol->op].level > 1)
        return binding->symbol->screen;
    return settings_threshold() > 0 ? binding->function : (void *)back_to_trampoline;
}

/* It never returns to NULL, as a stub reads it twice. This repeats if the mode changes meanwhile.
 */
static void update_shortcut(struct binding *binding)
{
    while (binding->shortcut != shortcut_for(binding))
        binding->shortcut = shortcut_for(binding);
}

void bindings_update_shortcuts(void)
{
    for (unsigned stub = 0; stub < MAX_STUBS; stub++)
        if (states[stub] == SETTLED)
            update_shortcut(&bindings[stub]);
}

bool binding_is_settling(unsigned stub)
{
    for (const struct settling *s = settling; s; s = s->outer)
        if (s->stub == stub)
            return true;
    return false;
}

/* With no lock held, as `bind` takes the loader's, under which constructors may call the BLAS. */
void binding_settle(unsigned stub, struct binding (*bind)(unsigned stub))
{
    const struct settling this = { stub, settling };
    const bool was_inside = route_inside;
    const int saved_errno = errno;
    struct binding binding;
    sigset_t signals;
    fenv_t environment;

    block_signals(&signals);
    feholdexcept(&environment);
    settings();
    settling = &this;
    route_inside = true;
    binding = bind(stub);
    route_inside = was_inside;
    settling = this.outer;
    if (atomic_compare_exchange_strong(&states[stub], &(char){ UNSETTLED }, BEING_STORED)) {
        bindings[stub] = binding;
        states[stub] = SETTLED;
        update_shortcut(&bindings[stub]);
    }
    dlerror(); /* the program is not to see our misses */
    fesetenv(&environment);
    restore_signals(&signals);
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
    if (host->library && routines[symbol->op].level > 1)
        binding.gemm = host_function(host, gemm);
    return binding;
}

bool is_in_blasd(const void *function)
{
    Dl_info own, marked;
    void *library = dladdr(function, &own) ? dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    const void *marker = library ? dlsym(library, "blasd_is_preloaded") : NULL;
    const bool ours = marker && dladdr(marker, &marked) && marked.dli_fbase == own.dli_fbase;

    if (library)
        dlclose(library);
    return ours;
}

/* Returns what is wrong with the library, or NULL. */
static const char *bind_to_chosen(struct binding *binding, void *library, struct naming naming)
{
    struct binding chosen;
    char name[SYMBOL_SIZE];
    struct host *host;
    void *function;

    symbol_spell(naming, binding->symbol->stem, name);
    function = dlsym(library, name);
    if (!function && *naming.prefix)
        return bind_to_chosen(binding, library, (struct naming){ "", naming.suffix });
    host = function && !is_in_blasd(function) ? host_of(function, binding->symbol, naming) : NULL;
    if (!host)
        return "it has no such function of its own";
    if (host->state != HOST_KNOWN)
        return host_doubt(host);
    if (host->wide != binding->host->wide)
        return host->wide ? "its integers have 64 bits, and the caller's have 32"
                          : "its integers have 32 bits, and the caller's have 64";
    chosen = binding_to(host, binding->symbol, binding->name, function);
    if (chosen.result != binding->result)
        return "it does not return the value as the caller expects";
    *binding = chosen;
    return NULL;
}

bool binding_prefer_chosen(struct binding *binding)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    const char *const path = settings()->host_blas, *fault;
    char text[2 * PATH_MAX];
    void *library;

    if (!*path || !binding->host)
        return false;
    library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    fault = library ? bind_to_chosen(binding, library, binding->host->naming) : dlerror();
    if (fault && !variant_only_forwards() && !atomic_flag_test_and_set(&warned)) {
        snprintf(text, sizeof text, "BLASD_HOST_BLAS: not using %s for %s: %s", path, binding->name,
                 fault);
        notify("%s", text);
        report(REPORT_PROBLEM, path, text);
    }
    return !fault;
}
