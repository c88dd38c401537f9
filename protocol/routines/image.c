#include "protocol/routines/image.h"

#include "protocol/util/util.h"

/* The parameters that describe one direction of an image. */
struct axis {
    enum param size, kernel, pad, stride, dilation;
};

static const struct axis down = { P_HEIGHT, P_KERNEL_H, P_PAD_H, P_STRIDE_H, P_DILATION_H };
static const struct axis across = { P_WIDTH, P_KERNEL_W, P_PAD_W, P_STRIDE_W, P_DILATION_W };

static int64_t kernel_span(const struct call *call, const struct axis *axis)
{
    return call_integer(call, axis->dilation) * (call_integer(call, axis->kernel) - 1) + 1;
}

static int64_t padded_size(const struct call *call, const struct axis *axis)
{
    return call_integer(call, axis->size) + 2 * call_integer(call, axis->pad);
}

int64_t call_positions(const struct call *call, enum param size)
{
    const struct axis *axis = size == P_HEIGHT ? &down : &across;
    const int64_t room = padded_size(call, axis) - kernel_span(call, axis);

    return room < 0 ? 0 : room / call_integer(call, axis->stride) + 1;
}

int64_t image_pixels(const struct call *call)
{
    return call->height * call->width;
}

int64_t image_patches(const struct call *call)
{
    return call_positions(call, P_HEIGHT) * call_positions(call, P_WIDTH);
}

int64_t image_taps(const struct call *call)
{
    return saturated_product(call->kernel_h * call->kernel_w, call->channels);
}

static blasd_status check_axis(const struct call *call, const struct axis *axis, struct error *err)
{
    const long long span = kernel_span(call, axis), room = padded_size(call, axis);

    if (span <= room)
        return BLASD_OK;
    error_set(err, BLASD_INVALID_ARGUMENT,
              "is %lld, which with %s %lld spans %lld pixels, but %s + 2 %s is only %lld",
              (long long)call_integer(call, axis->kernel), param_name(axis->dilation),
              (long long)call_integer(call, axis->dilation), span, param_name(axis->size),
              param_name(axis->pad), room);
    return call_blame(call, axis->kernel, err);
}

blasd_status image_check_kernel_fits(const struct call *call, struct error *err)
{
    return check_axis(call, &down, err) ? err->status : check_axis(call, &across, err);
}
