#include "client/dropin/route.h"

#include <errno.h>

#include "client/dropin/copy_loops.h"
#include "client/dropin/emulate.h"
#include "client/dropin/groups.h"
#include "client/dropin/inspection.h"
#include "client/dropin/lapack.h"
#include "client/dropin/offload.h"
#include "client/dropin/remote.h"
#include "client/dropin/reuse/recurrence.h"
#include "client/dropin/settings.h"
#include "client/dropin/sign_rule.h"
#include "client/dropin/summary.h"
#include "client/dropin/unusual.h"
#include "client/dropin/variant.h"

/* What becomes of the calls that come to us while another is being routed. */
enum inner_calls {
    INNER_BY_CALLER, /* they go straight on if a host makes them */
    INNER_ROUTED,    /* LAPACK's calls to other routines are new work, which may be offloaded */
    INNER_ON_HOST,   /* but with unusual data, all of the result must be the host's own */
};

/* The innermost call that this thread is routing. A jump out of one leaves it set. */
static _Thread_local struct routing {
    const void *frame; /* NULL if there is none */
    enum op op;
    enum inner_calls inner_calls;
} routing;

/* All that this thread has added to the summary. */
static _Thread_local double counted_seconds;

static void count(const struct route *r, enum backend backend, int calls, double seconds)
{
    summary_count(&r->call, backend, calls, seconds);
    counted_seconds += seconds;
}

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
    if (is_lapack(r->call.op))
        routing.inner_calls =
            r->was_rejected || r->prediction.watches_result ? INNER_ON_HOST : INNER_ROUTED;
    fesetenv(&r->environment);
    if (r->binding->function && r->call.op == OP_COPY && settings()->mode == MODE_AUTO)
        copy_loops_call(r->binding, r->arguments.words);
    else if (r->binding->function)
        arguments_pass_on(&r->arguments, r->binding, r->frame);
    else
        emulate(r->binding, &r->call, r->operands);
    leave_programs_environment(r);
}

/* It may then have returned early, so its time says nothing about other calls. */
static bool host_reported_failure(const struct route *r)
{
    return is_lapack(r->call.op) && lapack_info(r) != 0;
}

static bool result_is_usual(const struct route *r)
{
    return !host_reported_failure(r) && host_result_is_usual(&r->call, r->operands);
}

/* It depends on nothing that could differ between two runs, such as whether there is a daemon. */
static bool needs_sign_rule(const struct route *r)
{
    return is_spectral(r->call.op) && !r->host_reason && !host_reported_failure(r);
}

static void choose_reuse(struct route *r)
{
    if (settings()->reuses)
        recurrence_choose_steps(&r->reuse, &r->call, r->operands);
}

static void learn_reuse(const struct route *r, enum backend backend, double seconds)
{
    recurrence_learn(&r->reuse, &r->call, r->operands,
                     (struct reuse_timing){ backend, seconds, r->prediction.seconds[ON_HOST] });
}

/* Routing learns the whole time, with any inner calls, as that is what declining the call costs. */
static void run_on_host(struct route *r, const char *reason)
{
    const double counted_before = counted_seconds;
    double seconds, cost;

    log_call(&r->call, ON_HOST, reason, r->prediction.seconds, 0);
    offload_set_finished_aside(r);
    seconds = now();
    call_host(r);
    if (needs_sign_rule(r))
        apply_sign_rule(&r->call, r->operands, r->binding->wide);
    seconds = now() - seconds;
    offload_put_finished_back(r);
    count(r, ON_HOST, 1, seconds - (counted_seconds - counted_before));
    learn_reuse(r, ON_HOST, seconds);
    if (r->prediction.history && !host_reported_failure(r) &&
        (cost = cost_model_learn_host(&r->prediction, seconds)) > 0)
        offload_report_host_cost(r, cost);
    if (r->prediction.watches_result)
        cost_model_learn_result(&r->prediction, ON_HOST, result_is_usual(r));
}

static void finish_on_daemon(const struct route *r, const char *reason, double seconds)
{
    count(r, ON_DAEMON, 1, seconds);
    learn_reuse(r, ON_DAEMON, seconds - r->reuse.setup_seconds);
    log_call(&r->call, ON_DAEMON, reason, r->prediction.seconds, reuse_saved_bytes(&r->reuse));
    if (is_lapack(r->call.op))
        lapack_give_result(r);
    else
        arguments_give_result(&r->arguments, r->binding, &r->call, r->frame);
}

static void force_on_daemon(struct route *r, const char *reason)
{
    const double start = now();
    struct error ignored;

    if (call_check(&r->call, &ignored) == BLASD_OK)
        choose_reuse(r);
    offload_or_die(r, reason);
    finish_on_daemon(r, reason, now() - start);
}

/* A call that could not have a kept copy after all is weighed again without it. */
static void run_where_faster(struct route *r)
{
    const char *reason = r->host_reason ? r->host_reason : unusual_call(&r->call, r->traps);
    double seconds = 0;

    if (!reason)
        choose_reuse(r);
    while (!reason) {
        r->prediction = (struct prediction){ 0 };
        reason = cost_model_begin(&r->prediction, r->binding, &r->call,
                                  reuse_expected_bytes(&r->reuse), remote_job_count());
        if (reason)
            break;
        const double start = now();
        const bool is_done = offload_if_faster(r, &reason);

        seconds += now() - start;
        if (is_done) {
            finish_on_daemon(r, "the daemon is faster", seconds);
            return;
        }
        if (!reason)
            r->reuse.setup_seconds = seconds;
    }
    if (seconds > 0)
        count(r, ON_DAEMON, 0, seconds);
    run_on_host(r, reason);
}

static void run(struct route *r)
{
    const enum mode mode = settings()->mode;

    if (mode == MODE_OFF && host_can_answer(r)) {
        r->host_reason = "the mode is off";
        run_on_host(r, r->host_reason);
    } else if (mode == MODE_AUTO && host_can_answer(r)) {
        run_where_faster(r);
    } else if (mode == MODE_OFF && !variant_only_forwards()) {
        die("the mode is off, but no host BLAS has %s; name one in BLASD_HOST_BLAS",
            r->binding->name);
    } else {
        force_on_daemon(r, mode == MODE_REQUIRE ? "the mode is require" : "no host BLAS has it");
    }
}

void route_run(struct route *route)
{
    const bool is_inner =
        routing.inner_calls == INNER_ROUTED && (uintptr_t)route->frame < (uintptr_t)routing.frame;
    const struct routing outer = is_inner ? routing : (struct routing){ 0 };
    const int saved_errno = errno;

    routing = (struct routing){ route->frame, route->call.op };
    leave_programs_environment(route);
    run(route);
    fesetenv(&route->environment);
    routing = outer;
    errno = saved_errno;
}

void route_before_jump(void)
{
    routing.inner_calls = INNER_BY_CALLER;
}

/* Nothing is held or marked here, as the program's handler may never return. */
static void *reject(const struct route *r, enum param param, const struct error *err)
{
    if (!is_lapack(r->call.op) && variant_report_argument(r->binding, &r->call, param))
        return NULL;
    if (!r->binding->function)
        say("%s", err->text);
    return r->binding->function;
}

/* It costs the same for A as for its transpose. Beside a narrower SVD the sign rule would be slow.
 */
static bool is_small_svd(const struct call *call)
{
    enum { NARROWEST_SVD = 16 };
    const int64_t shorter = min64(call->m, call->n);

    if (!is_svd(call->op) && call->op != OP_GELSD)
        return false;
    return (is_svd(call->op) && shorter < NARROWEST_SVD) ||
           (uint64_t)saturated_product(call->m * call->n, shorter) < SMALL_SIZE;
}

const char *route_host_reason(const struct call *call)
{
    if (routine_is_one_loop(&routines[call->op]))
        return "copying a vector takes as long as using it";
    return (uint64_t)call_size(call) < SMALL_SIZE || is_small_svd(call) ? "small" : NULL;
}

/*
 * A host's CBLAS calls its Fortran routines, and some hosts only pass calls on to another. Both
 * lead to us again, and only the outer call counts.
 */
static bool is_from_host(const struct frame *frame, enum op op)
{
    struct object caller;

    if ((uintptr_t)frame >= (uintptr_t)routing.frame ||
        (routing.inner_calls == INNER_ROUTED && op != routing.op))
        return false;
    if (routing.inner_calls == INNER_ON_HOST)
        return true;
    /* A host that passes a call on by a jump leaves our return address. */
    return hosts_contain(frame->return_address) ||
           (object_at(frame->return_address, 0, &caller) && object_is_blasd(&caller));
}

void *route_call(struct binding *binding, struct frame *frame)
{
    if (binding->function && is_from_host(frame, binding->symbol->op))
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
    if (is_lapack(r.call.op) && !lapack_is_computation(&r))
        return binding->function;
    r.host_reason = route_host_reason(&r.call);
    route_run(&r);
    return NULL;
}
