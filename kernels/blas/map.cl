/* The level 1 routines that work element by element. */
#include "kernels/blas/operations.h"
#include "kernels/common/batch.cl"
#include "kernels/common/strip.cl"

#define TILE ((long)WGS * WPT * VW)

struct mapping {
    int operation;
    scalar alpha, beta, gamma, delta;
    bool weighted; /* x[i] stands for x[i] w[i] */
};

/* All strips are read before any is written, and y is written last: the vectors may be one. */
INLINE void map_strip(struct mapping m, struct run x, struct run y, struct run w, long i)
{
    const strip plain_x = m.operation == MAP_ZERO ? (strip)0 : read_strip(x, i);
    const strip old_x = m.weighted ? strip_times(plain_x, read_strip(w, i)) : plain_x;
    const strip old_y = MAP_READS_Y(m.operation) ? read_strip(y, i) : (strip)0;
    strip new_x = old_y, new_y = old_x;

    switch (m.operation) {
    case MAP_SCALE:
        new_y = strip_scale(m.alpha, old_x);
        break;
    case MAP_SCALE_PARTS:
        new_y = real_part(m.alpha) * old_x;
        break;
    case MAP_AXPBY:
        new_y = equals_real(m.beta, 1) ? old_y : strip_scale(m.beta, old_y);
        new_y += strip_scale(m.alpha, old_x);
        break;
    case MAP_ROTATE:
        new_x = strip_scale(m.gamma, old_x) + strip_scale(m.delta, old_y);
        new_y = strip_scale(m.alpha, old_x) + strip_scale(m.beta, old_y);
        break;
    }
    if (MAP_WRITES_X(m.operation))
        write_strip(x, i, new_x);
    write_strip(y, i, new_y);
}

/*
 * Each item of a batch has `groups` groups, which take its tiles in turn. With `in_order`, for an
 * output whose elements all share one address, one work-item does everything an element at a time.
 */
kernel GROUP_SIZE(WGS, 1) void map(int operation, int in_order, scalar alpha, scalar beta,
                                   scalar gamma, scalar delta, global datum *x_data,
                                   struct shape x_batch, global datum *y_data, struct shape y_batch,
                                   global datum *w_data, struct shape w_shape, TABLE, uint groups)
{
    const uint item = (uint)GROUP_ID(0) / groups, group = (uint)GROUP_ID(0) % groups;
    struct shape x_shape = x_batch, y_shape = y_batch;
    struct mapping m = { operation, alpha, beta, gamma, delta, w_shape.rows > 0 };
    const long n = y_shape.rows;

    if (item_skips_inputs(&y_shape, table, item))
        return;
    select_item(&x_shape, table, item);
    select_item(&y_shape, table, item);
    select_scalars(&y_shape, table, item, &m.alpha, &m.beta);

    struct run x = vector_run(x_data, &x_shape), y = vector_run(y_data, &y_shape);
    const struct run w = vector_run(w_data, &w_shape);

    if (in_order) {
        for (long i = 0; i < n && get_local_id(0) == 0; i++) {
            x.end = y.end = i + 1;
            map_strip(m, x, y, w, i);
        }
        return;
    }
    for (long tile = group * TILE; tile < n; tile += groups * TILE) {
        const long end = min(tile + TILE, n);
        long i = tile + LOCAL_ID(0, WGS) * VW;

#if IS_CPU
        if (operation == MAP_AXPBY && !m.weighted && x.step == 1 && y.step == 1) {
            for (; i + VW <= end; i += WGS * VW)
                map_strip(m, unchecked(x), unchecked(y), w, i);
        }
#endif
        for (; i < end; i += WGS * VW)
            map_strip(m, x, y, w, i);
    }
}
