/* `blasctl stop`: stops the daemon. */
#include "client/ctl/command.h"
#include "client/ctl/control.h"

static int stop(int argc, char **argv)
{
    struct error err;

    next_option(argc, argv, (const struct option[]){ { 0 } });
    expect_no_arguments(argc, argv);
    if (control_stop(&err))
        return complain("%s", err.text);
    return EXIT_SUCCESS;
}

const struct command stop_command = {
    .name = "stop",
    .summary = "stop the daemon",
    .help = "usage: blasctl stop\n"
            "Stops the daemon, and returns once it is gone. Calls under way finish first.\n",
    .run = stop,
};
