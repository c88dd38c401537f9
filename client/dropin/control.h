/* What a running program may call, as docs/drop-in.md describes. R's .C needs the last two. */
#ifndef CLIENT_DROPIN_CONTROL_H
#define CLIENT_DROPIN_CONTROL_H

/* Takes a value of BLASD_MODE. Returns 0, or for any other text says so and returns -1. */
int blasd_set_mode(const char *mode);

/* The text lasts until the next call. */
const char *blasd_summary(void);

void blasd_set_mode_r(const char *const *mode);
void blasd_summary_r(const char **text);

#endif
