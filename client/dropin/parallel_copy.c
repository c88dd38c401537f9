/*
 * The pool in copy_threads.h takes too long to hand out work this small. Here each part also goes
 * to the same thread every time, whose cache already holds the neighbours of its elements.
 */
#include "client/dropin/parallel_copy.h"

#include <fenv.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#include "client/dropin/jumps.h"
#include "client/staging/element_copy.h"
#include "client/util/signals.h"
#include "client/util/threads.h"
#include "protocol/util/spin.h"
#include "protocol/util/util.h"

enum helper_state { ABSENT, IDLE, OFFERED, COPYING };

/* Each has cache lines of its own. */
static struct helper {
    _Alignas(128) _Atomic enum helper_state state;
    _Atomic pid_t id;
    struct strided_copy part;
} helpers[MAX_COPY_PARTS - 1];

/* A jump out of a copy leaves these set. The host then does all later copies. */
static atomic_bool in_use;
static _Thread_local volatile bool is_user;

struct request {
    struct strided_copy copy;
    int helpers;
};

static bool change_state(struct helper *helper, enum helper_state from, enum helper_state to)
{
    return atomic_compare_exchange_strong(&helper->state, &from, to);
}

static void copy_part(struct strided_copy part)
{
    copy_elements(part.to, part.to_step, part.from, part.from_step, part.element, part.count);
}

static struct strided_copy part_of(struct strided_copy copy, int index, int parts)
{
    const int64_t first = copy.count * index / parts;

    copy.from += first * copy.from_step;
    copy.to += first * copy.to_step;
    copy.count = copy.count * (index + 1) / parts - first;
    return copy;
}

/* It goes on for longer during a copy, another part of which may be faulting in a huge page. */
static bool spin(double idle_since)
{
    return spin_until(idle_since + SPIN_HOPING) ||
           (in_use && spin_until(idle_since + SPIN_EXPECTING));
}

static void *help(void *argument)
{
    struct helper *self = argument;

    pthread_detach(pthread_self());
    fesetenv(FE_DFL_ENV);
    self->id = gettid();
    for (double idle_since = now(); spin(idle_since) || !change_state(self, IDLE, ABSENT);) {
        if (self->state == OFFERED && change_state(self, OFFERED, COPYING)) {
            copy_part(self->part);
            self->state = IDLE;
            idle_since = now();
        }
    }
    return NULL;
}

static void start_helper(struct helper *helper)
{
    sigset_t signals;
    pthread_t thread;

    block_signals(&signals);
    helper->id = 0;
    helper->state = IDLE;
    if (!thread_start(&thread, 0, help, helper))
        helper->state = ABSENT;
    restore_signals(&signals);
}

static void await_helpers(void)
{
    const _Atomic pid_t *ids[COUNT(helpers)];
    int count = 0;

    for (const struct helper *h = helpers; h < helpers + COUNT(helpers); h++)
        if (h->state != ABSENT)
            ids[count++] = &h->id;
    threads_await_exit(ids, count);
}

static void after_fork_in_child(void)
{
    for (struct helper *h = helpers; h < helpers + COUNT(helpers); h++)
        h->state = ABSENT;
    in_use = false;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(await_helpers, NULL, after_fork_in_child);
}

/* The caller does the last part, and any other that no helper has begun by then. */
static void copy_with_helpers(void *argument)
{
    const struct request *request = argument;
    const struct strided_copy *copy = &request->copy;
    const int count = request->helpers;
    bool offered[COUNT(helpers)];

    for (int i = 0; i < count; i++) {
        if (helpers[i].state == ABSENT)
            start_helper(&helpers[i]);
        helpers[i].part = part_of(*copy, i, count + 1);
        offered[i] = change_state(&helpers[i], IDLE, OFFERED);
    }
    copy_part(part_of(*copy, count, count + 1));
    for (int i = 0; i < count; i++)
        if (!offered[i] ||
            (helpers[i].state == OFFERED && change_state(&helpers[i], OFFERED, IDLE)))
            copy_part(helpers[i].part);
    for (int i = 0; i < count; i++)
        while (helpers[i].state == COPYING)
            sched_yield();
}

bool parallel_copy(const struct strided_copy *copy, int parts)
{
    if (atomic_exchange(&in_use, true))
        return false;
    is_user = true;
    run_watching_for_exceptions(copy_with_helpers, &(struct request){ *copy, parts - 1 });
    is_user = false;
    in_use = false;
    return true;
}

void parallel_copy_before_jump(void)
{
    for (const struct helper *h = helpers; is_user && h < helpers + COUNT(helpers); h++)
        while (h->state >= OFFERED)
            sched_yield();
}
