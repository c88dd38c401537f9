/* From files to the values in force on one device, and where each value comes from. */
#ifndef DAEMON_PARAMS_LOOKUP_H
#define DAEMON_PARAMS_LOOKUP_H

#include "daemon/params/cell.h"
#include "daemon/params/file.h"

/* Where a value comes from. Borrows the file and the set, which are NULL for a built-in value. */
struct origin {
    const struct param_file *file;
    const struct set *set;
    int rank;
    bool measured; /* it has no file either, but is a winner's: see winners.h */
};

/*
 * The built-in values in whole_sets.json hold only until a file gives one of their cell's values.
 * The others are then those in defaults/, which never change, so that a stored file stays valid.
 */
struct lookup {
    const struct device_info *device;
    struct params params;
    struct params base; /* without whole_sets.json */
    struct origin origin[FAMILY_COUNT][PREC_COUNT][SIZE_CLASS_COUNT][MAX_PARAMETERS];
};

bool set_covers(const struct set *set, struct cell cell);

/* How closely the file's set is aimed at the device; -1 if it does not apply there. */
int set_rank(const struct set *set, const struct param_file *file,
             const struct device_info *device);

/* Whether a user's file gives any of the cell's values. */
bool lookup_has_file(const struct lookup *lookup, struct cell cell);

/* Starts from the built-in values. Borrows the device. */
blasd_status lookup_start(struct lookup *lookup, const struct device_info *device,
                          struct error *err);

/*
 * Applies the file's sets, value by value. A value replaces the present one if its set ranks
 * higher: by layer, then by how closely it names the device, the precision and the size, then by
 * lower cost. Among equals the last wins.
 */
void lookup_add(struct lookup *lookup, const struct param_file *file);

#endif
