#include "daemon/tune/ledger.h"

#include <inttypes.h>
#include <jansson.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/files.h"
#include "daemon/log.h"

/* Each release launches its kernels in its own way, and so has to find out for itself. */
#define FOLDER "%s/trials/" PACKAGE_VERSION

static bool find_path(const char *state_dir, const struct device_info *device,
                      const struct recipe *recipe, char path[PATH_MAX])
{
    char *key = recipe_key(recipe, device);

    if (!key)
        return false;
    snprintf(path, PATH_MAX, FOLDER "/%016" PRIx64 ".json", state_dir,
             hash_bytes(key, strlen(key)));
    free(key);
    return true;
}

struct finding ledger_read(const char *state_dir, const struct device_info *device,
                           const struct recipe *recipe)
{
    char path[PATH_MAX];
    json_t *entry =
        find_path(state_dir, device, recipe, path) ? json_load_file(path, 0, NULL) : NULL;
    const json_t *seconds = json_object_get(entry, "seconds");
    struct finding finding = { .verified = json_is_true(json_object_get(entry, "verified")) };

    for (size_t s = 0; s < SIZE_CLASS_COUNT; s++)
        finding.seconds[s] = json_number_value(json_array_get(seconds, s));
    json_decref(entry);
    return finding;
}

void ledger_write(const char *state_dir, const struct device_info *device,
                  const struct recipe *recipe, const struct finding *finding)
{
    static _Atomic bool was_failing;
    char folder[PATH_MAX], path[PATH_MAX], name[RECIPE_TEXT_SIZE], *text;
    json_t *seconds = json_array(), *entry;
    struct error err;
    bool failed;

    for (size_t s = 0; s < SIZE_CLASS_COUNT; s++)
        json_array_append_new(seconds, json_real(finding->seconds[s]));
    recipe_describe(recipe, name);
    entry = json_pack("{s:s, s:b, s:o}", "program", name, "verified", finding->verified, "seconds",
                      seconds);
    text = json_dumps(entry, 0);
    snprintf(folder, sizeof folder, FOLDER, state_dir);
    failed = text && find_path(state_dir, device, recipe, path) &&
             (make_folders(folder, &err) || replace_file(path, text, strlen(text), &err));
    if (!atomic_exchange(&was_failing, failed) && failed)
        log_line("trials' results are not kept: %s", err.text);
    free(text);
    json_decref(entry);
}
