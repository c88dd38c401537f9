/* gemm_hmma or gemm_mma for the host, with the emulation in place of kernels/gemm/ptx.cl. */
#define KERNELS_GEMM_PTX_CL

#include "tests/nvidia/builtins.cl"

typedef size_t local_address;

#define LOCAL_ADDRESS(pointer) ((local_address)(pointer))
#define copy_part_async(to, from, bytes) emulated_copy(to, (size_t)(from), 16, bytes)
#define copy_16_async(to, from) copy_part_async(to, from, 16)
#define COPY_ASYNC(cache, to, from, bytes, inside)                                                 \
    emulated_copy(to, (size_t)(from), bytes, (inside) ? (bytes) : 0)
#define commit_copies emulated_commit
#define AWAIT_COPIES emulated_wait
#define await_all_copies() (emulated_commit(), emulated_wait(0))

static void store_streaming(global void *to, ulong2 bits, int bytes)
{
    emulated_store((size_t)to, &bits, bytes);
}

static uint to_halves(float2 x)
{
    return emulated_to_half(x.x) | (uint)emulated_to_half(x.y) << 16;
}

static float2 from_halves(uint word)
{
    return (float2)(emulated_from_half(word), emulated_from_half(word >> 16));
}

static uint4 load_matrices(local_address line, bool transposed)
{
    uint words[4];

    emulated_ldmatrix(line, transposed, words);
    return (uint4)(words[0], words[1], words[2], words[3]);
}

static void mma_m8n8k4(double sums[2], double a, double b)
{
    emulated_mma(8, 4, 1, &a, &b, sums);
}

#if NVIDIA_SM >= 90
static void mma_m16n8k8(double sums[4], double4 a, double2 b)
{
    emulated_mma(16, 8, 1, (double *)&a, (double *)&b, sums);
}
#endif

static void mma_m16n8k16(float sums[4], uint4 a, uint2 b)
{
    double wide_a[8], wide_b[4], wide_sums[4];

    for (int i = 0; i < 8; i++)
        wide_a[i] = emulated_from_half(a[i / 2] >> i % 2 * 16);
    for (int i = 0; i < 4; i++) {
        wide_b[i] = emulated_from_half(b[i / 2] >> i % 2 * 16);
        wide_sums[i] = sums[i];
    }
    emulated_mma(16, 16, 2, wide_a, wide_b, wide_sums);
    for (int i = 0; i < 4; i++)
        sums[i] = wide_sums[i];
}

#if IS_HALF
#include "kernels/gemm/gemm_hmma.cl"
#define LAST_ARGUMENTS ARGUMENT(10, uint), ARGUMENT(11, int)
#else
#include "kernels/gemm/gemm_mma.cl"
#define LAST_ARGUMENTS ARGUMENT(10, uint)
#endif

#define ARGUMENT(index, type) (*(type *)arguments->at[index])

void run_item(const struct arguments *arguments)
{
    gemm(ARGUMENT(0, scalar), ARGUMENT(1, global datum *), ARGUMENT(2, struct shape),
         ARGUMENT(3, global datum *), ARGUMENT(4, struct shape), ARGUMENT(5, scalar),
         ARGUMENT(6, global datum *), ARGUMENT(7, struct shape), ARGUMENT(8, int),
         ARGUMENT(9, global struct listing *), LAST_ARGUMENTS);
    emulated_exit();
}
