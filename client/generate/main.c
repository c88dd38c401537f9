#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "client/generate/generate.h"

int main(int argc, char **argv)
{
    const char *what = argc > 1 ? argv[1] : "";

    if (strcmp(what, "header") == 0 && argc == 3)
        generate_header(argv[2]);
    else if (strcmp(what, "api") == 0)
        generate_api();
    else if (strcmp(what, "symbols") == 0)
        generate_symbols();
    else if (strcmp(what, "stubs") == 0)
        generate_stubs();
    else
        errx(2, "usage: generate header SRCDIR | api | symbols | stubs");
    if (fclose(stdout) != 0)
        err(EXIT_FAILURE, "writing");
    return EXIT_SUCCESS;
}
