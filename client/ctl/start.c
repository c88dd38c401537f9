/* `blasctl start`: starts the user's daemon in the background. */
#include <string.h>

#include "client/ctl/command.h"
#include "client/ctl/inheritance.h"
#include "client/ctl/launch.h"
#include "protocol/util/text.h"
#include "protocol/util/util.h"
#include "protocol/wire/address.h"

/* All arguments go to blasd, but we need these options too. Returns whether help is wanted. */
static bool peek_at_options(int argc, char **argv, char state_dir[PATH_MAX])
{
    static const struct option known[] = {
        { "socket", required_argument, NULL, 's' },
        { "state-dir", required_argument, NULL, 'f' },
        { "help", no_argument, NULL, 'h' },
        { 0 },
    };
    int option;

    while ((option = getopt_long(argc, argv, "-:h", known, NULL)) != -1) {
        if (option == 'h')
            return true;
        if (option == 's')
            setenv("BLASD_SOCKET", optarg, 1);
        if (option == 'f')
            make_absolute(optarg, PATH_MAX, state_dir);
    }
    return false;
}

/*
 * The daemon runs in another folder, so relative paths are made absolute and appended to the
 * options, where they override the originals.
 */
static blasd_status launch(int argc, char **argv, char *socket, char *state_dir, bool *started,
                           struct error *err)
{
    char *const paths[] = { "--socket", socket, *state_dir ? "--state-dir" : NULL, state_dir,
                            NULL };
    char **options = calloc((size_t)argc + COUNT(paths), sizeof *options);
    json_t *inherited;
    const json_t *limit;
    blasd_status status;
    size_t i;

    if (!options)
        return error_from_errno(err, "starting the daemon");
    memcpy(options, argv + 1, (size_t)(argc - 1) * sizeof *argv);
    if (*state_dir || (socket_from_environment() && *socket_from_environment() != '/'))
        memcpy(options + argc - 1, paths, sizeof paths);
    inherited = reset_inheritance();
    /* the user chose these variables, so they suit any job */
    json_object_del(inherited, "drivers");
    status = launch_daemon(socket, options, inherited, started, err);
    json_array_foreach(json_object_get(inherited, "limits"), i, limit)
        if (!status && *started)
            complain(
                "warning: the daemon keeps %s; `blasctl run` uses it only for jobs with the same",
                json_string_value(limit));
    json_decref(inherited);
    free(options);
    return status;
}

static int start(int argc, char **argv)
{
    char socket[PATH_MAX], state_dir[PATH_MAX] = "";
    bool started = false;
    struct error err;

    if (peek_at_options(argc, argv, state_dir))
        return fputs(start_command.help, stdout) < 0;
    socket_to_serve(socket);
    if (launch(argc, argv, socket, state_dir, &started, &err)) {
        complain("%s", err.text);
        return err.status == BLASD_INVALID_ARGUMENT ? EXIT_USAGE : EXIT_FAILURE;
    }
    if (started)
        print_line(stdout, "started a daemon on %s; its log is %s.log", socket, socket);
    else if (argc == 1)
        print_line(stdout, "a daemon already serves %s", socket);
    else
        return complain("a daemon already serves %s; `blasctl stop` it to change its options",
                        socket);
    return EXIT_SUCCESS;
}

const struct command start_command = {
    .name = "start",
    .summary = "start your daemon in the background",
    .help = "usage: blasctl start [OPTION...]\n"
            "Starts your daemon in the background, and returns once it answers. The options are\n"
            "those of `blasd --help`. The log is the socket's path with .log added.\n",
    .run = start,
};
