/* The shapes of call on which one device spends its time. */
#ifndef DAEMON_EXEC_USAGE_H
#define DAEMON_EXEC_USAGE_H

#include "protocol/routines/call.h"

enum { MAX_USES = 64 };

struct use {
    struct call call;
    double seconds; /* 0 in a free place */
};

/* All zeros is an empty record. */
struct usage {
    struct use uses[MAX_USES];
    double seconds[OP_COUNT][PREC_COUNT]; /* of all shapes, even forgotten ones */
};

/* When the record is full, a new shape takes over the place and the time of the least one. */
void usage_add(struct usage *usage, const struct call *call, double seconds);

#endif
