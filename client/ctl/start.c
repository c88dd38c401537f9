#include "client/ctl/command.h"
#include "client/ctl/launch.h"
#include "protocol/text.h"

/* Every argument is blasd's, but these two concern us as well. Returns whether help is wanted. */
static bool peek_at_options(int argc, char **argv)
{
    static const struct option known[] = {
        { "socket", required_argument, NULL, 's' },
        { "help", no_argument, NULL, 'h' },
        { 0 },
    };
    int option;

    while ((option = getopt_long(argc, argv, "-:h", known, NULL)) != -1) {
        if (option == 'h')
            return true;
        if (option == 's')
            setenv("BLASD_SOCKET", optarg, 1);
    }
    return false;
}

static int start(int argc, char **argv)
{
    char socket[PATH_MAX];
    struct error err;
    bool started;

    if (peek_at_options(argc, argv))
        return fputs(start_command.help, stdout) < 0;
    socket_to_serve(socket);
    if (launch_daemon(socket, argv + 1, &started, &err)) {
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
