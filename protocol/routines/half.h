#ifndef BLASD_HALF_H
#define BLASD_HALF_H

#include <stdint.h>
#include <string.h>

/* A half is an IEEE 754 binary16 number, held in a uint16_t. This conversion is exact. */
static inline float blasd_half_to_float(uint16_t number)
{
    const uint32_t magnitude = number & 0x7fffU;
    uint32_t bits = (magnitude << 13) + (magnitude >= 0x7c00 ? 0x70000000 : 0x38000000);
    float value;

    memcpy(&value, &bits, sizeof value);
    if (magnitude < 0x400) /* subnormal, in units of 2^-24 */
        value = (float)magnitude / 16777216;
    return number & 0x8000 ? -value : value;
}

/* Rounds to the nearest half, and ties to the even one. From 65520 on that is infinity. */
static inline uint16_t blasd_half_from_float(float value)
{
    uint32_t bits, sign, dropped = 13;

    memcpy(&bits, &value, sizeof bits);
    sign = bits >> 16 & 0x8000;
    bits &= 0x7fffffff;
    if (bits >= 0x47800000) /* 2^16 or more, or NaN */
        return (uint16_t)(sign | (bits > 0x7f800000 ? 0x7e00 : 0x7c00));
    if (bits < 0x33000000) /* below 2^-25 */
        return (uint16_t)sign;
    if (bits < 0x38800000) { /* below 2^-14, so subnormal */
        dropped = 126 - (bits >> 23);
        bits = (bits & 0x7fffff) | 0x800000;
    } else {
        bits -= 0x38000000;
    }
    return (uint16_t)(sign | (bits + (1U << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped);
}

#endif
