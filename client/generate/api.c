/* blasd.h, and the functions that it declares for the routines. */
#include <err.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "client/generate/generate.h"

static void print_prototype(const struct signature *s)
{
    printf("blasd_status blasd_%s(blasd *connection, ", s->name);
    print_parameters(s);
    printf(")");
}

static void print_prototypes(void)
{
    const struct routine *previous = NULL;

    for (struct signature s = { 0 }; signature_next(&s); previous = s.routine) {
        if (s.routine != previous)
            printf("\n/* %s */\n", s.routine->summary);
        print_prototype(&s);
        printf(";\n");
    }
}

/* Copies a file, in which a line "@ROUTINES@" or "@PATH@" stands for more. */
static void expand(const char *top, const char *name)
{
    char line[256], path[PATH_MAX], inner[64];
    FILE *file;

    snprintf(path, sizeof path, "%s/%s", top, name);
    file = fopen(path, "r");
    if (!file)
        err(EXIT_FAILURE, "%s", path);
    while (fgets(line, sizeof line, file)) {
        if (sscanf(line, "@%63[^@]", inner) != 1)
            fputs(line, stdout);
        else if (strcmp(inner, "ROUTINES") == 0)
            print_prototypes();
        else
            expand(top, inner);
    }
    fclose(file);
}

void generate_header(const char *top)
{
    expand(top, "client/api/blasd.h.in");
}

void generate_api(void)
{
    printf("#include \"client/api/api.h\"\n");
    for (struct signature s = { 0 }; signature_next(&s);) {
        printf("\n");
        print_prototype(&s);
        printf("\n{\n    struct call call = ");
        print_call(&s);
        printf(";\n    void *const operands[MAX_OPERANDS] = ");
        print_operands(&s);
        printf(";\n\n");
        FOR_EACH_IN(p, &s) {
            if (!param_is(*p, KIND_OPERAND) && signature_by_address(&s, *p))
                printf("    if (api_load(connection, &call, %d, %s))\n        return "
                       "BLASD_INVALID_ARGUMENT;\n",
                       *p, param_name(*p));
        }
        printf("    return api_call(connection, &call, operands);\n}\n");
    }
}
