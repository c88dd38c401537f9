/* The first call through each of the preload library's stubs, and every call of dlsym and dladdr.
 */
#include <dlfcn.h>
#include <errno.h>

#include "client/dropin/log.h"
#include "client/dropin/preload/lookup.h"
#include "client/dropin/preload/stub.h"
#include "client/dropin/report.h"
#include "client/dropin/variant.h"
#include "client/signals.h"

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
    if (host && !is_in_blasd(binding.function)) /* our libblas.so.3 leads on to the real one */
        log_host(host);
    return binding;
}

/* The stub for what the loader would find on behalf of the object at that address, or NULL. */
static struct stub *look_up(const void *address, const char *name)
{
    const int saved_errno = errno;
    struct object caller, definer;
    struct stub *stub = NULL;
    sigset_t signals;
    void *function;

    block_signals(&signals);
    if (object_at(address, 0, &caller) && (function = lookup_for(&caller, name)) &&
        object_at(function, PF_X, &definer))
        stub = stub_for(STUB_BLAS, name, function, NULL);
    restore_signals(&signals);
    errno = saved_errno;
    return stub;
}

static void *bind_lazily(const struct stub *lazy)
{
    void *const code = stub_code(look_up(lazy->slot, lazy->name));
    void *const next = code ? code : lazy->function;
    struct object caller;

    if (!code && report_is_wanted() && object_at(lazy->slot, 0, &caller))
        report(REPORT_BYPASS, caller.info.dlpi_name,
               "it binds lazily, and two libraries define its symbols; set LD_BIND_NOW=1");
    __atomic_store_n(lazy->slot, next, __ATOMIC_RELEASE);
    return next;
}

/* Whatever is not a BLAS function goes to dlsym by a jump, as its answer depends on who calls it.
 */
static void *find_symbol(const struct stub *real, struct frame *frame)
{
    void *const handle = frame_word(frame, 0).pointer, *function;
    const char *const name = frame_word(frame, 1).pointer;
    struct stub *stub = NULL;
    struct object object;
    struct naming naming;

    if (handle == RTLD_NEXT || !name || !symbol_parse(name, &naming))
        return real->function;
    if (handle == RTLD_DEFAULT)
        stub = look_up(frame->return_address, name);
    else if ((function = ((__typeof__(dlsym) *)real->function)(handle, name)) &&
             !stub_at(function) && object_at(function, PF_X, &object) &&
             (stub = stub_for(STUB_BLAS, name, function, NULL)))
        stub->from_dlsym = true;
    if (!stub)
        return real->function;
    if (report_is_wanted() && object_at(frame->return_address, 0, &object))
        report(REPORT_CALLER, object.info.dlpi_name, "");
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
        if (binding_is_settling(stub))
            return s->function;
        binding_settle(stub, bind_stub);
        return dispatch_again(frame, stub);
    }
}
