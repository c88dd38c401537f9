/* Where each parameter of the level 1, level 2 and triangle families lies in a tuning. */
#ifndef DAEMON_PARAMS_VECTOR_FAMILIES_H
#define DAEMON_PARAMS_VECTOR_FAMILIES_H

#include "daemon/params/family.h"

enum { MAP_WGS, MAP_WPT, MAP_VW, MAP_GROUPS };
enum { REDUCE_WGS1, REDUCE_WGS2, REDUCE_VW, REDUCE_FILL, REDUCE_GRAIN };
enum { GEMV_WGS1, GEMV_WPT1, GEMV_COLS1, GEMV_WGS3, GEMV_ROWS3, GEMV_VW, GEMV_FILL, GEMV_GRAIN };
enum { SYMV_WGS, SYMV_TILE, SYMV_VW, SYMV_WPT };
enum { GER_WGS1, GER_WGS2, GER_WPT, GER_VW };
enum { TRIANGLE_BLOCK, TRIANGLE_ROWS, TRIANGLE_WGS1, TRIANGLE_WGS2, TRIANGLE_WPT, TRIANGLE_VW };
enum { SUBSTITUTION_WGS, SUBSTITUTION_BLOCK, SUBSTITUTION_RESIDENT };
enum { IMAGE_WGS, IMAGE_WPT };

/* The parameters of kernels/common/tile_product.cl. A family that uses it begins with them. */
#define TILE_PRODUCT_PARAMETERS                                                                    \
    [SYMV_WGS] = { "WGS", 1, 1024, true }, [SYMV_TILE] = { "TILE", 8, 1024, true },                \
    [SYMV_VW] = { "VW", 1, 16, true }, [SYMV_WPT] = { "WPT", 1, 8, true }

/* Their rules, for a kernel that needs `more_bytes` of local memory of its own. */
blasd_status check_tile_product(const struct tuning *tuning, int64_t more_bytes,
                                enum precision precision, const struct device_info *device,
                                struct error *err);

extern const struct family map_family, reduce_family, gemv_family, ger_family, triangle_family;

#endif
