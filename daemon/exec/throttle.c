#include "daemon/exec/throttle.h"

#include <string.h>

void throttle_add(struct throttle *throttle, const struct device_info *device,
                  const struct slice *slice, const struct stats *stats)
{
    cl_event event;

    /* Small calls share a checkpoint, as an event costs about as much as one of them. */
    throttle->later_seconds += slice->seconds;
    if (throttle->later_seconds < slice_seconds(device) / 2 ||
        clEnqueueMarkerWithWaitList(slice->queue, 0, NULL, &event) != CL_SUCCESS)
        return;
    clFlush(slice->queue);
    throttle->pending[throttle->count++] =
        (struct checkpoint){ event, throttle->later_seconds, stats->end };
    throttle->later_seconds = 0;
}

void throttle_update(struct throttle *throttle, struct stats *stats)
{
    struct checkpoint *oldest = throttle->pending;

    while (throttle->count > 0 && event_has_ended(oldest->event)) {
        stats_record_ended(stats, oldest->stats_end);
        clReleaseEvent(oldest->event);
        memmove(oldest, oldest + 1, (size_t)--throttle->count * sizeof *oldest);
    }
}

double throttle_seconds(const struct throttle *throttle)
{
    double seconds = throttle->later_seconds;

    for (int i = 0; i < throttle->count; i++)
        seconds += throttle->pending[i].seconds;
    return seconds;
}
