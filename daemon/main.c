#include <string.h>

#include "daemon/server/screening.h"
#include "daemon/server/server.h"
#include "daemon/server/supervisor.h"
#include "daemon/tune/trial.h"

int main(int argc, char **argv)
{
    static struct options options;

    if (argc == 2 && strcmp(argv[1], TRIAL_OPTION) == 0)
        return trial_main();
    if (argc == 2 && strcmp(argv[1], SCREEN_OPTION) == 0)
        return screen_main();
    options_parse(argc, argv, &options);
    return options.serve ? serve(&options) : supervise(&options, argc, argv);
}
