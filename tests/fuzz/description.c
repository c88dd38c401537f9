/* A GPU description. Whatever is accepted must give an estimate that can rank candidates. */
#include <math.h>

#include "daemon/tune/model/description.h"
#include "daemon/tune/model/estimate.h"
#include "tests/fuzz/fuzz.h"
#include "tests/params/devices.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct program_key keys[] = {
        { FAMILY_GEMM_TILED, PREC_Z, 0, { { 32, 32, 8, 8, 8, 8, 8, 1, 2, 2, 1, 1, 1, 1, 1 } } },
        { FAMILY_GEMM_MMA, PREC_S, 0, { { 64, 64, 32, 32, 16, 3 } } },
        { FAMILY_COPY, PREC_D, 0, { { 32, 8, 1, 2 } } },
    };
    struct gpu description = { 0 };
    struct error err = { 0 };

    if (description_read(&description, "g", (const char *)data, size, &err)) {
        assert(err.status && *err.text && !description.described);
        return 0;
    }
    for (size_t i = 0; i < 2 * sizeof keys / sizeof *keys; i++) {
        const struct device_info *device = i % 2 ? &hopper : &processor;
        const struct gpu gpu = gpu_of_device(device, &description);
        const struct estimate e = estimate_program(&gpu, device, &keys[i / 2], 999, 99, 9);

        assert(isfinite(e.speed) && e.speed >= 0 && e.occupancy >= 0 && e.occupancy <= 1);
    }
    return 0;
}
