/* The geometry of convolutions. */
#ifndef PROTOCOL_ROUTINES_IMAGE_H
#define PROTOCOL_ROUTINES_IMAGE_H

#include "protocol/routines/call.h"

/* The values of DIM_PIXELS, DIM_PATCHES and DIM_TAPS. */
int64_t image_pixels(const struct call *call);
int64_t image_patches(const struct call *call);
int64_t image_taps(const struct call *call);

/* Fails if the dilated kernel is higher or wider than the padded image. */
blasd_status image_check_kernel_fits(const struct call *call, struct error *err);

#endif
