/* From files to the values in force on one device, and where each value comes from. */
#ifndef DAEMON_PARAMS_LOOKUP_H
#define DAEMON_PARAMS_LOOKUP_H

#include "daemon/params/file.h"

/* One tuning's place in struct params. */
struct cell {
    enum family_id family;
    enum precision precision;
    enum size_class size;
};

enum { CELL_COUNT = FAMILY_COUNT * PREC_COUNT * SIZE_CLASS_COUNT };

static inline struct cell cell_at(int index)
{
    return (struct cell){ index / SIZE_CLASS_COUNT / PREC_COUNT,
                          index / SIZE_CLASS_COUNT % PREC_COUNT, index % SIZE_CLASS_COUNT };
}

/* The cell's entry in a table laid out as struct params is. */
#define AT(table, cell) (table)[(cell).family][(cell).precision][(cell).size]

/* Borrows the file and the set, which are NULL for a built-in value. */
struct origin {
    const struct param_file *file;
    const struct set *set;
    int rank;
};

struct lookup {
    struct params params;
    struct origin origin[FAMILY_COUNT][PREC_COUNT][SIZE_CLASS_COUNT][MAX_PARAMETERS];
};

/* Starts from the built-in values. */
blasd_status lookup_start(struct lookup *lookup, const struct device_info *device,
                          struct error *err);

/*
 * Lets the file's sets override, value by value, what they outrank: by layer, then by how closely
 * they name the device, then the precision, then the size, then by lower cost, then by coming last.
 */
void lookup_add(struct lookup *lookup, const struct param_file *file,
                const struct device_info *device);

#endif
