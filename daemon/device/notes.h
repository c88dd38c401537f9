/*
 * Driver notes say why a driver or a device is left out, or is of limited use. They appear in the
 * log and in `blasctl doctor`.
 */
#ifndef DAEMON_DEVICE_NOTES_H
#define DAEMON_DEVICE_NOTES_H

/* Records a cause and its remedy, in one line. For the main thread. */
void driver_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* In the order in which they were recorded; NULL past the last. */
const char *driver_note_at(int index);

/* The supervisor puts its notes in the environment, and the serving process takes them from it. */
void driver_notes_export(void);
void driver_notes_import(void);

/* Logs those that have not been logged. */
void driver_notes_log(void);

#endif
