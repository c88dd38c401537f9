#include "daemon/params/shortlist.h"

#include <string.h>

#include "daemon/params/lookup.h"
#include "daemon/util/embedded.h"

bool shortlist_exists(const struct device_info *device, struct cell cell)
{
    cell.family = cell.precision == PREC_H ? FAMILY_GEMM_HMMA : FAMILY_GEMM;
    return cell_exists(cell, device);
}

bool shortlist_has(const struct shortlist *list, const struct core_choice *choice)
{
    for (int i = 0; i < list->count; i++)
        if (memcmp(&list->at[i], choice, sizeof *choice) == 0)
            return true;
    return false;
}

/* Adds the cell's built-in values, changed by the set unless that is NULL. */
static blasd_status add(struct shortlist *list, const struct device_info *device,
                        const struct params *built_in, struct cell cell, const struct set *set,
                        struct error *err)
{
    const struct family *family = families[cell.family];
    struct core_choice choice = { cell.family, AT(built_in->tuning, cell) };
    struct error ignored;

    for (int i = 0; set && i < MAX_PARAMETERS; i++)
        if (set->given >> i & 1)
            choice.tuning.value[i] = set->tuning.value[i];
    if (!cell_exists(cell, device) || shortlist_has(list, &choice) ||
        (family->check && family->check(&choice.tuning, cell.precision, device, &ignored)))
        return BLASD_OK;
    if (list->count == MAX_SHORTLISTED)
        return FAIL(err, BLASD_LIMIT, "a shortlist may have at most %d sets", MAX_SHORTLISTED);
    list->at[list->count++] = choice;
    return BLASD_OK;
}

blasd_status shortlist_for(const struct device_info *device, const struct params *built_in,
                           struct cell cell, struct shortlist *out, struct error *err)
{
    const struct embedded_file *e = embedded_file(SHORTLIST_FILE);
    blasd_status status = BLASD_OK;
    struct param_file file;

    if (file_parse(&file, e->path, e->text, strlen(e->text), err))
        return err->status;
    out->count = 0;
    for (cell.family = 0; cell.family < FAMILY_COUNT && !status; cell.family++) {
        if (!family_is_shortlisted(cell.family))
            continue;
        status = add(out, device, built_in, cell, NULL, err);
        for (const struct set *set = file.sets; set < file.sets + file.set_count && !status; set++)
            if (set_covers(set, cell) && set_rank(set, &file, device) >= 0)
                status = add(out, device, built_in, cell, set, err);
    }
    file_release(&file);
    return status;
}
