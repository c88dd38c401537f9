/* Where each parameter of the level 1, level 2 and triangle families lies in a tuning. */
#ifndef DAEMON_PARAMS_VECTOR_FAMILIES_H
#define DAEMON_PARAMS_VECTOR_FAMILIES_H

#include "daemon/params/family.h"

enum { MAP_WGS, MAP_WPT, MAP_VW, MAP_GROUPS };
enum { REDUCE_WGS1, REDUCE_WGS2, REDUCE_VW, REDUCE_FILL, REDUCE_GRAIN };
enum { GEMV_WGS1, GEMV_WPT1, GEMV_COLS1, GEMV_WGS3, GEMV_ROWS3, GEMV_VW, GEMV_FILL, GEMV_GRAIN };
enum { GER_WGS1, GER_WGS2, GER_WPT, GER_VW };
enum { TRIANGLE_BLOCK, TRIANGLE_ROWS, TRIANGLE_WGS1, TRIANGLE_WGS2, TRIANGLE_WPT, TRIANGLE_VW };
enum { SUBSTITUTION_WGS, SUBSTITUTION_BLOCK, SUBSTITUTION_RESIDENT };
enum { IMAGE_WGS, IMAGE_WPT };

extern const struct family map_family, reduce_family, gemv_family, ger_family, triangle_family;

#endif
