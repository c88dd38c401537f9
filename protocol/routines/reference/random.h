/* A fixed sequence of pseudo-random numbers, the same on every machine. */
#ifndef PROTOCOL_ROUTINES_REFERENCE_RANDOM_H
#define PROTOCOL_ROUTINES_REFERENCE_RANDOM_H

#include <stdint.h>

/* SplitMix64. The state may start as anything. */
static inline uint64_t next_random(uint64_t *state)
{
    uint64_t z = *state += 0x9e3779b97f4a7c15;

    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

/* From -1 to 1. */
static inline double next_uniform(uint64_t *state)
{
    return (double)(int64_t)next_random(state) * 0x1p-63;
}

#endif
