/* The tuning of one target: a search, and then a final against the values in force. */
#ifndef DAEMON_TUNE_CONTEST_H
#define DAEMON_TUNE_CONTEST_H

#include "daemon/tune/search.h"
#include "daemon/tune/tuner.h"

enum { MAX_FINALISTS = 3 };

struct contest {
    struct tuner *tuner;
    const struct target *target;
    struct params base; /* the values in force */
    double end;

    struct space space;
    struct search search;
    struct mark finalists[MAX_FINALISTS]; /* the best first; none has the values in force */
    double best_cost, best_seconds;       /* of all, those too; 0 until one has worked */
    int tried, failed, repeats, disturbed;
};

/* The caller owns *outcome, which is set on success. Without time, it says only that. */
blasd_status hold_contest(struct tuner *tuner, const struct target *target, double seconds,
                          json_t **outcome, struct error *err);

/* The rest is shared with final.c. */

/* An assay of the point, or for NULL of the values in force: a quick check, then the timing. */
struct assay contest_assay(const struct contest *contest, const struct point *point);

/* Reports it among the tune's results. */
void contest_record(struct contest *contest, const struct assay *assay, const char *stage);

/* The speed at which the first problem is done in these seconds; NULL for 0. */
json_t *contest_speed(const struct contest *contest, double seconds);

/* Adds the verdict, the speeds and the sets of the best values to the outcome. */
void hold_final(struct contest *contest, json_t *outcome);

#endif
