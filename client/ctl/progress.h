/* How a tune is shown while it runs: a bar on a terminal, and elsewhere a line now and then. */
#ifndef CLIENT_CTL_PROGRESS_H
#define CLIENT_CTL_PROGRESS_H

#include <jansson.h>
#include <stdbool.h>

/* Progress goes to stderr. Initialise this to all zeros. */
struct progress {
    bool drawn;   /* the bar is on the screen */
    double shown; /* when the last plain line was printed */
};

/* Shows a reply to "tune_news". */
void progress_show(struct progress *progress, const json_t *news);

/* To be called before anything else is printed. */
void progress_clear(struct progress *progress);

void print_outcome(const json_t *outcome);

#endif
