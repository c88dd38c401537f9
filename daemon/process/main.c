#include <string.h>

#include "daemon/process/driver_test.h"
#include "daemon/process/serve.h"
#include "daemon/process/supervisor.h"
#include "daemon/trial/trial.h"

int main(int argc, char **argv)
{
    static struct options options;

    if (argc == 2 && strcmp(argv[1], TRIAL_OPTION) == 0)
        return trial_main();
    if (argc == 2 && strcmp(argv[1], DRIVER_TEST_OPTION) == 0)
        return driver_test_main();
    options_parse(argc, argv, &options);
    return options.serve ? serve(&options) : supervise(&options, argc, argv);
}
