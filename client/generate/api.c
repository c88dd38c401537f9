/* blasd.h, and the functions that it declares for the routines. */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "client/generate/generate.h"

static const struct signature first = { .convention = C_API, .integer = "int64_t" };

static void print_prototype(const struct signature *s)
{
    printf("blasd_status blasd_%s(blasd *connection, ", s->name);
    print_parameters(s);
    printf(")");
}

static void print_prototypes(void)
{
    const struct routine *previous = NULL;

    for (struct signature s = first; signature_next(&s); previous = s.routine) {
        if (s.routine != previous)
            printf("\n/* %s */\n", s.routine->summary);
        print_prototype(&s);
        printf(";\n");
    }
}

static FILE *open_or_exit(const char *path)
{
    FILE *file = fopen(path, "r");

    if (!file)
        err(EXIT_FAILURE, "%s", path);
    return file;
}

void generate_header(const char *template_path, const char *constants_path)
{
    FILE *template = open_or_exit(template_path), *constants = open_or_exit(constants_path);
    char line[256];

    while (fgets(line, sizeof line, template)) {
        if (strcmp(line, "@ROUTINES@\n") == 0)
            print_prototypes();
        else if (strcmp(line, "@CONSTANTS@\n") != 0)
            fputs(line, stdout);
        else
            while (fgets(line, sizeof line, constants))
                fputs(line, stdout);
    }
    fclose(constants);
    fclose(template);
}

void generate_api(void)
{
    printf("#include \"client/api.h\"\n");
    for (struct signature s = first; signature_next(&s);) {
        printf("\n");
        print_prototype(&s);
        printf("\n{\n    struct call call = ");
        print_call(&s);
        printf(";\n    void *const operands[OPERAND_COUNT] = ");
        print_operands(&s);
        printf(";\n\n");
        FOR_EACH_IN(p, &s) {
            if (!param_is_operand(*p) && signature_by_address(&s, *p))
                printf("    if (api_load(&call, %d, %s))\n        return BLASD_INVALID_ARGUMENT;\n",
                       *p, param_names[*p]);
        }
        printf("    return api_call(connection, &call, operands);\n}\n");
    }
}
