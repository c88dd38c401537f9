/*
 * A set is some of a family's values, with the devices, precisions and sizes to which they apply.
 * Every file format is read into sets.
 */
#ifndef DAEMON_PARAMS_SET_H
#define DAEMON_PARAMS_SET_H

#include <jansson.h>

#include "daemon/params/params.h"
#include "daemon/params/pattern.h"

enum { SIZES_ALL = (1 << SIZE_CLASS_COUNT) - 1, PLACE_SIZE = 32 };

struct set {
    struct pattern device;
    enum family_id family;
    unsigned precisions, sizes; /* a bit for each */
    unsigned given;             /* a bit for each parameter that has a value in `tuning` */
    struct tuning tuning;
    double cost;            /* a tuner's time per unit of work, to rank competing sets; or 0 */
    char place[PLACE_SIZE]; /* in its file, such as "sets[2]" or "line 7" */
};

/* Terminated by NULL. */
extern const char *const precision_names[PREC_COUNT + 1];
extern const char *const size_names[SIZE_CLASS_COUNT + 1];

/* Finds `word` in a list that ends with NULL. The error lists the words as choices of `what`. */
blasd_status find_word(const char *what, const char *word, const char *const words[], int *index,
                       struct error *err);

/* A number, in quotes or not; NaN for anything else. */
double any_number(const json_t *value);

/* Likewise, but it must be whole. */
blasd_status whole_number(const json_t *value, int64_t *out, struct error *err);

/* Gives the named parameter a value that is within its range. */
blasd_status set_number(struct set *set, const char *name, int64_t number, struct error *err);

/* Likewise, from the number or the word that a file holds. */
blasd_status set_value(struct set *set, const char *name, const json_t *value, struct error *err);

/* Borrows the text. */
blasd_status set_trait(struct set *set, enum trait trait, const char *text, struct error *err);

/* The values whose bits are set, by name, as files spell them. */
json_t *values_to_json(enum family_id family, const struct tuning *tuning, unsigned bits);

/* The list of the words whose bits are set. */
json_t *words_to_json(unsigned bits, const char *const words[]);

#endif
