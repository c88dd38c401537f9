/*
 * Linked into a test's daemon, this adds the parameter file in $UNCHECKED_VALUES to the built-in
 * values. A reload would first check and time them, which takes a simulator hours.
 */
#include <stdlib.h>
#include <string.h>

#include "daemon/params/lookup.h"

__typeof__(lookup_start) __real_lookup_start, __wrap_lookup_start;
__typeof__(params_built_in) __wrap_params_built_in;

blasd_status __wrap_lookup_start(struct lookup *lookup, const struct device_info *device,
                                 struct error *err)
{
    const char *text = getenv("UNCHECKED_VALUES");
    struct param_file file;

    if (__real_lookup_start(lookup, device, err) ||
        file_parse(&file, "UNCHECKED_VALUES", text, text ? strlen(text) : 0, err))
        return err->status;
    lookup_add(lookup, &file);
    memset(lookup->origin, 0, sizeof lookup->origin);
    file_release(&file);
    return BLASD_OK;
}

blasd_status __wrap_params_built_in(const struct device_info *device, struct params *out,
                                    struct error *err)
{
    struct lookup lookup;

    if (__wrap_lookup_start(&lookup, device, err))
        return err->status;
    *out = lookup.params;
    return BLASD_OK;
}
