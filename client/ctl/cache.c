/* `blasctl cache`: lists, clears or warms the daemon's cache of compiled programs. */
#include <string.h>

#include "client/ctl/command.h"
#include "client/ctl/control.h"
#include "protocol/util/text.h"
#include "protocol/util/util.h"

static void print_list(const json_t *reply)
{
    const json_t *entries = json_object_get(reply, "entries"), *entry;
    long long total = 0;
    size_t i;

    json_array_foreach(entries, i, entry) {
        const long long bytes = int_in(entry, "bytes");

        if (*text_in(entry, "program"))
            print_line(stdout, "%6lld KiB  %s, for %s", bytes / KIB, text_in(entry, "program"),
                       text_in(entry, "device"));
        else
            print_line(stdout, "%6lld KiB  damaged: %s", bytes / KIB, text_in(entry, "file"));
        total += bytes;
    }
    print_line(stdout, "%zu programs take %.1f of %lld MiB in %s", json_array_size(entries),
               (double)total / MIB, int_in(reply, "max_bytes") / MIB, text_in(reply, "folder"));
}

static void print_cleared(const json_t *reply)
{
    printf("removed %lld programs\n", int_in(reply, "removed"));
}

static void print_warmed(const json_t *reply)
{
    printf("%lld programs are ready\n", int_in(reply, "programs"));
}

static const struct action {
    const char *name, *op;
    void (*print)(const json_t *reply);
} actions[] = {
    { "list", "cache_list", print_list },
    { "clear", "cache_clear", print_cleared },
    { "warm", "cache_warm", print_warmed },
};

static const struct action *read_action(int argc, char **argv)
{
    const char *name = optind < argc ? argv[optind++] : "";

    for (size_t i = 0; i < COUNT(actions); i++)
        if (strcmp(name, actions[i].name) == 0)
            return &actions[i];
    usage_error("cache takes list, clear or warm");
}

static int manage_cache(int argc, char **argv)
{
    const bool json = read_json_option(argc, argv);
    const struct action *action = read_action(argc, argv);
    struct error err;
    json_t *reply;

    expect_no_arguments(argc, argv);
    reply = control_request(action->op, NULL, &err);
    if (!reply)
        return complain("%s", err.text);
    (json ? print_json : action->print)(reply);
    json_decref(reply);
    return EXIT_SUCCESS;
}

const struct command cache_command = {
    .name = "cache",
    .summary = "list, clear or warm the cache of compiled programs",
    .help = "usage: blasctl cache list|clear|warm [--json]\n"
            "\n"
            "  list    the programs on disk, the most recently used first\n"
            "  clear   remove them all, from memory too\n"
            "  warm    compile every routine's programs now, so that no call has to wait\n",
    .run = manage_cache,
};
