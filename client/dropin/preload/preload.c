/* The first call through each stub of the preload library, and each of dlsym and dladdr. */
#include <dlfcn.h>

#include "client/dropin/dependencies.h"
#include "client/dropin/log.h"
#include "client/dropin/preload/lookup.h"
#include "client/dropin/preload/stub.h"
#include "client/dropin/report.h"
#include "client/dropin/variant.h"

const bool blasd_is_preloaded = true;

/* AddressSanitizer would refuse to start, because this library is loaded before its own. */
__attribute__((no_sanitize("address"))) const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}

bool variant_only_forwards(void)
{
    return false;
}

/* An xerbla of our own would displace NumPy's and R's. */
bool variant_report_argument(const struct binding *binding, const struct call *call,
                             enum param param)
{
    (void)binding, (void)call, (void)param;
    return false;
}

static struct binding bind_stub(unsigned number)
{
    const struct stub *stub = stub_numbered(number);
    struct naming naming;
    const struct symbol *symbol = symbol_parse(stub->name, &naming);
    struct host *host = host_of(stub->function, symbol, naming);
    struct binding binding = binding_to(host, symbol, stub->name, stub->function);

    /* The chosen library may itself be what asked dlsym, as MKL's and FlexiBLAS's do. */
    if (!stub->from_dlsym && binding_prefer_chosen(&binding))
        host = binding.host;
    if (host)
        log_host(host);
    return binding;
}

static void *bind_lazily(const struct stub *lazy)
{
    const bool as_expected = lookup_fingerprint(lazy->name) == lazy->fingerprint;
    void *const next = as_expected ? stub_code(lazy->expected) : lazy->function;
    struct object caller;

    if (!as_expected && object_at(lazy->slot, 0, &caller))
        report(REPORT_BYPASS, caller.name, LAZY_BYPASS);
    __atomic_store_n(lazy->slot, next, __ATOMIC_RELEASE);
    return next;
}

/* `global` is what dlsym found in our scope. The caller's may have more, before or after that. */
static void *default_for(const struct object *caller, const char *name, void *global)
{
    struct object definer;
    bool unused;
    void *const certain = lookup_for(caller, name, &unused);

    if (certain)
        return !global || global == certain ? certain : NULL;
    return dependencies_search(caller, name, &definer) ? NULL : global;
}

/* All but a BLAS function is left to dlsym by a jump, as its answer depends on who calls it. */
static void *find_symbol(const struct stub *real, struct frame *frame)
{
    void *const handle = frame_word(frame, 0).pointer, *function;
    const char *const name = frame_word(frame, 1).pointer;
    struct object caller, definer;
    struct naming naming;
    struct stub *stub;

    if (handle == RTLD_NEXT || !name || !symbol_parse(name, &naming))
        return real->function;
    if (!object_at(frame->return_address, 0, &caller)) /* code made at run time */
        object_at(real, 0, &caller);
    function = ((__typeof__(dlsym) *)real->function)(handle, name);
    if (handle == RTLD_DEFAULT)
        function = default_for(&caller, name, function);
    if (!function || stub_at(function) || !object_at(function, PF_X, &definer) ||
        !(stub = stub_for(STUB_BLAS, name, function, NULL)))
        return real->function;
    /* A library may compare the answer with its own function's address. */
    if (definer.dynamic == caller.dynamic && !stub->own_slot)
        return real->function;
    if (handle == RTLD_DEFAULT)
        dlerror(); /* the caller is not to see a miss in our scope */
    else
        stub->from_dlsym = true;
    report(REPORT_CALLER, caller.name, "");
    frame_return(frame, (union word){ .pointer = stub_code(stub) });
    return NULL;
}

void *variant_first_call(struct frame *frame, unsigned stub)
{
    const struct stub *const s = stub_numbered(stub), *asked_about;

    switch ((enum stub_kind)s->kind) {
    case STUB_LAZY:
        return bind_lazily(s);
    case STUB_DLSYM:
        return find_symbol(s, frame);
    case STUB_DLADDR:
        asked_about = stub_at(frame->integers[0].pointer);
        if (asked_about && asked_about->kind == STUB_BLAS)
            frame->integers[0].pointer = asked_about->function;
        return s->function;
    default:
        if (binding_is_resolving(stub))
            return s->function;
        binding_resolve(stub, bind_stub);
        return dispatch_again(frame, stub);
    }
}
