/* A call as a stub caught it: the registers that trampoline.S saved, then the caller's stack. */
#ifndef CLIENT_DROPIN_FRAME_H
#define CLIENT_DROPIN_FRAME_H

#include <stdint.h>

#ifdef __x86_64__
enum { ARGUMENT_REGISTERS = 6, RESULT_REGISTER = 6, SAVED_REGISTERS = 8 };
#else
enum { ARGUMENT_REGISTERS = 8, RESULT_REGISTER = 0, SAVED_REGISTERS = 10 };
#endif

/* An integer or a pointer, as a register or a place on the stack holds it. */
union word {
    int64_t integer;
    void *pointer;
};

/* A floating-point register. */
union real {
    double wide;
    float narrow[2];
    void *pointer;
    char bytes[16];
};

struct frame {
    union word integers[SAVED_REGISTERS];
    union real reals[8];
    const void *frame_pointer, *return_address;
    union word stack[];
};

/* Floating-point arguments that are passed by value do not count. */
static inline union word frame_word(const struct frame *frame, int index)
{
    return index < ARGUMENT_REGISTERS ? frame->integers[index]
                                      : frame->stack[index - ARGUMENT_REGISTERS];
}

static inline void frame_return(struct frame *frame, union word result)
{
    frame->integers[RESULT_REGISTER] = result;
}

#endif
