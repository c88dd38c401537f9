#include "daemon/device/notes.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/util/log.h"

#define NOTES_VARIABLE "BLASD_DRIVER_NOTES"

enum { MAX_NOTES = 96, NOTE_SIZE = 1024 };

static char notes[MAX_NOTES][NOTE_SIZE];
static int count, logged;

void driver_note(const char *format, ...)
{
    va_list args;

    if (count == MAX_NOTES)
        return;
    va_start(args, format);
    vsnprintf(notes[count], NOTE_SIZE, format, args);
    va_end(args);
    for (char *at = notes[count]; (at = strchr(at, '\n'));)
        *at = ' ';
    count++;
}

const char *driver_note_at(int index)
{
    return index < count ? notes[index] : NULL;
}

void driver_notes_export(void)
{
    static char lines[sizeof notes + 1];
    char *end = lines;

    for (int i = 0; i < count; i++)
        end = stpcpy(stpcpy(end, notes[i]), "\n");
    setenv(NOTES_VARIABLE, lines, 1);
}

void driver_notes_import(void)
{
    const char *line = getenv(NOTES_VARIABLE);

    for (const char *end; line && (end = strchr(line, '\n')); line = end + 1)
        driver_note("%.*s", (int)(end - line), line);
    logged = count;
}

void driver_notes_log(void)
{
    while (logged < count)
        log_line("%s", notes[logged++]);
}
