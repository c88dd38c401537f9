/* The workspace that LAPACK's documentation asks of a caller. The daemon uses none of it. */
#ifndef CLIENT_DROPIN_WORKSPACE_H
#define CLIENT_DROPIN_WORKSPACE_H

#include "protocol/routines/call.h"

/* In elements. A length that the routine does not take has no meaning. */
struct workspace {
    int64_t lwork, lrwork, liwork;
};

/* For a checked call of a routine that takes a workspace. Each length is at least 1. */
struct workspace documented_workspace(const struct call *call);

#endif
