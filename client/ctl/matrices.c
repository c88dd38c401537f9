/* `blasctl matrices`: lists or removes named matrices. */
#include <pwd.h>
#include <string.h>

#include "client/ctl/command.h"
#include "client/ctl/control.h"
#include "protocol/util/text.h"

static void print_list(const json_t *reply)
{
    const json_t *matrices = json_object_get(reply, "matrices"), *m;
    size_t i;

    if (json_array_size(matrices) == 0)
        puts("no named matrices");
    else
        printf("%-12s %6s %12s %7s  %s\n", "user", "device", "MiB", "open", "name");
    json_array_foreach(matrices, i, m)
        print_line(stdout, "%-12s %6lld %12.1f %7lld  %s", user_in(m), int_in(m, "device"),
                   (double)int_in(m, "bytes") / MIB, int_in(m, "holders"), text_in(m, "name"));
}

static int list(bool json)
{
    struct error err;
    json_t *reply = control_request("matrices", NULL, &err);

    if (!reply)
        return complain("%s", err.text);
    (json ? print_json : print_list)(reply);
    json_decref(reply);
    return EXIT_SUCCESS;
}

static int64_t uid_named(const char *user)
{
    const struct passwd *entry = getpwnam(user);
    char *end;
    const long long number = strtoll(user, &end, 10);

    if (!entry && (end == user || *end || number < 0))
        usage_error("there is no user \"%s\"", user);
    return entry ? entry->pw_uid : number;
}

/* A name is any bytes, so it does not pass through JSON. */
static int remove_matrix(const char *name, int64_t uid)
{
    blasd_status status;
    struct error err;
    struct link link;

    if (control_open(&link, &err))
        return complain("%s", err.text);
    request_begin(&link.out, "unpublish", REPLY_WANTED);
    put_text(&link.out, "name", name);
    if (uid >= 0)
        put_int(&link.out, "uid", uid);
    status = link_ask(&link, NULL, &err);
    link_close(&link);
    return status ? complain("%s", err.text) : EXIT_SUCCESS;
}

static int manage_matrices(int argc, char **argv)
{
    static const struct option known[] = {
        { "json", no_argument, NULL, 'j' },
        { "user", required_argument, NULL, 'u' },
        { 0 },
    };
    int option, status = EXIT_SUCCESS;
    const char *action;
    bool json = false;
    int64_t uid = -1;

    while ((option = next_option(argc, argv, known)) != -1) {
        if (option == 'j')
            json = true;
        else
            uid = uid_named(optarg);
    }
    action = optind < argc ? argv[optind++] : "list";
    if (strcmp(action, "list") == 0 && uid < 0) {
        expect_no_arguments(argc, argv);
        return list(json);
    }
    if (strcmp(action, "remove") != 0 || optind == argc || json)
        usage_error("matrices takes list [--json], or remove [--user USER] NAME...");
    for (; optind < argc; optind++)
        status |= remove_matrix(argv[optind], uid);
    return status;
}

const struct command matrices_command = {
    .name = "matrices",
    .summary = "list or remove named matrices",
    .help = "usage: blasctl matrices [list] [--json]\n"
            "       blasctl matrices remove [--user USER] NAME...\n"
            "Lists your named matrices, or everyone's for root and the daemon's owner, who may\n"
            "also remove another user's. Programs that have a removed one open keep it until\n"
            "they let go.\n",
    .run = manage_matrices,
};
