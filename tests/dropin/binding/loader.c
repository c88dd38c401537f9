/*
 * Loads modules and calls them: loader STEP... A step is now=FILE, lazy=FILE, global=FILE or
 * deep=FILE to load one, close=FILE, which must unload it, or call=FILE, which prints "ok" or
 * "wrong".
 */
#include <dlfcn.h>
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *load(const char *file, int flags)
{
    void *module = dlopen(file, flags);

    if (!module)
        errx(EXIT_FAILURE, "%s", dlerror());
    return module;
}

static void take_step(const char *verb, const char *file)
{
    const int flags = strcmp(verb, "lazy") == 0     ? RTLD_LAZY
                      : strcmp(verb, "global") == 0 ? RTLD_NOW | RTLD_GLOBAL
                      : strcmp(verb, "deep") == 0   ? RTLD_LAZY | RTLD_DEEPBIND
                      : strcmp(verb, "now") == 0    ? RTLD_NOW
                                                    : RTLD_LAZY | RTLD_NOLOAD;
    void *module = load(file, flags);

    if (strcmp(verb, "call") == 0)
        printf(((bool (*)(void))dlsym(module, "multiply"))() ? "ok " : "wrong ");
    if (flags & RTLD_NOLOAD)
        dlclose(module);
    if (strcmp(verb, "close") == 0 && (dlclose(module) || dlopen(file, RTLD_LAZY | RTLD_NOLOAD)))
        errx(EXIT_FAILURE, "%s is still loaded", file);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        const char *verb = strsep(&argv[i], "=");

        take_step(verb, argv[i]);
    }
    return EXIT_SUCCESS;
}
