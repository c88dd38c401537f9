#include "client/ctl/findings.h"

#include <string.h>

#include "client/ctl/command.h"
#include "client/dropin/variables.h"
#include "protocol/util/text.h"
#include "protocol/wire/json.h"

enum { NAMED_FILES = 3 };

static const char *const level_names[] = { "problem", "warning", "ok" };

void findings_add(json_t *findings, enum level level, const char *topic, const char *format, ...)
{
    char text[2048];
    va_list args;

    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    json_array_append_new(findings, json_pack("{ss ss so}", "level", level_names[level], "topic",
                                              topic, "text", json_text(text)));
}

static void add_alike(json_t *findings, enum level level, const char *topic, json_t *files,
                      const char *text)
{
    const size_t count = json_array_size(files);
    char names[1024] = "", more[32] = "";

    for (size_t i = 0; i < count && i < NAMED_FILES; i++) {
        const char *file = json_string_value(json_array_get(files, i));

        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", i > 0 ? ", " : "",
                 count > 1 ? basename(file) : file);
    }
    if (count > NAMED_FILES)
        snprintf(more, sizeof more, " and %zu more", count - NAMED_FILES);
    findings_add(findings, level, topic, "%s%s: %s", names, more, text);
    json_object_set(json_array_get(findings, json_array_size(findings) - 1), "files", files);
}

void findings_add_files(json_t *findings, enum level level, const char *topic, json_t *files)
{
    json_t *by_text = json_object(), *value;
    const char *key;

    json_object_foreach(files, key, value) {
        const char *text = json_string_value(value);

        if (!json_object_get(by_text, text))
            json_object_set_new(by_text, text, json_array());
        json_array_append_new(json_object_get(by_text, text), json_text(key));
    }
    json_object_foreach(by_text, key, value)
        add_alike(findings, level, topic, value, key);
    json_decref(by_text);
}

static bool has_level(const json_t *finding, enum level level)
{
    return strcmp(text_in(finding, "level"), level_names[level]) == 0;
}

bool findings_have_problem(const json_t *findings)
{
    const json_t *finding;
    size_t i;

    json_array_foreach(findings, i, finding)
        if (has_level(finding, PROBLEM))
            return true;
    return false;
}

void findings_print(const json_t *findings, bool json)
{
    json_t *sorted = json_array(), *finding;
    size_t i;

    for (enum level level = PROBLEM; level <= FINE; level++)
        json_array_foreach(findings, i, finding)
            if (has_level(finding, level))
                json_array_append(sorted, finding);
    if (json)
        print_json(sorted);
    else
        json_array_foreach(sorted, i, finding)
            print_line(stdout, "%-8s %-10s %s", text_in(finding, "level"),
                       text_in(finding, "topic"), text_in(finding, "text"));
    json_decref(sorted);
}

enum level level_of_bypass(void)
{
    return variable_read(&MODE_VARIABLE) == MODE_REQUIRE ? PROBLEM : WARNING;
}
