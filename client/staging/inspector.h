/* An inspector sees a call's data as it is staged, and may reject the call. */
#ifndef CLIENT_STAGING_INSPECTOR_H
#define CLIENT_STAGING_INSPECTOR_H

#include "client/staging/array.h"

/* The status of a rejected call. It never reaches a user. */
#define REJECTED ((blasd_status)-1)

struct inspector {
    /* Several threads may call these two at once. An output is seen before it is written back. */
    bool (*accepts_input)(struct inspector *self, const struct array *array, struct block block);
    bool (*accepts_output)(struct inspector *self, const struct array *array, struct block block,
                           const char *packed);

    /*
     * Sees the operands once every block has been accepted. It may reject only a call that is
     * never left partly done: one without REDO_BY_COLUMNS.
     */
    bool (*accepts_result)(struct inspector *self, const struct array operands[MAX_OPERANDS]);
};

static inline blasd_status fail_as_rejected(struct error *err)
{
    return FAIL(err, REJECTED, "the call's data is unusual");
}

#endif
