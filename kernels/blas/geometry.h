/* How a convolution's kernel moves over an image. C and OpenCL C both compile this file. */
#ifndef KERNELS_BLAS_GEOMETRY_H
#define KERNELS_BLAS_GEOMETRY_H

/*
 * A tap is one element of the convolution's kernel. At position p, tap t lies on the pixel
 * p * stride + t * dilation - pad.
 */
struct axis {
    int pixels, taps, pad, stride, dilation, positions;

    /* For im2col: how many taps one work-group takes. */
    int group_taps;

    /*
     * For col2im. With g the greatest common divisor of stride and dilation, these are g,
     * stride / g, dilation / g, and the inverse of the last modulo the one before it.
     */
    int divisor, tap_period, position_period, inverse;
};

struct geometry {
    struct axis y, x;
    int channels;
    int flipped; /* the taps are numbered from the far corner */
};

#endif
