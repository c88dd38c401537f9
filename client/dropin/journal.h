/* All that the drop-in libraries print. */
#ifndef CLIENT_DROPIN_JOURNAL_H
#define CLIENT_DROPIN_JOURNAL_H

#include "protocol/call.h"

enum venue { ON_DAEMON, ON_HOST, VENUE_COUNT };

/* One line on standard error. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Likewise, and exits: a BLAS routine has no other way to withhold a wrong answer. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Once is enough, and then holds for forked children too. */
void journal_summarise_at_exit(void);

/* The path must last. */
void journal_host(const char *path);

/* `expected` has the seconds that routing expected in each venue, or 0. */
void journal_call(const struct call *call, enum venue venue, const char *reason,
                  const double expected[VENUE_COUNT]);

#endif
