/*
 * A device's values as JSON lists, for reports and exports. Cells with equal entries share a row.
 * Like a set, a row has "kernel", "precision" and "size".
 */
#ifndef DAEMON_PARAMS_JSON_ROWS_H
#define DAEMON_PARAMS_JSON_ROWS_H

#include "daemon/params/lookup.h"

/* A row with only those three members. `precisions` and `sizes` are bit masks. */
json_t *json_row(enum family_id family, unsigned precisions, unsigned sizes);

/*
 * Rows with "values", "sources" and "in_use". An unused core is listed only if a file tunes it.
 * `params` differ from the lookup's where a core has failed and been replaced.
 */
json_t *json_rows_in_force(const struct lookup *lookup, const struct params *params);

/* The same rows as sets for this device. */
json_t *json_rows_as_sets(const struct lookup *lookup, const struct params *params);

/* Rows with "old" and "new", which hold the values that differ. */
json_t *json_rows_of_changes(const struct params *before, const struct params *after,
                             const struct device_info *device);

#endif
