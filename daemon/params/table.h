/*
 * A device's values as JSON lists, for reports and exports. Cells that read alike share a row,
 * which has "kernel", "precision" and "size" as a set has.
 */
#ifndef DAEMON_PARAMS_TABLE_H
#define DAEMON_PARAMS_TABLE_H

#include "daemon/params/lookup.h"

/* A row with nothing more, given a bit for each precision and size. */
json_t *table_row(enum family_id family, unsigned precisions, unsigned sizes);

/*
 * Rows with "values", "sources" and "in_use". An idle core is listed only if a file tunes it.
 * `params` differ from the lookup's where a core has given way.
 */
json_t *table_in_force(const struct lookup *lookup, const struct params *params);

/* The same rows as sets for this device. */
json_t *table_as_sets(const struct lookup *lookup, const struct params *params);

/* Rows with "old" and "new", which hold the values that differ. */
json_t *table_of_changes(const struct params *before, const struct params *after,
                         const struct device_info *device);

#endif
