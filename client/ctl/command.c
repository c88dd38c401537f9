#include "client/ctl/command.h"

#include <math.h>
#include <pwd.h>
#include <string.h>

#include "protocol/util/text.h"
#include "protocol/wire/json.h"

static const struct command *current;

int command_run(const struct command *command, int argc, char **argv)
{
    current = command;
    optind = 0; /* makes getopt start afresh */
    return command->run(argc, argv);
}

static int read_option(int argc, char **argv, const char *mode, const struct option *known)
{
    const int option = getopt_long(argc, argv, mode, known, NULL);
    const char *word = argv[optind - 1];

    if (option == ':')
        usage_error("%s needs a value", word);
    if (option != '?')
        return option;
    if (strcmp(word, "--help") == 0) {
        fputs(current->help, stdout);
        exit(EXIT_SUCCESS);
    }
    if (strncmp(word, "--", 2) == 0)
        usage_error("there is no option %s", word);
    usage_error("there is no option -%c", optopt);
}

int next_option(int argc, char **argv, const struct option *known)
{
    return read_option(argc, argv, ":", known);
}

int next_leading_option(int argc, char **argv, const struct option *known)
{
    return read_option(argc, argv, "+:", known);
}

int next_argument(int argc, char **argv, const char *letters, const struct option *known)
{
    char mode[32];

    snprintf(mode, sizeof mode, "-:%s", letters);
    return read_option(argc, argv, mode, known);
}

json_t *number_or_text(const char *argument)
{
    char *end;
    const double number = strtod(argument, &end);

    if (end == argument || *end || !isfinite(number))
        return json_text(argument);
    if (fabs(number) < 0x1p53 && number == (double)(json_int_t)number)
        return json_integer((json_int_t)number);
    return json_real(number);
}

bool read_json_option(int argc, char **argv)
{
    static const struct option known[] = { { "json", no_argument, NULL, 'j' }, { 0 } };
    bool json = false;

    while (next_option(argc, argv, known) != -1)
        json = true;
    return json;
}

void expect_no_arguments(int argc, char **argv)
{
    if (optind < argc)
        usage_error("unexpected argument \"%s\"", argv[optind]);
}

void usage_error(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    vprint_line(stderr, "blasctl: ", format, args);
    va_end(args);
    complain("see `blasctl %s%s--help`", current->name, *current->name ? " " : "");
    exit(EXIT_USAGE);
}

int complain(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    vprint_line(stderr, "blasctl: ", format, args);
    va_end(args);
    return EXIT_FAILURE;
}

void print_json(const json_t *value)
{
    json_dumpf(value, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
    putchar('\n');
}

const char *text_in(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));

    return text ? text : "";
}

long long int_in(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

const char *user_in(const json_t *object)
{
    static char number[24];
    const struct passwd *entry = getpwuid((uid_t)int_in(object, "uid"));

    snprintf(number, sizeof number, "%lld", int_in(object, "uid"));
    return entry ? entry->pw_name : number;
}

double number_in(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}
