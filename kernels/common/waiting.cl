/*
 * Passing numbers between the work-groups of one launch, in a program whose WAITS is 1. In any
 * other these are plain loads and stores.
 *
 * A slot is marked empty by an earlier launch, and written once. Its readers poll it, so they need
 * no fence. OpenCL does not promise that groups run at the same time, so each item polls only so
 * often. After that it carries on with rubbish, and the launch gives up: it leaves its operands as
 * they were, and says so in a word, the state, on which a portable launch acts.
 */
#ifndef KERNELS_WAITING_CL
#define KERNELS_WAITING_CL

#include "kernels/common/views.cl"

/* Some tens of milliseconds, which outlasts any other client's launch that is in the way. */
#define MOST_POLLS (IS_CPU ? 1 << 24 : 1 << 16)

/* The state starts at 0. Its other bits count the groups that have finished. */
#define GIVEN_UP 0x80000000u

#if IS_DOUBLE
typedef ulong real_bits;
#define AS_BITS as_ulong
#else
typedef uint real_bits;
#define AS_BITS as_uint
#endif

/* A NaN that is never sent. */
#define EMPTY (~(real_bits)0)

/*
 * One item's waiting. It goes `do { ... peek ... } while (must_retry(&w));`. Use the values only
 * after the loop, or the compiler may make each load wait for the one before.
 */
struct waiter {
    int polls_left;
    bool saw_empty;
};

INLINE struct waiter new_waiter(void)
{
    const struct waiter w = { MOST_POLLS, false };

    return w;
}

INLINE bool must_retry(struct waiter *w)
{
    const bool saw_empty = w->saw_empty;

    w->saw_empty = false;
    return WAITS && saw_empty && --w->polls_left > 0;
}

INLINE bool has_given_up(uint state)
{
    return (state & GIVEN_UP) != 0;
}

#if WAITS

kernel GROUP_SIZE(WGS, 1) void empty_slots(VIEW(scalar, slots), VIEW(uint, state))
{
    const long i = (long)GROUP_ID(0) * WGS + ITEM;

    for (int part = 0; part <= IS_COMPLEX && i < slots.rows; part++)
        ((global real_bits *)&ELEMENT(slots, i, 0))[part] = EMPTY;
    if (i == 0)
        ELEMENT(state, 0, 0) = 0;
}

INLINE void send_part(global scalar *slot, int part, real value)
{
    ((volatile global real_bits *)slot)[part] = min(AS_BITS(value), EMPTY - 1);
}

INLINE real peek_part(struct waiter *w, global const scalar *slot, int part)
{
    const real_bits bits = ((volatile global const real_bits *)slot)[part];

    w->saw_empty |= bits == EMPTY;
    return JOIN(as_, REAL)(bits);
}

INLINE void send(global scalar *slot, scalar value)
{
    send_part(slot, 0, real_part(value));
#if IS_COMPLEX
    send_part(slot, 1, value.y);
#endif
}

INLINE scalar peek(struct waiter *w, global const scalar *slot)
{
    scalar value = from_real(peek_part(w, slot, 0));

#if IS_COMPLEX
    value.y = peek_part(w, slot, 1);
#endif
    return value;
}

/* Every item calls this after its last wait. Either all groups get true, or none does. */
INLINE bool all_succeeded(struct waiter w, volatile global uint *state, uint groups,
                          local int *outcome)
{
    if (w.polls_left <= 0)
        atomic_or(state, GIVEN_UP);
    SYNC_GLOBAL();
    if (ITEM == 0) {
        uint seen = atomic_inc(state) + 1;

        /* It may give up only while some group has yet to finish. */
        while (seen < groups)
            seen = --w.polls_left > 0 ? *state : atomic_cmpxchg(state, seen, seen | GIVEN_UP);
        *outcome = seen == groups;
    }
    SYNC_LOCAL();
    return *outcome != 0;
}

#else

INLINE void send(global scalar *slot, scalar value)
{
    *slot = value;
}

INLINE scalar peek(struct waiter *w, global const scalar *slot)
{
    return *slot;
}

#endif

#endif
