/* From a checked call to views of its operands. */
#ifndef DAEMON_DISPATCH_OPERANDS_H
#define DAEMON_DISPATCH_OPERANDS_H

#include "daemon/plan/view.h"

/*
 * The operand of a checked call, `offset` elements into its buffer, with the routine's
 * transposition and conjugation applied. A vector is a column that starts at its first element,
 * whatever the sign of the increment.
 */
struct view view_of_operand(const struct call *call, int operand, int64_t offset);

/* A view of each operand, by its name. One that the routine does not take is all zeros. */
struct operands {
    const struct call *call;
    struct view a, b, c, x, y, z, result, ipiv, tau, info;
    struct view w, s, u, vt, found, isuppz, rank;
};

/* The operands start `offsets` bytes into their buffers. */
struct operands view_operands(const struct call *call, const int64_t offsets[MAX_OPERANDS]);

#endif
