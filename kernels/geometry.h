/* How a convolution's kernel moves over an image. C and OpenCL C both compile this file. */
#ifndef KERNELS_GEOMETRY_H
#define KERNELS_GEOMETRY_H

/* At position p, tap t lies on pixel p * stride + t * dilation - pad. */
struct axis {
    int pixels, taps, pad, stride, dilation, positions;
};

struct geometry {
    struct axis y, x;
    int channels;
    int flipped; /* the taps are numbered from the far corner */
};

#endif
