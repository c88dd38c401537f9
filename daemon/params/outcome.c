#include "daemon/params/outcome.h"

#include <string.h>

#include "protocol/wire/json.h"

/* The greatest effect that a set has on any device, in rising order. IDLE: its core is unused. */
enum effect { OTHER_DEVICE, NO_KERNEL, OUTRANKED, IDLE, IN_USE };

struct verdict {
    enum effect effect;
    const struct origin *rival; /* if outranked */
};

static void judge_cell(const struct set *set, const struct lookup *lookup, struct cell cell,
                       struct verdict *best)
{
    for (int i = 0; i < MAX_PARAMETERS; i++) {
        const struct origin *origin = &AT(lookup->origin, cell)[i];
        const enum effect effect = origin->set != set                   ? OUTRANKED
                                   : cell_in_use(cell, &lookup->params) ? IN_USE
                                                                        : IDLE;

        if (set->given >> i & 1 && effect > best->effect)
            *best = (struct verdict){ effect, origin };
    }
}

static struct verdict judge(const struct set *set, const struct param_file *file,
                            const struct lookup *const lookups[])
{
    struct verdict best = { OTHER_DEVICE, NULL };

    for (; *lookups; lookups++) {
        if (set_rank(set, file, (*lookups)->device) < 0)
            continue;
        best.effect = best.effect > NO_KERNEL ? best.effect : NO_KERNEL;
        for (int c = 0; c < CELL_COUNT; c++) {
            if (set_covers(set, cell_at(c)) && cell_exists(cell_at(c), (*lookups)->device))
                judge_cell(set, *lookups, cell_at(c), &best);
        }
    }
    return best;
}

static void describe_mismatch(const struct set *set, const struct lookup *const lookups[],
                              char *text, size_t size)
{
    char wanted[TRAIT_SIZE], served[1024] = "";

    pattern_describe(&set->device, wanted);
    for (int i = 0; lookups[i]; i++) {
        const size_t used = strlen(served);

        snprintf(served + used, sizeof served - used, "%s\"%s\"", i ? ", " : "",
                 lookups[i]->device->name);
    }
    snprintf(text, size,
             "not applied: values for the device with %s, as this daemon serves %s "
             "(--any-device applies them)",
             wanted, served);
}

/* NULL if there is nothing to say. */
static json_t *note_on(const struct set *set, struct verdict verdict,
                       const struct lookup *const lookups[])
{
    const char *kernel = families[set->family]->name;
    char text[2048];

    switch (verdict.effect) {
    case OTHER_DEVICE:
        describe_mismatch(set, lookups, text, sizeof text);
        break;
    case NO_KERNEL:
        snprintf(text, sizeof text, "not applied: %s, as no device here runs %s in its precision",
                 set->place, kernel);
        break;
    case OUTRANKED:
        snprintf(text, sizeof text, "not applied: %s, as it is outranked by %s%s of %s", set->place,
                 verdict.rival->set->cost < set->cost ? "the faster " : "",
                 verdict.rival->set->place, verdict.rival->file->name);
        break;
    case IDLE:
        snprintf(text, sizeof text, "%s takes effect only once gemm's CORE chooses %s", set->place,
                 kernel + strlen("gemm_"));
        break;
    case IN_USE:
        return NULL;
    }
    return json_text(text);
}

/* Takes over the note. */
static void add_once(json_t *notes, json_t *note)
{
    const json_t *other;
    size_t i;

    json_array_foreach(notes, i, other) {
        if (json_equal(other, note)) {
            json_decref(note);
            return;
        }
    }
    json_array_append_new(notes, note);
}

json_t *file_outcome(const struct param_file *offered, const struct stack *stack,
                     const struct lookup *const lookups[])
{
    const struct param_file *held = stack_find(stack, offered->name);
    /* Origins point into the stack's copy, which a file that fits no device does not have. */
    const bool is_held = held && strcmp(held->digest, offered->digest) == 0 &&
                         held->any_device == offered->any_device;
    const struct param_file *file = is_held ? held : offered;
    json_t *notes = json_array(), *reason;
    bool applies = false;
    size_t i;

    json_array_foreach(offered->left_out, i, reason)
        json_array_append_new(notes, json_sprintf("not applied: %s", json_string_value(reason)));
    for (i = 0; i < file->set_count; i++) {
        const struct verdict verdict = judge(&file->sets[i], file, lookups);

        applies |= verdict.effect >= IDLE;
        if (json_array_size(notes) <= MAX_FILE_NOTES)
            add_once(notes, note_on(&file->sets[i], verdict, lookups));
    }
    if (json_array_size(notes) > MAX_FILE_NOTES)
        json_array_set_new(notes, MAX_FILE_NOTES, json_string("further notes are left out"));
    return json_pack("{s:s, s:b, s:o}", "name", file->name, "applies", applies, "notes", notes);
}
