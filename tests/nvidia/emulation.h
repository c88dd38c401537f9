/*
 * An emulation of one compute unit of an NVIDIA GPU, for kernels that clang has compiled for the
 * host. C and OpenCL C both compile this file.
 */
#ifndef TESTS_NVIDIA_EMULATION_H
#define TESTS_NVIDIA_EMULATION_H

#ifndef __OPENCL_VERSION__
#include <stdbool.h>
#include <stddef.h>
#endif

enum { WARP_SIZE = 32, MAX_ITEMS = 1024 };

/* A kernel's arguments, as clSetKernelArg got them, but with addresses in place of buffers. */
struct arguments {
    long at[12][16] __attribute__((aligned(16)));
};

/* work_group.c */

#ifndef __OPENCL_VERSION__
/* Each item is a coroutine. A warp runs on until its next barrier, before another warp starts. */
void run_group(void (*item)(const struct arguments *), const struct arguments *arguments, int count,
               const size_t group[2]);

/* Waits for the other items of the warp. */
void warp_barrier(void);

/* Ends the process unless the kernel has kept to the rule. */
void require(bool condition, const char *rule);
#endif

int emulated_item(void);
size_t emulated_group(int dimension);
void emulated_barrier(void);

/* instructions.c */

void emulated_copy(size_t to, size_t from, int size, int read);
void emulated_store(size_t to, const void *from, int size);
void emulated_commit(void);
void emulated_wait(unsigned pending);
void emulated_exit(void);
void emulated_ldmatrix(size_t line, bool transposed, unsigned words[4]);

/* Each of the registers `a` and `b` holds `packed` adjacent depths, as so many doubles. */
void emulated_mma(int rows, int depth, int packed, const double a[], const double b[],
                  double sums[]);

float emulated_from_half(unsigned short bits);
unsigned short emulated_to_half(float number);

#endif
