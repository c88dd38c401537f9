/* The lines that the drop-in libraries print on standard error. */
#ifndef CLIENT_DROPIN_LOG_H
#define CLIENT_DROPIN_LOG_H

#include "client/dropin/host.h"
#include "protocol/call.h"

enum venue { ON_DAEMON, ON_HOST, VENUE_COUNT };

/* A line that the user or the program has asked for. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/*
 * One that they have not. It is left out unless descriptor 2 is still what it was at the start,
 * as that may be a file of the program's own by now.
 */
void notify(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Says it and exits: a BLAS routine has no other way to withhold a wrong answer. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Text that is already in lines, and escaped. */
void log_text(const char *text);

/* Notes that a symbol has been bound to the host, for the summary and for doctor. */
void log_host(struct host *host);

/* `expected` has the seconds that routing expected in each venue, or 0. */
void log_call(const struct call *call, enum venue venue, const char *reason,
              const double expected[VENUE_COUNT]);

#endif
