#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>

#include "client/ctl/command.h"
#include "client/ctl/control.h"
#include "client/ctl/reload.h"
#include "protocol/util/text.h"
#include "protocol/wire/json.h"
#include "protocol/wire/reload.h"

static void print_out(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    vprint_line(stdout, "", format, args);
    va_end(args);
}

static void print_aside(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    vprint_line(stderr, "", format, args);
    va_end(args);
}

static void print_report(const json_t *report, bool succeeded, bool dry_run)
{
    print_reload_report(report, print_out);
    if (!succeeded)
        return;
    if (json_array_size(json_object_get(report, "devices")) == 0)
        puts("no value changes");
    printf("%sgeneration %lld is in force\n", dry_run ? "dry run: " : "",
           int_in(report, "generation"));
}

static blasd_status offer_documents(struct link *link, json_t *documents, struct error *err)
{
    const char *name;
    json_t *document;

    json_object_foreach(documents, name, document) {
        char *text = json_dumps(document, 0);
        const blasd_status status = text
                                        ? control_send(link, "offer", name, text, strlen(text), err)
                                        : error_from_errno(err, "%s", name);

        free(text);
        if (status)
            return status;
    }
    return BLASD_OK;
}

static blasd_status ask(const struct change *change, json_t **report, struct error *err)
{
    const msgpack_object *reply = NULL;
    blasd_status status;
    struct link link;

    if (control_open(&link, err))
        return err->status;
    status = control_send_files(&link, "offer", change->paths, err);
    if (!status)
        status = offer_documents(&link, change->documents, err);
    if (!status) {
        request_begin(&link.out, change->op, REPLY_WANTED);
        put_bool(&link.out, "dry_run", change->dry_run);
        put_bool(&link.out, "any_device", change->any_device);
        status = link_ask(&link, &reply, err);
    }
    *report = reply ? json_from_message(reply) : NULL;
    json_object_del(*report, "status");
    link_close(&link);
    return status;
}

int change_parameters(struct change *change)
{
    json_t *report = NULL;
    struct error err;
    const blasd_status status = ask(change, &report, &err);

    if (report && change->json)
        print_json(report);
    else if (report && change->aside)
        print_reload_report(report, print_aside);
    else if (report && !change->quiet)
        print_report(report, status == BLASD_OK, change->dry_run);
    fflush(stdout);
    change->unsaved = json_object_get(report, "unsaved");
    if (change->unsaved)
        complain(UNSAVED_WARNING, text_in(report, "unsaved"));
    json_decref(report);
    if (status == BLASD_OK)
        return EXIT_SUCCESS;
    /* A daemon that was lost may have got as far as saving. */
    return complain("%s%s", err.text, status == BLASD_LOST ? "" : "; nothing was changed");
}

static blasd_status add_paths(json_t *paths, const char *path, struct error *err)
{
    const size_t before = json_array_size(paths);
    struct stat st;

    if (stat(path, &st) != 0 || !S_ISDIR(st.st_mode))
        json_array_append_new(paths, json_string_nocheck(path));
    else if (list_parameter_files(path, paths, err))
        return err->status;
    if (json_array_size(paths) == before)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "%s has no .json or .ini file", path);
    return BLASD_OK;
}

static int reload(int argc, char **argv)
{
    static const struct option known[] = {
        { "any-device", no_argument, NULL, 'a' },
        { "dry-run", no_argument, NULL, 'n' },
        { "json", no_argument, NULL, 'j' },
        { 0 },
    };
    struct change change = { .op = "reload" };
    int option, status = EXIT_SUCCESS;
    struct error err;

    while ((option = next_option(argc, argv, known)) != -1) {
        change.any_device |= option == 'a';
        change.dry_run |= option == 'n';
        change.json |= option == 'j';
    }
    change.paths = json_array();
    for (int i = optind; i < argc; i++)
        if (add_paths(change.paths, argv[i], &err))
            status = complain("%s", err.text);
    if (status == EXIT_SUCCESS)
        status = change_parameters(&change);
    json_decref(change.paths);
    return status;
}

const struct command reload_command = {
    .name = "reload",
    .summary = "check parameter files and put them in force, while clients go on computing",
    .help = "usage: blasctl reload [--dry-run] [--any-device] [--json] [FILE|DIR...]\n"
            "\n"
            "Reads blasd's own JSON, the JSON of CLBlast's tuners, and INI files of\n"
            "[tunedparameter] sections. The new values are compiled, checked and timed, and then\n"
            "take effect all together or not at all. With no argument, the daemon rereads params/\n"
            "in its state folder.\n"
            "\n"
            "  --dry-run      only report\n"
            "  --any-device   also apply values that were made for another device\n",
    .run = reload,
};
