/* A parameter file of any format, once read. */
#ifndef DAEMON_PARAMS_FILE_H
#define DAEMON_PARAMS_FILE_H

#include "daemon/params/set.h"

enum { MAX_FILE_SETS = 1024 };

/* A reload's report has at most this many notes on a file, and then says that there are more. */
enum { MAX_FILE_NOTES = 32 };

struct param_file {
    char *name;      /* UTF-8 */
    char digest[17]; /* of its text, to tell whether it has been edited */
    struct set *sets;
    size_t set_count;
    /* Copies of the file share these, which do not change once it has been read. */
    json_t *traits;   /* owns the strings of its sets' device patterns */
    json_t *content;  /* a string: the sets in our own format, as they are stored */
    json_t *left_out; /* a sentence for each thing in it that has no counterpart here */

    int layer;       /* a higher one overrides a lower; the built-in files are 0 */
    bool any_device; /* its sets apply even to devices that they do not fit */
    bool transient;  /* the environment named it, so a restart forgets it */
    bool skipped;    /* it failed its checks when this process started, and is ignored */
};

/* Recognises the format by the content. On success the caller releases *file. */
blasd_status file_parse(struct param_file *file, const char *name, const char *text, size_t size,
                        struct error *err);

/* A file with no sets, which the caller releases. */
struct param_file file_empty(const char *name);

/* Appends a copy of the set, and of its texts. */
blasd_status file_add_set(struct param_file *file, const struct set *set, struct error *err);

void file_leave_out(struct param_file *file, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* About how much memory it takes. */
int64_t file_bytes(const struct param_file *file);

void file_release(struct param_file *file);

#endif
