#include "daemon/requests/placement.h"

#include <math.h>

#include "daemon/tune/model/gpu.h"

/* Backlogs closer than this count as equal. */
static const double SAME_BACKLOG_SECONDS = 0.01;

/* Without double precision calls fail, which is worse than losing denormals. */
static int precision_penalty(const struct device_info *device, unsigned precisions)
{
    return 2 * (precisions & PRECS_DOUBLE && !device->has_double) +
           (precisions & ~PRECS_DOUBLE && device->flushes_denormals);
}

/* The part of the device's peak that another client would have, in multiply-adds a microsecond. */
static double share_of_peak(const struct device_service *service, unsigned precisions)
{
    const struct device_info *device = &service->device.info;
    const struct gpu gpu = gpu_of_device(device, &(struct gpu){ 0 });
    const bool doubles = precisions & PRECS_DOUBLE && device->has_double;

    return gpu_products(&gpu, doubles, false) * (double)gpu.figure[GPU_SMS] *
           (double)max64(device->megahertz, 1) / (service->clients + 1);
}

static bool is_better(const struct device_service *a, const struct device_service *b,
                      unsigned precisions)
{
    const struct device_info *x = &a->device.info, *y = &b->device.info;
    const double lead = service_backlog(b) - service_backlog(a);

    if (precision_penalty(x, precisions) != precision_penalty(y, precisions))
        return precision_penalty(x, precisions) < precision_penalty(y, precisions);
    if (x->rank != y->rank)
        return x->rank < y->rank;
    if (fabs(lead) > SAME_BACKLOG_SECONDS)
        return lead > 0;
    return share_of_peak(a, precisions) > share_of_peak(b, precisions);
}

struct device_service *place_client(struct server *server, const msgpack_object *precision)
{
    struct device_service *best = server->services;
    unsigned precisions = PRECS_ALL;

    for (enum precision p = 0; p < PREC_COUNT; p++)
        if (text_equals(precision, precision_name(p)))
            precisions = 1 << p;
    for (struct device_service *s = best + 1; s < server->services + server->service_count; s++)
        if (is_better(s, best, precisions))
            best = s;
    return best;
}
