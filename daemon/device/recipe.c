#include "daemon/device/recipe.h"

#include <stdio.h>
#include <string.h>

#include "daemon/embedded.h"
#include "daemon/preprocess/preprocess.h"

static const char *recipe_source(const struct recipe *recipe)
{
    const struct embedded_file *file = embedded_files;

    while (strcmp(file->path, families[recipe->family]->source) != 0)
        file++;
    return file->text;
}

static void append(char text[RECIPE_TEXT_SIZE], const char *prefix, const char *name, int value)
{
    const size_t used = strlen(text);

    snprintf(text + used, RECIPE_TEXT_SIZE - used, " %s%s=%d", prefix, name, value);
}

static void append_values(char text[RECIPE_TEXT_SIZE], const char *prefix,
                          const struct recipe *recipe)
{
    const struct family *family = families[recipe->family];

    for (int i = 0; family->parameters[i].name; i++)
        append(text, prefix, family->parameters[i].name, recipe->tuning.value[i]);
    for (int i = 0; family->variants[i]; i++)
        append(text, prefix, family->variants[i], (int)(recipe->variant >> i & 1));
}

void recipe_options(const struct recipe *recipe, const struct device_info *device,
                    char options[RECIPE_TEXT_SIZE])
{
    /* -w: some drivers print their count of warnings to our standard error. */
    snprintf(options, RECIPE_TEXT_SIZE, "-cl-std=CL1.2 -w%s",
             device->exact_division ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
    append(options, "-D", "IS_HALF", recipe->precision == PREC_H);
    append(options, "-D", "IS_DOUBLE", precision_is_double(recipe->precision));
    append(options, "-D", "IS_COMPLEX", precision_is_complex(recipe->precision));
    append(options, "-D", "IS_CPU", device->is_cpu);
    append(options, "-D", "NVIDIA_SM", device->nvidia_sm);
    append_values(options, "-D", recipe);
}

blasd_status recipe_text(const struct recipe *recipe, const struct device_info *device, char **out,
                         struct error *err)
{
    const struct family *family = families[recipe->family];
    const int index = family_preprocess_index(family);
    const char *source = recipe_source(recipe);
    char options[RECIPE_TEXT_SIZE];

    if (index < 0 || !recipe->tuning.value[index])
        return (*out = strdup(source)) ? BLASD_OK : error_from_errno(err, "%s", family->source);
    recipe_options(recipe, device, options);
    return preprocess(family->source, source, strlen(source), options, out, err);
}

char *recipe_key(const struct recipe *recipe, const struct device_info *device)
{
    char options[RECIPE_TEXT_SIZE], *key;

    recipe_options(recipe, device, options);
    if (asprintf(&key, "%s\n%s\n%s\n%s\n%s\n%s", device->name, device->vendor, device->version,
                 device->driver, options, recipe_source(recipe)) < 0)
        return NULL;
    return key;
}

void recipe_describe(const struct recipe *recipe, char text[RECIPE_TEXT_SIZE])
{
    snprintf(text, RECIPE_TEXT_SIZE, "%s %s", families[recipe->family]->name,
             precision_name(recipe->precision));
    append_values(text, "", recipe);
}
