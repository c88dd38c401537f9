/*
 * Scales a dense row-major matrix into a column-major one. A group of TILE x TILE items passes a
 * square of TILE * WPT through local memory, so that it both reads and writes adjacent elements.
 * PAD lengthens the square's lines, which avoids bank conflicts.
 */
#include "kernels/common/prelude.cl"

#define SIDE (TILE * WPT)

kernel GROUP_SIZE(TILE, TILE) void transpose(scalar alpha, global const datum *from,
                                             struct shape from_shape, global datum *to,
                                             struct shape to_shape)
{
    local scalar square[SIDE][SIDE + PAD];
    const long down = (to_shape.rows + SIDE - 1) / SIDE, group = GROUP_ID(0);
    const long top = group % down * SIDE, left = group / down * SIDE;
    const int rows = (int)min(to_shape.rows - top, (long)SIDE);
    const int cols = (int)min(to_shape.cols - left, (long)SIDE);
    const int x = get_local_id(0), y = get_local_id(1);

    from += from_shape.offset + top * from_shape.row_step + left;
    for (int i = y; i < rows; i += TILE)
        for (int j = x; j < cols; j += TILE)
            square[i][j] = FETCH(from + i * from_shape.row_step + j);
    barrier(CLK_LOCAL_MEM_FENCE);

    to += to_shape.offset + top + left * to_shape.col_step;
    for (int j = y; j < cols; j += TILE)
        for (int i = x; i < rows; i += TILE)
            STORE(to + i + j * to_shape.col_step,
                  scaled(alpha, from_shape.conj ? conjugate(square[i][j]) : square[i][j]));
}
