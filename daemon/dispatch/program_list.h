/* Which programs the parameters call for, found by planning sample calls. */
#ifndef DAEMON_DISPATCH_PROGRAM_LIST_H
#define DAEMON_DISPATCH_PROGRAM_LIST_H

#include "daemon/dispatch/dispatch.h"
#include "protocol/routines/sample.h"

enum { MAX_LISTED_PROGRAMS = 512 };

struct program_list {
    int count;
    struct program_key keys[MAX_LISTED_PROGRAMS];
};

/*
 * Lists the programs of the routines that have at least so many nested loops, the most used first:
 * 1 means all routines, and MAX_LOOPS the matrix products and solves.
 */
void list_programs(const struct device_info *device, const struct params *params, int least_loops,
                   struct program_list *out);

/* The first so many of the following list are about what a plain DGEMM of any size needs. */
enum { FIRST_PROGRAMS = 4 };

/* Lists the programs of every call that the drop-in libraries may send, the commonest first. */
void list_dropin_programs(const struct device_info *device, const struct params *params,
                          struct program_list *out);

bool program_list_has(const struct program_list *list, const struct program_key *key);

/* Adds those of the other list's programs that are not listed yet. */
void program_list_merge(struct program_list *list, const struct program_list *other);

/* Adds those of the plan's programs that are not listed yet. If it is full, logs that once. */
void program_list_add(struct program_list *list, const struct plan *plan);

#endif
