#include "daemon/params/ini.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "daemon/params/vector_families.h"

/* The format cannot say "no limit", so this many groups stands for it. */
enum { UNCAPPED = 1 << 30 };

enum key { KEY_NAME, KEY_IDENTIFIER, KEY_LOCAL, KEY_GLOBAL, KEY_COUNT };

static const char *const keys[KEY_COUNT + 1] = { "devicename", "deviceidentifier", "localworksize",
                                                 "globalworksize" };

struct section {
    int line; /* of its header; 0 before the first */
    bool wanted;
    unsigned seen; /* a bit for each key */
    int64_t local, global;
    struct set set;
};

static char *trim(char *text)
{
    char *end = text + strlen(text);

    while (end > text && isspace((unsigned char)end[-1]))
        *--end = '\0';
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

static char *unquote(char *text)
{
    const size_t length = strlen(text);

    if (length < 2 || !strchr("\"'", *text) || text[length - 1] != *text)
        return text;
    text[length - 1] = '\0';
    return text + 1;
}

static blasd_status read_size(const char *text, int64_t *out, struct error *err)
{
    json_t *value = json_string(text);
    const blasd_status status = whole_number(value, out, err);

    json_decref(value);
    if (!status && *out < 1)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "must be at least 1");
    return status;
}

static blasd_status read_pair(struct section *section, char *line, struct error *err)
{
    char *name = trim(strsep(&line, "="));
    char *value = line ? unquote(trim(line)) : NULL;
    int key = 0;

    if (!value)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "expected key=value");
    for (char *c = name; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    if (find_word("key", name, keys, &key, err))
        return err->status;
    if (section->seen >> key & 1)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "%s is given twice", name);
    section->seen |= 1U << key;

    if (key == KEY_NAME || key == KEY_IDENTIFIER) {
        underscore(value);
        return set_trait(&section->set, key == KEY_NAME ? TRAIT_NAME : TRAIT_ID, value, err);
    }
    if (read_size(value, key == KEY_LOCAL ? &section->local : &section->global, err))
        return error_prefix(err, "%s", name);
    return BLASD_OK;
}

static blasd_status close_section(struct param_file *file, struct section *section,
                                  struct error *err)
{
    const int64_t groups = section->local ? section->global / section->local : 0;
    struct set *set = &section->set;

    for (int key = 0; key < KEY_COUNT; key++) {
        if (!(section->seen >> key & 1))
            return FAIL(err, BLASD_INVALID_ARGUMENT, "the section lacks %s", keys[key]);
    }
    for (size_t i = 0; i < file->set_count; i++) {
        if (strcmp(file->sets[i].device.trait[TRAIT_ID], set->device.trait[TRAIT_ID]) == 0)
            return FAIL(err, BLASD_INVALID_ARGUMENT, "the section at %s has the same %s",
                        file->sets[i].place, keys[KEY_IDENTIFIER]);
    }
    if (set_number(set, "WGS", section->local, err))
        return error_prefix(err, "%s", keys[KEY_LOCAL]);
    if (section->global % section->local)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "%s=%lld must divide %s=%lld", keys[KEY_LOCAL],
                    (long long)section->local, keys[KEY_GLOBAL], (long long)section->global);
    if (set_number(set, "GROUPS", groups < UNCAPPED ? groups : 0, err))
        return error_prefix(err, "%s / %s", keys[KEY_GLOBAL], keys[KEY_LOCAL]);
    return file_add_set(file, set, err);
}

static void open_section(struct section *section, char *header, int line)
{
    header[strlen(header) - 1] = '\0';
    *section = (struct section){
        .line = line,
        .wanted = strcasecmp(trim(header + 1), "tunedparameter") == 0,
        .set = { .family = FAMILY_MAP, .precisions = PRECS_ALL, .sizes = SIZES_ALL },
    };
    snprintf(section->set.place, PLACE_SIZE, "line %d", line);
}

blasd_status ini_read(struct param_file *file, char *text, struct error *err)
{
    const char *line_end = strchr(text, '\n') ? "\n" : "\r";
    struct section section = { 0 };

    for (int number = 1; text; number++) {
        char *rest = strsep(&text, line_end);
        char *line = trim(strsep(&rest, ";#"));

        if (!*line)
            continue;
        if (*line == '[' && line[strlen(line) - 1] == ']' && !strchr(line, '{')) {
            if (section.wanted && close_section(file, &section, err))
                return error_prefix(err, "%s", section.set.place);
            open_section(&section, line, number);
        } else if (!section.line || *line == '[') {
            return FAIL(err, BLASD_INVALID_ARGUMENT, "line %d: expected %sa [section]", number,
                        section.line ? "" : "a JSON object or ");
        } else if (section.wanted && read_pair(&section, line, err)) {
            return error_prefix(err, "line %d", number);
        }
    }
    if (section.wanted && close_section(file, &section, err))
        return error_prefix(err, "%s", section.set.place);
    if (!file->set_count)
        file_leave_out(file, "it has no [tunedparameter] section");
    return BLASD_OK;
}

void ini_write(FILE *out, const struct device_info *device, const struct params *params)
{
    const int *values = params->tuning[FAMILY_MAP][PREC_S][SIZE_LARGE].value;
    const long long local = values[MAP_WGS];
    const long long groups = values[MAP_GROUPS] ? values[MAP_GROUPS] : UNCAPPED;
    struct device_traits traits;

    traits_of_device(device, &traits);
    underscore(traits.trait[TRAIT_NAME]);
    fprintf(out, "[tunedparameter]\n%s=%s\n%s=%s\n%s=%lld\n%s=%lld\n", keys[KEY_NAME],
            traits.trait[TRAIT_NAME], keys[KEY_IDENTIFIER], traits.trait[TRAIT_ID], keys[KEY_LOCAL],
            local, keys[KEY_GLOBAL], local * groups);
}
