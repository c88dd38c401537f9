#include "daemon/program/program_key.h"

#include <stdio.h>
#include <string.h>

#include "daemon/program/preprocess/preprocess.h"
#include "daemon/util/embedded.h"

static const char *family_source(const struct program_key *key)
{
    return embedded_file(families[key->family]->source)->text;
}

static void append(char text[PROGRAM_TEXT_SIZE], const char *prefix, const char *name, int value)
{
    const size_t used = strlen(text);

    snprintf(text + used, PROGRAM_TEXT_SIZE - used, " %s%s=%d", prefix, name, value);
}

static void append_values(char text[PROGRAM_TEXT_SIZE], const char *prefix,
                          const struct program_key *key)
{
    const struct family *family = families[key->family];

    for (int i = 0; family->parameters[i].name; i++)
        append(text, prefix, family->parameters[i].name, key->tuning.value[i]);
    for (int i = 0; family->variants[i]; i++)
        append(text, prefix, family->variants[i], (int)(key->variant >> i & 1));
}

void program_key_options(const struct program_key *key, const struct device_info *device,
                         char options[PROGRAM_TEXT_SIZE])
{
    /* -w: some drivers print their count of warnings to our standard error. */
    snprintf(options, PROGRAM_TEXT_SIZE, "-cl-std=CL1.2 -w%s",
             device->exact_division ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
    append(options, "-D", "IS_HALF", key->precision == PREC_H);
    append(options, "-D", "IS_DOUBLE", precision_is_double(key->precision));
    append(options, "-D", "IS_COMPLEX", precision_is_complex(key->precision));
    append(options, "-D", "IS_CPU", device->is_cpu);
    append(options, "-D", "NVIDIA_SM", device->nvidia_sm);
    append_values(options, "-D", key);
}

blasd_status program_key_source(const struct program_key *key, const struct device_info *device,
                                char **out, struct error *err)
{
    const struct family *family = families[key->family];
    const int index = family_preprocess_index(family);
    const char *source = family_source(key);
    char options[PROGRAM_TEXT_SIZE];

    if (index < 0 || !key->tuning.value[index])
        return (*out = strdup(source)) ? BLASD_OK : error_from_errno(err, "%s", family->source);
    program_key_options(key, device, options);
    return preprocess(family->source, source, strlen(source), options, out, err);
}

char *program_cache_key_text(const struct program_key *key, const struct device_info *device)
{
    char options[PROGRAM_TEXT_SIZE], *text;

    program_key_options(key, device, options);
    if (asprintf(&text, "%s\n%s\n%s\n%s\n%s\n%s", device->name, device->vendor, device->version,
                 device->driver, options, family_source(key)) < 0)
        return NULL;
    return text;
}

void program_key_describe(const struct program_key *key, char text[PROGRAM_TEXT_SIZE])
{
    snprintf(text, PROGRAM_TEXT_SIZE, "%s %s", families[key->family]->name,
             precision_name(key->precision));
    append_values(text, "", key);
}
