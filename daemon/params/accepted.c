/*
 * "files" has each file in force, with its sets as "content". "earlier" has the history's lists, in
 * which a content that has appeared before is replaced by its number, counted from the first in
 * "files". Without "earlier", those lists are in "history", with every content written out.
 *
 * Parsed JSON is some twenty times as large as its text, so contents are carried as text.
 */
#include "daemon/params/accepted.h"

#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/util/files.h"

/* Later releases may add keys freely. They raise this only if they change what a key means. */
enum { FORMAT_VERSION = 1 };

/* The root, the history, one of its lists, and a file's entry. */
enum { ENTRY_DEPTH = 4 };

enum { KEY_SIZE = 24 };

struct reader {
    FILE *file;
    json_t *contents; /* those read so far, by hash, so that equal ones share a string */
};

/* The next character but for spaces, which is left unread. */
static int peek(FILE *file)
{
    int c;

    while (isspace(c = getc_unlocked(file)))
        continue;
    return ungetc(c, file);
}

static bool skip(FILE *file, int wanted)
{
    return peek(file) == wanted && getc_unlocked(file) == wanted;
}

/* The text of the next value, unchecked, as a string. */
static json_t *read_text(FILE *file)
{
    bool quoted = false, escaped = false;
    json_t *string = NULL;
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);

    if (!out)
        return NULL;
    for (int c, depth = 0; (c = getc_unlocked(file)) != EOF; putc_unlocked(c, out)) {
        if (quoted) {
            quoted = escaped || c != '"';
            escaped = !escaped && c == '\\';
        } else if (depth == 0 && strchr(",:]}", c)) {
            ungetc(c, file);
            break;
        } else {
            quoted = c == '"';
            depth += (c == '{' || c == '[') - (c == '}' || c == ']');
        }
    }
    if (fclose(out) == 0)
        string = json_stringn_nocheck(text, size);
    free(text);
    return string;
}

static json_t *read_parsed(FILE *file)
{
    json_t *text = read_text(file);
    json_t *value =
        json_loadb(json_string_value(text), json_string_length(text), JSON_DECODE_ANY, NULL);

    json_decref(text);
    return value;
}

static json_t *read_content(const struct reader *reader)
{
    json_t *text = read_text(reader->file), *known;
    char key[KEY_SIZE];

    snprintf(key, sizeof key, "%llx",
             (unsigned long long)hash_bytes(json_string_value(text), json_string_length(text)));
    known = json_object_get(reader->contents, key);
    if (json_equal(known, text)) {
        json_decref(text);
        return json_incref(known);
    }
    json_object_set(reader->contents, key, text);
    return text;
}

static json_t *read_value(const struct reader *reader, int depth);

static bool read_member(const struct reader *reader, json_t *object, int depth)
{
    json_t *key = read_parsed(reader->file);
    const char *name = json_string_value(key);
    bool read = name && skip(reader->file, ':');

    if (read && strcmp(name, "content") == 0 && peek(reader->file) == '{')
        read = json_object_set_new(object, name, read_content(reader)) == 0;
    else if (read)
        read = json_object_set_new(object, name, read_value(reader, depth)) == 0;
    json_decref(key);
    return read;
}

/* NULL if it is not JSON. `depth` counts the containers around it. */
static json_t *read_value(const struct reader *reader, int depth)
{
    const int first = peek(reader->file), last = first == '{' ? '}' : ']';
    json_t *value;
    bool read;

    if ((first != '{' && first != '[') || depth == ENTRY_DEPTH)
        return read_parsed(reader->file);
    skip(reader->file, first);
    value = first == '{' ? json_object() : json_array();
    if (skip(reader->file, last))
        return value;
    do {
        read = first == '{' ? read_member(reader, value, depth + 1)
                            : json_array_append_new(value, read_value(reader, depth + 1)) == 0;
    } while (read && skip(reader->file, ','));
    if (read && skip(reader->file, last))
        return value;
    json_decref(value);
    return NULL;
}

/* Replaces numbers by their contents, and appends the other contents to `numbered`. */
static bool resolve_contents(json_t *files, json_t *numbered)
{
    json_t *entry;
    size_t i;

    json_array_foreach(files, i, entry) {
        json_t *content = json_object_get(entry, "content");

        if (json_is_string(content))
            json_array_append(numbered, content);
        else if (!json_is_integer(content) ||
                 json_object_set(entry, "content",
                                 json_array_get(numbered, (size_t)json_integer_value(content))))
            return false;
        if (!json_is_string(json_object_get(entry, "name")))
            return false;
    }
    return json_is_array(files);
}

static blasd_status interpret(json_t *root, struct accepted *out, struct error *err)
{
    const json_int_t version = json_integer_value(json_object_get(root, "version"));
    json_t *files, *history, *earlier = NULL, *folder, *numbered, *list;
    json_int_t generation;
    json_error_t problem;
    bool intact;
    size_t i;

    if (version > FORMAT_VERSION)
        return FAIL(err, BLASD_UNSUPPORTED, "a later release wrote it, in format version %lld",
                    (long long)version);
    if (json_unpack_ex(root, &problem, 0, "{s:I, s:o, s:o, s?o, s:o}", "generation", &generation,
                       "files", &files, "history", &history, "earlier", &earlier, "folder",
                       &folder))
        return FAIL(err, BLASD_INVALID_ARGUMENT, "%s", problem.text);
    history = earlier ? earlier : history;
    numbered = json_array();
    intact = version == FORMAT_VERSION && json_is_array(history) && json_is_object(folder) &&
             resolve_contents(files, numbered);
    json_array_foreach(history, i, list)
        intact = intact && resolve_contents(list, numbered);
    json_decref(numbered);
    if (!intact)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "a part of it is missing, or of the wrong type");
    *out = (struct accepted){ generation, json_incref(files), json_incref(history),
                              json_incref(folder) };
    return BLASD_OK;
}

blasd_status accepted_read(const char *path, struct accepted *out, struct error *err)
{
    struct reader reader = { fopen(path, "re"), NULL };
    blasd_status status;
    json_t *root;

    if (!reader.file)
        return errno == ENOENT ? FAIL(err, BLASD_NOT_FOUND, "there is no such file")
                               : error_from_errno(err, "opening it");
    reader.contents = json_object();
    errno = 0;
    root = read_value(&reader, 0);
    if (ferror(reader.file) || (!root && errno == ENOMEM))
        status = error_from_errno(err, "reading it");
    else if (!root || peek(reader.file) != EOF)
        status =
            FAIL(err, BLASD_INVALID_ARGUMENT, "it is not JSON, near byte %ld", ftell(reader.file));
    else
        status = interpret(root, out, err);
    json_decref(root);
    json_decref(reader.contents);
    fclose(reader.file);
    return status;
}

/* Numbers contents as they appear. Copies of a file share one string, so pointers are compared. */
struct numbering {
    json_t *numbers;
    int64_t count, bytes;
};

/* The number that it has already, or NULL. */
static const json_t *find_number(const struct numbering *numbering, const json_t *content,
                                 char key[KEY_SIZE])
{
    snprintf(key, KEY_SIZE, "%p", (const void *)content);
    return json_object_get(numbering->numbers, key);
}

static void give_number(struct numbering *numbering, const json_t *content, const char *key)
{
    json_object_set_new(numbering->numbers, key, json_integer(numbering->count++));
    numbering->bytes += (int64_t)json_string_length(content);
}

static bool write_files(FILE *out, const json_t *files, struct numbering *numbering, bool in_full)
{
    json_t *entry;
    size_t i;

    fputc('[', out);
    json_array_foreach(files, i, entry) {
        const json_t *content = json_object_get(entry, "content");
        char key[KEY_SIZE];
        const json_t *number = find_number(numbering, content, key);
        json_t *others = json_copy(entry);
        bool written;

        json_object_del(others, "content");
        fputs(i ? ",{" : "{", out);
        written = json_dumpf(others, out, JSON_COMPACT | JSON_EMBED) == 0;
        json_decref(others);
        if (!written)
            return false;
        if (number && !in_full) {
            fprintf(out, ",\"content\":%lld}", (long long)json_integer_value(number));
        } else {
            fprintf(out, ",\"content\":%s}", json_string_value(content));
            give_number(numbering, content, key);
        }
    }
    return fputc(']', out) != EOF;
}

static bool write_all(FILE *out, const struct accepted *accepted)
{
    struct numbering numbering = { .numbers = json_object() };
    const json_t *files;
    bool written;
    size_t i;

    fprintf(out, "{\"version\":%d,\"generation\":%lld,\"files\":", FORMAT_VERSION,
            (long long)accepted->generation);
    written = write_files(out, accepted->files, &numbering, true);
    fputs(",\"history\":[],\"earlier\":[", out);
    json_array_foreach(accepted->history, i, files) {
        fputs(i ? "," : "", out);
        written &= write_files(out, files, &numbering, false);
    }
    json_decref(numbering.numbers);
    fputs("],\"folder\":", out);
    return written && json_dumpf(accepted->folder, out, JSON_COMPACT) == 0 &&
           fputc('}', out) != EOF && !ferror(out);
}

blasd_status accepted_write(const char *path, const struct accepted *accepted, struct error *err)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    const bool written = out && write_all(out, accepted);
    const blasd_status status =
        out && fclose(out) == 0 && written
            ? replace_file(path, text, size, err)
            : FAIL(err, BLASD_OUT_OF_MEMORY, "writing %s: out of memory", path);

    free(text);
    return status;
}

static void number_contents(const json_t *files, struct numbering *numbering)
{
    const json_t *entry;
    size_t i;

    json_array_foreach(files, i, entry) {
        const json_t *content = json_object_get(entry, "content");
        char key[KEY_SIZE];

        if (!find_number(numbering, content, key))
            give_number(numbering, content, key);
    }
}

int64_t accepted_history_bytes(const struct accepted *accepted)
{
    struct numbering numbering = { .numbers = json_object() };
    const json_t *files;
    size_t i;

    number_contents(accepted->files, &numbering);
    numbering.bytes = 0;
    json_array_foreach(accepted->history, i, files)
        number_contents(files, &numbering);
    json_decref(numbering.numbers);
    return numbering.bytes;
}

void history_push(json_t *history, json_t *files)
{
    json_array_append(history, files);
    while (json_array_size(history) > MAX_HISTORY)
        json_array_remove(history, 0);
}

void accepted_release(struct accepted *accepted)
{
    json_decref(accepted->files);
    json_decref(accepted->history);
    json_decref(accepted->folder);
    *accepted = (struct accepted){ 0 };
}
