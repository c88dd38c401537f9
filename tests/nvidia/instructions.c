/* The instructions of kernels/gemm/ptx.cl, as NVIDIA's "Parallel Thread Execution ISA" has them. */
#include <string.h>

#include "protocol/routines/half.h"
#include "tests/nvidia/emulation.h"

enum { MAX_PENDING = 256 };

struct copy {
    char *to;
    const char *from;
    size_t size, read;
    unsigned group;
};

static struct item {
    unsigned started, delivered, groups;
    struct copy copies[MAX_PENDING];

    /* What it has given to the warp's instruction that is under way. */
    const uint16_t *line;
    const double *a, *b;
} items[MAX_ITEMS];

/* NOLINTBEGIN(performance-no-int-to-ptr): the instructions take addresses as integers */

/* The target holds NaNs from now until the copy is waited for. */
void emulated_copy(size_t to, size_t from, int size, int read)
{
    struct item *own = &items[emulated_item()];

    require(to % size == 0 && (read == 0 || from % size == 0), "a copy is aligned");
    require(read >= 0 && read <= size, "a copy reads no more than it writes");
    require(own->started - own->delivered < MAX_PENDING, "copies are waited for");
    own->copies[own->started++ % MAX_PENDING] =
        (struct copy){ memset((char *)to, 0xff, size), (char *)from, size, read, own->groups };
}

void emulated_store(size_t to, const void *from, int size)
{
    require(to % size == 0, "a store is aligned");
    memcpy((char *)to, from, size);
}

void emulated_commit(void)
{
    items[emulated_item()].groups++;
}

void emulated_wait(unsigned pending)
{
    for (struct item *own = &items[emulated_item()]; own->delivered != own->started;
         own->delivered++) {
        const struct copy *copy = &own->copies[own->delivered % MAX_PENDING];

        if (own->groups - copy->group <= pending)
            break;
        memset(copy->to, 0, copy->size);
        memcpy(copy->to, copy->from, copy->read);
    }
}

void emulated_exit(void)
{
    const struct item *own = &items[emulated_item()];

    require(own->delivered == own->started, "no copy outlasts its work-item");
}

void emulated_ldmatrix(size_t line, bool transposed, unsigned words[4])
{
    const int lane = emulated_item() % WARP_SIZE;
    struct item *warp = &items[emulated_item() - lane];

    require(line % 16 == 0, "the lines of ldmatrix are aligned");
    warp[lane].line = (const uint16_t *)line;
    warp_barrier();
    for (int matrix = 0; matrix < 4; matrix++) {
        const struct item *lines = warp + 8 * matrix;

        words[matrix] = 0;
        for (int i = 0; i < 2; i++) {
            const int row = lane / 4, col = lane % 4 * 2 + i;

            words[matrix] |= (unsigned)(transposed ? lines[col].line[row] : lines[row].line[col])
                             << 16 * i;
        }
    }
    warp_barrier();
}

/* NOLINTEND(performance-no-int-to-ptr) */

/*
 * Four lanes in a row share a row of A, or a column of B, and take its depths in turn. With 16
 * rows, A's registers alternate between the upper eight and the lower.
 */
void emulated_mma(int rows, int depth, int packed, const double a[], const double b[],
                  double sums[])
{
    const int lane = emulated_item() % WARP_SIZE;
    struct item *warp = &items[emulated_item() - lane];

    warp[lane].a = a;
    warp[lane].b = b;
    warp_barrier();
    for (int n = 0; n < rows / 4; n++) {
        const int row = lane / 4, col = lane % 4 * 2 + n % 2;

        for (int k = 0; k < depth; k++) {
            const int holder = k / packed % 4, turn = k / packed / 4, part = k % packed;

            sums[n] += warp[4 * row + holder].a[(turn * rows / 8 + n / 2) * packed + part] *
                       warp[4 * col + holder].b[turn * packed + part];
        }
    }
    warp_barrier();
}

float emulated_from_half(unsigned short bits)
{
    return blasd_half_to_float(bits);
}

unsigned short emulated_to_half(float number)
{
    return blasd_half_from_float(number);
}
