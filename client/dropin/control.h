/*
 * The functions that a running program may call to control the drop-in libraries; see
 * docs/drop-in.md. The last two take their arguments as R's .C passes them.
 */
#ifndef CLIENT_DROPIN_CONTROL_H
#define CLIENT_DROPIN_CONTROL_H

/*
 * Takes a value of BLASD_MODE, and returns 0. For any other text, prints an error and returns -1.
 */
int blasd_set_mode(const char *mode);

/* Returns a summary of where the calls have run. The text is valid until the next call. */
const char *blasd_summary(void);

void blasd_set_mode_r(const char *const *mode);
void blasd_summary_r(const char **text);

#endif
