#include "client/dropin/route.h"

#include <errno.h>

#include "client/dropin/emulate.h"
#include "client/dropin/groups.h"
#include "client/dropin/offload.h"
#include "client/dropin/settings.h"
#include "client/dropin/summary.h"
#include "client/dropin/unusual.h"
#include "client/dropin/variant.h"

/* The frame of the call that this thread is routing, or NULL. A jump out of one leaves it set. */
static _Thread_local const void *routing;

/* Our own arithmetic must neither raise the program's flags nor trap. */
static void leave_programs_environment(struct route *r)
{
    r->traps = fegetexcept();
    feholdexcept(&r->environment);
}

static bool host_can_answer(const struct route *r)
{
    return r->binding->function || can_emulate(r->binding);
}

static void call_host(struct route *r)
{
    fesetenv(&r->environment);
    if (r->binding->function)
        arguments_pass_on(&r->arguments, r->binding, r->frame);
    else
        emulate(r->binding, &r->call, r->operands);
    leave_programs_environment(r);
}

static void run_on_host(struct route *r, const char *reason)
{
    double seconds;

    log_call(&r->call, ON_HOST, reason, r->forecast.seconds);
    offload_set_finished_aside(r);
    seconds = now();
    call_host(r);
    seconds = now() - seconds;
    offload_put_finished_back(r);
    summary_count(&r->call, ON_HOST, 1, seconds);
    if (r->forecast.lesson)
        forecast_learn(&r->forecast, ON_HOST, seconds);
    if (r->forecast.watches_result)
        forecast_learn_result(&r->forecast, ON_HOST, offload_result_is_finite(r));
}

static void force_on_daemon(struct route *r, const char *reason)
{
    const double start = now();

    offload_or_die(r, reason);
    summary_count(&r->call, ON_DAEMON, 1, now() - start);
    log_call(&r->call, ON_DAEMON, reason, r->forecast.seconds);
}

static void run_where_faster(struct route *r)
{
    const char *reason = r->host_reason;

    if (!reason)
        reason = unusual_call(&r->call, r->traps);
    if (!reason)
        reason = forecast_begin(&r->forecast, r->binding, &r->call);
    if (!reason) {
        const double start = now();

        reason = offload_if_faster(r);
        summary_count(&r->call, ON_DAEMON, !reason, now() - start);
    }
    if (reason)
        run_on_host(r, reason);
    else
        log_call(&r->call, ON_DAEMON, "the daemon is faster", r->forecast.seconds);
}

static void run(struct route *r)
{
    const enum mode mode = settings()->mode;

    if (mode == MODE_OFF && host_can_answer(r)) {
        run_on_host(r, "the mode is off");
    } else if (mode == MODE_AUTO && host_can_answer(r)) {
        run_where_faster(r);
    } else if (mode == MODE_OFF && !variant_only_forwards()) {
        die("the mode is off, but no host BLAS has %s; name one in BLASD_HOST_BLAS",
            r->binding->name);
    } else {
        force_on_daemon(r, mode == MODE_REQUIRE ? "the mode is require" : "no host BLAS has it");
        arguments_give_result(&r->arguments, r->binding, &r->call, r->frame);
    }
}

void route_run(struct route *route)
{
    const int saved_errno = errno;

    routing = route->frame;
    leave_programs_environment(route);
    run(route);
    fesetenv(&route->environment);
    routing = NULL;
    errno = saved_errno;
}

/* Nothing is held or marked here, as the program's handler may never return. */
static void *reject(const struct route *r, enum param param, const struct error *err)
{
    if (variant_report_argument(r->binding, &r->call, param))
        return NULL;
    if (!r->binding->function)
        say("%s", err->text);
    return r->binding->function;
}

const char *route_host_reason(const struct call *call)
{
    const struct routine *r = &routines[call->op];
    const struct operand_spec *a = &r->operands[OPERAND_A];
    const struct operand_spec *shape = r->level == 2 ? a : &r->operands[call_output(call)];
    int64_t size = saturated_product(call_dim(call, shape->rows), call_dim(call, shape->cols));

    if (r->level == 1)
        return "copying a vector takes as long as using it";
    if (r->level == 3)
        size = saturated_product(size, call_dim(call, a->cols));
    if (r->flags & BATCHED)
        size = saturated_product(size, call->batch_count);
    return (uint64_t)size < SMALL_SIZE ? "small" : NULL;
}

/* A host's CBLAS calls its Fortran routines, which lead to us again. Only the outer call counts. */
static bool is_from_host(const struct frame *frame)
{
    struct object caller;

    if ((uintptr_t)frame >= (uintptr_t)routing)
        return false;
    /* A host that passes a call on by a jump leaves our return address. */
    return hosts_contain(frame->return_address) ||
           (object_at(frame->return_address, 0, &caller) && object_is_blasd(&caller));
}

void *route_call(struct binding *binding, struct frame *frame)
{
    if (binding->function && is_from_host(frame))
        return binding->function;
    if (binding->symbol->grouped)
        return route_groups(binding, frame);
    struct route r = { .binding = binding, .frame = frame };
    enum param wrong;
    struct error err;

    arguments_read_integers(&r.arguments, frame, binding, &r.call);
    wrong = call_check_arguments(&r.call, &err);
    if (wrong)
        return reject(&r, wrong, &err);
    arguments_read_rest(&r.arguments, binding, &r.call, r.operands);
    r.host_reason = route_host_reason(&r.call);
    route_run(&r);
    return NULL;
}
