#include "protocol/wire/reload.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static int is_parameter_file(const struct dirent *entry)
{
    return fnmatch("*.@(json|ini)", entry->d_name, FNM_EXTMATCH | FNM_CASEFOLD | FNM_PERIOD) == 0;
}

blasd_status list_parameter_files(const char *folder, json_t *paths, struct error *err)
{
    struct dirent **entries;
    const int count = scandir(folder, &entries, is_parameter_file, alphasort);

    if (count < 0)
        return error_from_errno(err, "%s", folder);
    for (int i = 0; i < count; i++) {
        char path[PATH_MAX + NAME_MAX + 1];

        snprintf(path, sizeof path, "%s/%s", folder, entries[i]->d_name);
        json_array_append_new(paths, json_string_nocheck(path));
        free(entries[i]);
    }
    free(entries);
    return BLASD_OK;
}

void list_overrides(json_t *paths)
{
    for (const char *rest = getenv(OVERRIDE_VARIABLE); rest && *rest; rest += *rest == ';') {
        const size_t length = strcspn(rest, ";");

        if (length)
            json_array_append_new(paths, json_stringn_nocheck(rest, length));
        rest += length;
    }
}

static const char *text_of(const json_t *value)
{
    return json_is_string(value) ? json_string_value(value) : "";
}

static const char *text_at(const json_t *object, const char *key)
{
    return text_of(json_object_get(object, key));
}

static void append_words(char title[ROW_TITLE_SIZE], const json_t *words)
{
    const json_t *word;
    size_t i;

    json_array_foreach(words, i, word) {
        const size_t used = strlen(title);

        snprintf(title + used, ROW_TITLE_SIZE - used, "%c%s", i ? ',' : ' ', text_of(word));
    }
}

void row_title(const json_t *row, char title[ROW_TITLE_SIZE])
{
    snprintf(title, ROW_TITLE_SIZE, "%s", text_at(row, "kernel"));
    append_words(title, json_object_get(row, "precision"));
    append_words(title, json_object_get(row, "size"));
}

const char *value_text(const json_t *value, char room[VALUE_TEXT_SIZE])
{
    snprintf(room, VALUE_TEXT_SIZE, "%lld", (long long)json_integer_value(value));
    return json_is_string(value) ? json_string_value(value) : room;
}

static void print_file(const json_t *file, line_printer *print)
{
    const json_t *note;
    size_t i;

    print("%s: %s", text_at(file, "name"),
          json_is_true(json_object_get(file, "applies")) ? "applies" : "does not apply");
    json_array_foreach(json_object_get(file, "notes"), i, note)
        print("  %s", text_of(note));
}

static void print_change(const json_t *row, line_printer *print)
{
    char title[ROW_TITLE_SIZE], before[VALUE_TEXT_SIZE], after[VALUE_TEXT_SIZE];
    const char *name;
    json_t *old;

    row_title(row, title);
    json_object_foreach(json_object_get(row, "old"), name, old)
        print("  %s: %s %s → %s", title, name, value_text(old, before),
              value_text(json_object_get(json_object_get(row, "new"), name), after));
}

static void print_speed(const json_t *row, line_printer *print)
{
    const double before = json_number_value(json_object_get(row, "before"));
    const double after = json_number_value(json_object_get(row, "after"));
    char title[ROW_TITLE_SIZE], warning[32] = "";

    row_title(row, title);
    if (json_is_true(json_object_get(row, "slower")))
        snprintf(warning, sizeof warning, "; warning: %.0f %% slower", 100 * (1 - after / before));
    print("  speed of %s (%s): %.1f → %.1f %s%s%s", title, text_at(row, "problem"), before, after,
          text_at(row, "unit"),
          json_is_true(json_object_get(row, "remembered")) ? ", as measured earlier" : "", warning);
}

void print_reload_report(const json_t *report, line_printer *print)
{
    const json_t *item, *row;
    size_t i, j;

    json_array_foreach(json_object_get(report, "files"), i, item)
        print_file(item, print);
    json_array_foreach(json_object_get(report, "devices"), i, item) {
        print("device %lld: %s", (long long)json_integer_value(json_object_get(item, "index")),
              text_at(item, "name"));
        json_array_foreach(json_object_get(item, "changes"), j, row)
            print_change(row, print);
        json_array_foreach(json_object_get(item, "speeds"), j, row)
            print_speed(row, print);
    }
}
