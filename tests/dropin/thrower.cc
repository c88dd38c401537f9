/* Leaves a long product by an exception from a signal handler, jumps, and multiplies again. */
#include <csetjmp>
#include <csignal>
#include <sys/time.h>

extern "C" {
#include "tests/dropin/binding/tiny.h"
}

enum { N = 1000 };

static double a[N * N], c[N * N];
static std::jmp_buf back;

static void multiply(int n)
{
    const double one = 1;

    dgemm_("N", "N", &n, &n, &n, &one, a, &n, a, &n, &one, c, &n);
}

/* Its frame overwrites what the interrupted call left on the stack. */
static void jump_from_below()
{
    volatile char junk[1 << 14];

    for (volatile char &byte : junk)
        byte = 1;
    [] {
        volatile char more[1 << 14] = { 0 };

        std::longjmp(back, 1 + more[0]);
    }();
}

int main()
{
    const itimerval soon = { { 0, 0 }, { 0, 20000 } };

    std::signal(SIGVTALRM, [](int) { throw 0; });
    setitimer(ITIMER_VIRTUAL, &soon, nullptr);
    try {
        multiply(N);
        return 1;
    } catch (int) {
        if (!setjmp(back))
            jump_from_below();
    }
    multiply(2);
}
