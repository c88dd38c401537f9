#include "daemon/params/lookup.h"

#include <string.h>

#include "daemon/params/groups.h"
#include "daemon/params/known_cards.h"
#include "daemon/util/embedded.h"

bool set_covers(const struct set *set, struct cell cell)
{
    return set->family == cell.family && precision_in(cell.precision, set->precisions) &&
           (set->sizes >> cell.size & 1);
}

int set_rank(const struct set *set, const struct param_file *file, const struct device_info *device)
{
    struct device_traits actual;
    int fit;

    traits_of_device(device, &actual);
    fit = pattern_fit(&set->device, &actual);
    if (!fit && !file->any_device)
        return -1;
    return 4 * fit + 2 * (set->precisions != PRECS_ALL) + (set->sizes != SIZES_ALL);
}

bool lookup_has_file(const struct lookup *lookup, struct cell cell)
{
    for (int i = 0; i < MAX_PARAMETERS; i++) {
        if (AT(lookup->origin, cell)[i].file)
            return true;
    }
    return false;
}

static bool outranks(const struct origin *challenger, const struct origin *holder)
{
    const int held_layer = holder->file ? holder->file->layer : 0;
    const double held_cost = holder->set ? holder->set->cost : 0;

    if (challenger->file->layer != held_layer)
        return challenger->file->layer > held_layer;
    if (challenger->rank != holder->rank)
        return challenger->rank > holder->rank;
    return challenger->set->cost <= held_cost;
}

static void add_set(struct lookup *lookup, const struct origin *origin)
{
    for (int c = 0; c < CELL_COUNT; c++) {
        const struct cell cell = cell_at(c);

        if (!set_covers(origin->set, cell))
            continue;
        if (origin->set->given && !lookup_has_file(lookup, cell))
            AT(lookup->params.tuning, cell) = AT(lookup->base.tuning, cell);
        for (int i = 0; i < MAX_PARAMETERS; i++) {
            if (!(origin->set->given >> i & 1) || !outranks(origin, &AT(lookup->origin, cell)[i]))
                continue;
            AT(lookup->origin, cell)[i] = *origin;
            AT(lookup->params.tuning, cell).value[i] = origin->set->tuning.value[i];
        }
    }
}

void lookup_add(struct lookup *lookup, const struct param_file *file)
{
    for (size_t i = 0; i < file->set_count; i++) {
        const struct origin origin = { file, &file->sets[i],
                                       set_rank(&file->sets[i], file, lookup->device) };

        if (origin.rank >= 0)
            add_set(lookup, &origin);
    }
}

/* Keeps only the ranks, so that the files can be released. */
static void forget_files(struct lookup *lookup)
{
    for (int c = 0; c < CELL_COUNT; c++) {
        for (int i = 0; i < MAX_PARAMETERS; i++) {
            struct origin *origin = &AT(lookup->origin, cell_at(c))[i];

            *origin = (struct origin){ .rank = origin->rank };
        }
    }
}

static blasd_status add_embedded(struct lookup *lookup, const struct embedded_file *embedded,
                                 struct error *err)
{
    struct param_file file;

    if (file_parse(&file, embedded->path, embedded->text, strlen(embedded->text), err))
        return err->status;
    lookup->base = lookup->params;
    lookup_add(lookup, &file);
    forget_files(lookup);
    file_release(&file);
    return BLASD_OK;
}

/* The whole sets need more registers than those GPUs have whose kernels need preprocessing. */
static bool suits_device(const struct lookup *lookup, struct cell cell)
{
    const struct tuning *tuning = &AT(lookup->params.tuning, cell);
    struct error ignored;

    return !tuning->value[family_preprocess_index(families[cell.family])] &&
           !families[cell.family]->check(tuning, cell.precision, lookup->device, &ignored);
}

static blasd_status add_whole_sets(struct lookup *lookup, struct error *err)
{
    memset(lookup->origin, 0, sizeof lookup->origin);
    if (add_embedded(lookup, embedded_file("daemon/params/whole_sets.json"), err))
        return err->status;
    for (int c = 0; c < CELL_COUNT; c++) {
        const struct cell cell = cell_at(c);

        if (cell_differs(cell, &lookup->params, &lookup->base) && !suits_device(lookup, cell))
            AT(lookup->params.tuning, cell) = AT(lookup->base.tuning, cell);
    }
    return BLASD_OK;
}

blasd_status lookup_start(struct lookup *lookup, const struct device_info *device,
                          struct error *err)
{
    static const char folder[] = "daemon/params/defaults/";

    memset(lookup, 0, sizeof *lookup);
    lookup->device = device;
    for (const struct embedded_file *e = embedded_files; e->path; e++)
        if ((strncmp(e->path, folder, strlen(folder)) == 0 ||
             (strcmp(e->path, KNOWN_CARDS_FILE) == 0 && is_known_card(device))) &&
            add_embedded(lookup, e, err))
            return err->status;
    params_fit_groups(&lookup->params, device);
    return add_whole_sets(lookup, err);
}

blasd_status params_built_in(const struct device_info *device, struct params *out,
                             struct error *err)
{
    struct lookup lookup;

    if (lookup_start(&lookup, device, err))
        return err->status;
    *out = lookup.params;
    return BLASD_OK;
}
