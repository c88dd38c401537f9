#include "daemon/exec/coroutine.h"

#include <sys/mman.h>

#include "protocol/util/util.h"

/* The lowest part of the stack is inaccessible, so that an overflow faults. */
#define STACK_BYTES (512 * KIB)
#define GUARD_BYTES (64 * KIB)

/* makecontext can pass only ints. */
static _Thread_local struct coroutine *resumed;

static void enter(void)
{
    struct coroutine *coroutine = resumed;

    coroutine->body(coroutine);
    coroutine->running = false;
}

static blasd_status map_stack(struct coroutine *coroutine, struct error *err)
{
    void *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);

    if (stack == MAP_FAILED)
        return error_from_errno(err, "allocating a stack");
    mprotect(stack, GUARD_BYTES, PROT_NONE);
    coroutine->stack = stack;
    return BLASD_OK;
}

blasd_status coroutine_start(struct coroutine *coroutine, void (*body)(struct coroutine *),
                             struct error *err)
{
    if (!coroutine->stack && map_stack(coroutine, err))
        return err->status;
    getcontext(&coroutine->own);
    coroutine->own.uc_stack = (stack_t){ .ss_sp = coroutine->stack, .ss_size = STACK_BYTES };
    coroutine->own.uc_link = &coroutine->caller;
    makecontext(&coroutine->own, enter, 0);
    coroutine->body = body;
    coroutine->running = true;
    return BLASD_OK;
}

void coroutine_resume(struct coroutine *coroutine)
{
    resumed = coroutine;
    swapcontext(&coroutine->caller, &coroutine->own);
}

void coroutine_yield(struct coroutine *coroutine)
{
    swapcontext(&coroutine->own, &coroutine->caller);
}

void coroutine_release(struct coroutine *coroutine)
{
    if (coroutine->stack)
        munmap(coroutine->stack, STACK_BYTES);
    coroutine->stack = NULL;
}
