/* The launches that factorise a panel. kernels/lapack/panel.cl describes their steps and posts. */
#ifndef DAEMON_LAPACK_PANEL_H
#define DAEMON_LAPACK_PANEL_H

#include "daemon/blas/waiting.h"

struct panel {
    const struct program_choice *program;
    struct view a;
    struct slots posts; /* with no state, unless the groups wait */
    int64_t span, groups;
    bool waits; /* the next launch has groups that wait for each other */
    int next_step;
};

/* Divides the rows of A among work-groups, and reserves their posts in the workspace. */
struct panel panel_begin(struct plan *plan, const struct program_choice *program, struct view a);

/*
 * Adds the next launch with the arguments that all panel kernels take, for the caller to pass the
 * rest. Returns false if there is none left.
 */
bool panel_launch_next(struct plan *plan, struct panel *panel, const char *kernel);

#endif
