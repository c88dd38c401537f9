/* blasctl's entry point: the global options, the table of commands, and `blasctl help`. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "client/ctl/command.h"
#include "protocol/util/util.h"

static const struct command help_command;

/* In the order of --help, one to a line. */
// clang-format off
static const struct command *const commands[] = {
    &run_command,
    &start_command,
    &stop_command,
    &status_command,
    &devices_command,
    &doctor_command,
    &params_command,
    &reload_command,
    &tune_command,
    &kernel_command,
    &cache_command,
    &matrices_command,
    &bench_command,
    &help_command,
};
// clang-format on

static int print_help(void)
{
    puts("usage: blasctl [--socket PATH] COMMAND [ARGUMENT...]\n"
         "Runs programs through the blasd daemon, and manages it.\n");
    for (size_t i = 0; i < COUNT(commands); i++)
        printf("  %-9s %s\n", commands[i]->name, commands[i]->summary);
    puts("\n"
         "  --socket PATH   default: $BLASD_SOCKET, else your own daemon's, else the machine's\n"
         "  --help          also after a command\n"
         "  --version");
    return EXIT_SUCCESS;
}

static const struct command *command_named(const char *name)
{
    for (size_t i = 0; i < COUNT(commands); i++)
        if (strcmp(name, commands[i]->name) == 0)
            return commands[i];
    usage_error("there is no command \"%s\"", name);
}

static int help(int argc, char **argv)
{
    const char *name;

    next_option(argc, argv, (const struct option[]){ { 0 } });
    if (optind == argc)
        return print_help();
    name = argv[optind++];
    expect_no_arguments(argc, argv);
    return fputs(command_named(name)->help, stdout) < 0;
}

static const struct command help_command = {
    .name = "help",
    .summary = "show a command's usage and options",
    .help = "usage: blasctl help [COMMAND]\n"
            "Shows the command's usage and options, or else lists the commands.\n",
    .run = help,
};

static int dispatch(int argc, char **argv)
{
    static const struct option known[] = {
        { "socket", required_argument, NULL, 's' },
        { "help", no_argument, NULL, 'h' },
        { "version", no_argument, NULL, 'V' },
        { 0 },
    };
    int option;

    while ((option = next_leading_option(argc, argv, known)) != -1) {
        if (option == 'h')
            return print_help();
        if (option == 'V')
            return puts("blasctl " PACKAGE_VERSION) < 0;
        if (!*optarg)
            usage_error("--socket needs a value");
        setenv("BLASD_SOCKET", optarg, 1);
    }
    if (optind == argc)
        usage_error("a command is needed");
    return command_run(command_named(argv[optind]), argc - optind, argv + optind);
}

int main(int argc, char **argv)
{
    static const struct command blasctl = { .name = "", .run = dispatch };
    const int status = command_run(&blasctl, argc, argv);

    if (fflush(stdout) != 0 || ferror(stdout))
        return complain("writing the output: %s", strerror(errno));
    return status;
}
