#include "protocol/util/spin.h"

#include <sched.h>

#include "protocol/util/util.h"

/* A yield this long let another thread compute. A sleeper would have gone before that one. */
static const double DISPLACED_SECONDS = 500e-6;

/* So at most one part in this many is lost in that way. */
static const double RESTRAINT = 50;

bool spin_until(double deadline)
{
    static _Thread_local double not_before;
    const double start = now();
    double away;

    if (start > deadline || start < not_before)
        return false;
    sched_yield();
    away = now() - start;
    if (away > DISPLACED_SECONDS)
        not_before = start + RESTRAINT * away;
    return true;
}
