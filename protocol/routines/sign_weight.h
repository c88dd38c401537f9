/*
 * The weights of the sign rule for eigenvectors and singular vectors, which docs/numerics.md
 * states. C and OpenCL C both compile this file.
 */
#ifndef PROTOCOL_ROUTINES_SIGN_WEIGHT_H
#define PROTOCOL_ROUTINES_SIGN_WEIGHT_H

/* For element i, from 0: a number in (0, 1] that follows no pattern a vector could share. */
static inline float sign_weight(unsigned i)
{
    unsigned bits = (i + 1) * 0x9e3779b1U;

    bits = (bits ^ bits >> 15) * 0x9e3779b1U;
    bits = (bits ^ bits >> 13) * 0x9e3779b1U;
    return (float)((bits >> 8) + 1) * 0x1p-24F;
}

#endif
