/* Solves two small systems through LAPACKE, in each layout. */
#include <lapacke.h>
#include <stdio.h>

int main(void)
{
    for (int layout = LAPACK_ROW_MAJOR; layout <= LAPACK_COL_MAJOR; layout++) {
        const int by_rows = layout == LAPACK_ROW_MAJOR;
        double square[] = { 1, 2, 4, 3 }, b[] = { 9, 11 };
        double tall[] = { 1, 2, 4, 3, 0, 5 }, c[] = { 9, 11, 7 };
        lapack_int pivots[2], info;

        info = LAPACKE_dgesv(layout, 2, 1, square, 2, pivots, b, by_rows ? 1 : 2);
        printf("%d %d %.9g %.9g\n", (int)info, (int)pivots[0], b[0], b[1]);
        info = LAPACKE_dgels(layout, 'N', 3, 2, 1, tall, by_rows ? 2 : 3, c, by_rows ? 1 : 3);
        printf("%d %.9g %.9g\n", (int)info, c[0], c[1]);
    }
    return 0;
}
