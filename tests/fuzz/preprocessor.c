/* Kernel source. A refusal must say why. */
#include "daemon/program/preprocess/preprocess.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err = { 0 };
    char *out = NULL;

    if (preprocess("k.cl", (const char *)data, size, "-w -DN=3 -DONE", &out, &err))
        assert(err.status && *err.text);
    else
        assert(out);
    free(out);
    return 0;
}
