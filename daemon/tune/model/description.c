#include "daemon/tune/model/description.h"

#include <stdlib.h>
#include <string.h>

#include "protocol/util/util.h"

#define BLANKS " \t\r\f\v"
#define WORD_PARTS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."

/* No key is in two sections, so a section only decides what form its lines take. */
enum section { SECTION_NONE, SECTION_INTEGERS, SECTION_MIXED, SECTION_LATENCIES };

struct reader {
    struct gpu gpu;
    enum section section;
    int line, entries;
    int given_on[FIGURE_COUNT]; /* the line of this file; or 0 */
};

static char *trim(char *text)
{
    char *end = strchr(text, '\0');

    while (end > text && strchr(BLANKS, end[-1]))
        *--end = '\0';
    return text + strspn(text, BLANKS);
}

static bool is_word(const char *text)
{
    return *text && !text[strspn(text, WORD_PARTS)];
}

static bool is_number(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

/* A line that begins with # and names no section is a comment. */
static void read_heading(struct reader *r, char *line)
{
    static const struct {
        const char *name;
        enum section section;
    } sections[] = {
        { "pipeline_units", SECTION_INTEGERS },   { "compute_capability", SECTION_INTEGERS },
        { "crossbar_config", SECTION_INTEGERS },  { "memory_config", SECTION_INTEGERS },
        { "l1_cache_config", SECTION_MIXED },     { "l2_cache_config", SECTION_MIXED },
        { "gpu_isa_latency", SECTION_LATENCIES },
    };

    if (strcmp(line, "####") == 0)
        r->section = SECTION_NONE;
    for (size_t i = 0; i < COUNT(sections) && line[1] == '#'; i++) {
        if (strcasecmp(trim(line + 2), sections[i].name) == 0)
            r->section = sections[i].section;
    }
}

/* The simulator has many more keys than the model needs. */
static blasd_status take(struct reader *r, const char *key, const char *value, struct error *err)
{
    const long long number = is_number(value) ? strtoll(value, NULL, 10) : -1;
    int f = 0;

    r->entries++;
    while (f < FIGURE_COUNT && strcasecmp(key, figure_specs[f].key) != 0)
        f++;
    if (f == FIGURE_COUNT)
        return BLASD_OK;
    if (number < figure_specs[f].least || number > MAX_FIGURE)
        return FAIL(err, BLASD_INVALID_ARGUMENT,
                    "%s must be a whole number from %d to %d, not \"%.64s\"", key,
                    figure_specs[f].least, MAX_FIGURE, value);
    if (r->given_on[f] && r->gpu.figure[f] != number)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "%s has another value on line %d", key,
                    r->given_on[f]);
    r->given_on[f] = r->line;
    r->gpu.figure[f] = number;
    r->gpu.described |= (uint64_t)1 << f;
    return BLASD_OK;
}

static blasd_status read_latency(struct reader *r, char *line, struct error *err)
{
    char *rest;
    const char *opcode = strtok_r(line, BLANKS, &rest), *cycles = strtok_r(NULL, BLANKS, &rest);
    const char *unit = strtok_r(NULL, BLANKS, &rest);

    if (!unit || strtok_r(NULL, BLANKS, &rest) || !is_word(opcode) || !is_word(unit) ||
        !(is_number(cycles) || strcmp(cycles, "-") == 0))
        return FAIL(err, BLASD_INVALID_ARGUMENT,
                    "expected an opcode, its cycles (or -) and a unit, as in \"FFMA 4 SP_units\"");
    return take(r, opcode, cycles, err);
}

static blasd_status read_line(struct reader *r, char *line, struct error *err)
{
    char *comment = strstr(line, "//"), *colon;
    const char *key, *value;

    if (comment)
        *comment = '\0';
    line = trim(line);
    if (*line == '#')
        read_heading(r, line);
    line[strcspn(line, "#")] = '\0';
    if (!*line || (*line == '/' && r->section == SECTION_LATENCIES))
        return BLASD_OK;
    colon = strchr(line, ':');
    if (!colon && r->section == SECTION_LATENCIES)
        return read_latency(r, line, err);
    if (!colon)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "expected key:value, not \"%.64s\"", line);
    *colon = '\0';
    key = trim(line);
    value = trim(colon + 1);
    if (!is_word(key))
        return FAIL(err, BLASD_INVALID_ARGUMENT, "\"%.64s\" is not a key", key);
    if (r->section == SECTION_INTEGERS ? !is_number(value) : !is_word(value))
        return FAIL(err, BLASD_INVALID_ARGUMENT, "%.64s needs a whole number%s, not \"%.64s\"", key,
                    r->section == SECTION_INTEGERS ? "" : " or a word", value);
    return take(r, key, value, err);
}

static blasd_status read_lines(struct reader *r, const char *name, char *text, struct error *err)
{
    if (strncmp(text, "\xEF\xBB\xBF", 3) == 0)
        text += 3;
    while (*text) {
        char *line = text, *end = text + strcspn(text, "\r\n");
        const bool complete = *end;
        const int entries = r->entries;

        text = end + (end[0] == '\r' && end[1] == '\n') + complete;
        *end = '\0';
        r->line++;
        if (read_line(r, line, err))
            return error_prefix(err, "%s: line %d", name, r->line);
        /* A last line without a newline may have been cut off in the middle of a number. */
        if (!complete && r->entries > entries && r->section != SECTION_NONE)
            return FAIL(err, BLASD_INVALID_ARGUMENT,
                        "%s: line %d: the file is cut off, within a section that has no ####", name,
                        r->line);
    }
    for (int f = 0; f < FIGURE_COUNT; f++) {
        if (r->given_on[f])
            return BLASD_OK;
    }
    return FAIL(err, BLASD_INVALID_ARGUMENT, "%s: it gives no figure of a GPU, such as sm_num",
                name);
}

blasd_status description_read(struct gpu *gpu, const char *name, const char *text, size_t size,
                              struct error *err)
{
    struct reader reader = { .gpu = *gpu };
    blasd_status status;
    char *copy;

    if (size > MAX_DESCRIPTION_BYTES)
        return FAIL(err, BLASD_LIMIT, "%s: a description may have at most %d MiB", name,
                    MAX_DESCRIPTION_BYTES >> 20);
    if (size && memchr(text, '\0', size))
        return FAIL(err, BLASD_INVALID_ARGUMENT,
                    "%s: the file has zero bytes in it; save it as UTF-8 text", name);
    copy = strndup(size ? text : "", size);
    status = copy ? read_lines(&reader, name, copy, err) : error_from_errno(err, "%s", name);
    free(copy);
    if (!status)
        *gpu = reader.gpu;
    return status;
}
