#include "client/dropin/guard.h"

#include <pthread.h>
#include <unwind.h>

/* glibc's longjmp runs the handlers that these register. Its headers no longer declare them. */
void _pthread_cleanup_push(struct _pthread_cleanup_buffer *buffer, void (*handler)(void *),
                           void *argument);
void _pthread_cleanup_pop(struct _pthread_cleanup_buffer *buffer, int execute);

struct guard {
    struct _pthread_cleanup_buffer buffer;
    struct guard *outer;
    void (*cleanup)(void *);
    void *argument;
};

static _Thread_local struct guard *innermost;

/* Julia's, or NULL. It leaves a call by changing the signal's saved registers, unseen by glibc. */
__attribute__((weak)) void jl_exit_on_sigint(int on);

static void leave(void *argument)
{
    const struct guard *guard = argument;

    guard->cleanup(guard->argument);
    innermost = guard->outer;
}

/*
 * The unwinder calls this as an exception passes through call_watched. The compiler's own would
 * make the preload library load the system's libgcc_s, ahead of any newer one that a program
 * brings.
 */
__attribute__((used, visibility("hidden"))) _Unwind_Reason_Code
guard_personality(int version, _Unwind_Action actions)
{
    (void)version;
    if (actions == _UA_CLEANUP_PHASE && innermost) /* glibc sees to cancellation */
        _pthread_cleanup_pop(&innermost->buffer, 1);
    return _URC_CONTINUE_UNWIND;
}

__attribute__((noinline)) static void call_watched(void (*work)(void *), void *argument)
{
    work(argument);
#ifdef __GCC_HAVE_DWARF2_CFI_ASM
    __asm__ volatile(".cfi_personality 0x1b, guard_personality");
#endif
}

/* glibc compares the buffer's address with the jump's target, so it must be on the real stack. */
__attribute__((no_sanitize("address"))) void guard_run(void (*work)(void *),
                                                       void (*cleanup)(void *), void *argument)
{
    struct guard guard = { .outer = innermost, .cleanup = cleanup, .argument = argument };

    /* The buffer would stay on glibc's list, and a later longjmp call whatever overwrote it. */
    if (jl_exit_on_sigint) {
        work(argument);
        return;
    }
    _pthread_cleanup_push(&guard.buffer, leave, &guard);
    innermost = &guard;
    call_watched(work, argument);
    innermost = guard.outer;
    _pthread_cleanup_pop(&guard.buffer, 0);
}
