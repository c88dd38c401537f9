/* One tune of one device: the targets in turn, each with its share of the budget. */
#ifndef DAEMON_TUNE_TUNER_H
#define DAEMON_TUNE_TUNER_H

#include "daemon/model/gpu.h"
#include "daemon/tune/crew.h"

enum course {
    COURSE_ON,
    COURSE_WIND_UP, /* stop searching, and judge what has been found */
    COURSE_ABANDON,
};

struct tuner {
    /* For the caller to set before tuner_open; the rest starts as zeros. */
    struct tune_settings settings;
    struct agenda agenda; /* drawn up */
    struct gpu gpu;
    const struct cache *cache;
    struct cache scratch; /* a folder of its own, which it removes; `cache` is for clients */
    struct traffic traffic;

    _Atomic enum course course; /* any thread may advance it */

    pthread_mutex_t lock; /* over these five */
    struct params in_force;
    json_t *results, *outcomes, *standing;
    double end;

    /* The running thread's own */
    struct crew crew;
    struct assay assays[MAX_JOBS];
    double started;
    struct params winners; /* all zeros in a cell that has none */
};

void tuner_open(struct tuner *tuner);

/* Blocks until the tune is over. */
blasd_status tuner_run(struct tuner *tuner, struct error *err);

/*
 * For any thread. Tells the tuner which values it has to beat, and adds to `fields` how it stands
 * and what it has found since the last time. Returns whether that was all.
 */
bool tuner_exchange(struct tuner *tuner, const struct params *in_force, json_t *fields);

void tuner_close(struct tuner *tuner);

/* The rest is for contests. */

struct params tuner_in_force(struct tuner *tuner);

/* These take over the JSON value. */
void tuner_add_result(struct tuner *tuner, json_t *result);
void tuner_set_standing(struct tuner *tuner, json_t *standing);

#endif
