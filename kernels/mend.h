/* The fixed layout of mend.cl's kernels. C and OpenCL C both compile this file. */
#ifndef KERNELS_MEND_H
#define KERNELS_MEND_H

/* No parameter can shrink a group, so an unknown GPU gets a small one. */
#define MEND_ITEMS(is_cpu, nvidia_sm) ((is_cpu) ? 1 : (nvidia_sm) ? 128 : 64)
#define MEND_ROWS(items) ((items) == 1 ? 512 : (items)) /* of a tile */
#define MEND_COLS(is_complex) ((is_complex) ? 4 : 8)    /* of a strip */

/* Whose zeros the reference passes over in a triangular routine, with A on the left. */
enum zeros { ZEROS_OF_NEITHER, ZEROS_OF_A, ZEROS_OF_B };

#endif
