#ifndef DAEMON_UTIL_LOG_H
#define DAEMON_UTIL_LOG_H

/* One line on standard error, from any thread. Control characters are escaped. */
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
