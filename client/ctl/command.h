/* What a blasctl command is, and how it reads its arguments and reports. */
#ifndef CLIENT_CTL_COMMAND_H
#define CLIENT_CTL_COMMAND_H

#include <getopt.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdlib.h>

#include "protocol/util/error.h"

enum { EXIT_USAGE = 2 };

struct command {
    const char *name;
    const char *summary; /* its line in `blasctl --help` */
    const char *help;    /* all of `blasctl NAME --help` */

    /* argv[0] is the name. Returns EXIT_SUCCESS or EXIT_FAILURE. */
    int (*run)(int argc, char **argv);
};

/* Each is defined in the file of its name, and listed in main.c. */
extern const struct command bench_command;
extern const struct command cache_command;
extern const struct command devices_command;
extern const struct command doctor_command;
extern const struct command matrices_command;
extern const struct command kernel_command;
extern const struct command params_command;
extern const struct command reload_command;
extern const struct command run_command;
extern const struct command start_command;
extern const struct command status_command;
extern const struct command stop_command;
extern const struct command tune_command;

/* Runs the command. The helpers below use its name and help text in their messages. */
int command_run(const struct command *command, int argc, char **argv);

/*
 * Like getopt_long, except that it handles --help and usage errors itself, by exiting. Once it has
 * returned -1, the other arguments begin at argv[optind].
 */
int next_option(int argc, char **argv, const struct option *known);

/* Likewise, but the options end at the first other argument, which begins a command line. */
int next_leading_option(int argc, char **argv, const struct option *known);

/*
 * Likewise, but with short options too. Other arguments are returned in order, as PLAIN_ARGUMENT
 * with the text in optarg.
 */
enum { PLAIN_ARGUMENT = 1 };
int next_argument(int argc, char **argv, const char *letters, const struct option *known);

/*
 * Converts an argument to a JSON number. If it is none, it stays text, for a later check to refuse.
 */
json_t *number_or_text(const char *argument);

/* Reads the options of a command that has none but --json, and returns whether that was given. */
bool read_json_option(int argc, char **argv);

/* A usage error if arguments remain at argv[optind]. */
void expect_no_arguments(int argc, char **argv);

/* Says what is wrong and where help is, and exits with EXIT_USAGE. */
_Noreturn void usage_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Prints "blasctl: <text>" on stderr, and returns EXIT_FAILURE. For stdout, see print_line. */
int complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

void print_json(const json_t *value);

/* These read a member of a JSON object, and return "" or 0 if there is none of that type. */
const char *text_in(const json_t *object, const char *key);
long long int_in(const json_t *object, const char *key);
double number_in(const json_t *object, const char *key);

/* The user name, or else the number, for the object's "uid". Valid until the next call. */
const char *user_in(const json_t *object);

#endif
