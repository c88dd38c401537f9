/* Keeping the program's signal handlers from running on this thread. */
#ifndef CLIENT_UTIL_SIGNALS_H
#define CLIENT_UTIL_SIGNALS_H

#include <signal.h>

/*
 * Blocks all signals but memory faults, which some programs use to fill in or watch their arrays.
 */
static inline void block_signals(sigset_t *before)
{
    sigset_t blocked;

    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_BLOCK, &blocked, before);
}

static inline void restore_signals(const sigset_t *before)
{
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

#endif
