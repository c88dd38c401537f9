#include "client/dropin/arguments.h"

#include <complex.h>
#include <string.h>

#include "client/dropin/passing.h"
#include "client/dropin/values.h"

static enum passing passing_of(const struct binding *binding, enum param p)
{
    const struct symbol *s = binding->symbol;

    return param_passing(&routines[s->op], s->precision, s->cblas, p);
}

static int first_word(const struct binding *binding)
{
    return binding->result == RESULT_THROUGH_POINTER;
}

/* A C caller may pass NULL for a bound that syevr's range does not use. */
static bool is_ignored(const struct call *call, enum param p)
{
    return p == P_ABSTOL || ((p == P_VL || p == P_VU) && call->range != BLASD_BY_VALUE) ||
           ((p == P_IL || p == P_IU) && call->range != BLASD_BY_INDEX);
}

void arguments_copy(struct arguments *out, const struct frame *frame, int count)
{
    *out = (struct arguments){ .count = count, .reals = { frame->reals[0], frame->reals[1] } };
    for (int i = 0; i < MAX_WORDS; i++)
        out->words[i] = i < count ? frame_word(frame, i) : (union word){ 1 };
}

void arguments_read_integers(struct arguments *out, const struct frame *frame,
                             const struct binding *binding, struct call *call)
{
    const struct symbol *s = binding->symbol;
    const struct routine *r = &routines[s->op];
    int count = first_word(binding);

    *call = (struct call){ .op = s->op, .precision = s->precision };
    for (const enum param *p = r->params; *p; p++) {
        const enum passing passing = passing_of(binding, *p);

        if (*p == P_LAYOUT && passing == NOT_PASSED)
            call->layout = BLASD_COL_MAJOR;
        else if (param_is(*p, KINDS_INTEGER) && r->flags & UNCHECKED_VECTORS && *p != P_N &&
                 call->n <= 0)
            call_set_integer(call, *p, 1); /* if n <= 0, the increment's pointer may be invalid */
        else if (*p == P_JOBZ || *p == P_JOBU || *p == P_JOBVT)
            call_set_integer(call, *p,
                             job_of(s->op, *(const char *)frame_word(frame, count).pointer));
        else if (param_is(*p, KINDS_INTEGER) && !is_ignored(call, *p))
            call_set_integer(call, *p,
                             value_of(*p, frame_word(frame, count), s->cblas, binding->wide));
        count += passing == BY_VALUE || passing == BY_ADDRESS;
    }
    arguments_copy(out, frame, count + closing_words(s->op, s->precision));
}

/*
 * NumPy divides a negative stride by the element's size as unsigned, and copies with that huge
 * increment. A host's addresses wrap round, and so step backwards from the given element.
 */
static void unwrap_increment(struct call *call, int operand, void *operands[MAX_OPERANDS])
{
    const int64_t element = precision_size(call->precision), inc = call_stride(call, operand);
    const uint64_t step = (uint64_t)inc * (uint64_t)element;

    if (inc <= MAX_EXTENT || (int64_t)step >= 0 || call->n <= 1)
        return;
    call_set_integer(call, call_operand(call, operand)->stride, (int64_t)step / element);
    operands[operand] = (char *)operands[operand] + (int64_t)(step * (uint64_t)(call->n - 1));
}

void arguments_read_rest(struct arguments *arguments, const struct binding *binding,
                         struct call *call, void *operands[MAX_OPERANDS])
{
    const union word *word = arguments->words + first_word(binding);
    const union real *real = arguments->reals;

    arguments->result_address = first_word(binding) ? arguments->words->pointer : NULL;
    for (const enum param *p = routines[call->op].params; *p; p++) {
        const enum passing passing = passing_of(binding, *p);

        if (passing == IN_REAL_REGISTER)
            call_load(call, *p, real++);
        else if (passing == BY_ADDRESS && *p == P_RESULT)
            arguments->result_address = word->pointer;
        else if (passing == BY_ADDRESS && param_is(*p, KIND_OPERAND))
            operands[routine_operand(&routines[call->op], *p)] = word->pointer;
        else if (passing == BY_ADDRESS && !param_is(*p, KINDS_INTEGER) && !is_ignored(call, *p))
            call_load(call, *p, word->pointer);
        word += passing == BY_VALUE || passing == BY_ADDRESS;
    }
    for (int i = 0; call->op == OP_COPY && i < routine_operand_count(&routines[OP_COPY]); i++)
        unwrap_increment(call, i, operands);
}

/*
 * Both x86-64 and AArch64 pass words and floating-point values in registers of their own, and a
 * function ignores those that it does not take. So one type of call fits every routine.
 */
#define FIVE(x, i) x(i), x((i) + 1), x((i) + 2), x((i) + 3), x((i) + 4)
#define ALL_WORDS(x) FIVE(x, 0), FIVE(x, 5), FIVE(x, 10), FIVE(x, 15), FIVE(x, 20), x(25)
#define WORD_TYPE(i) int64_t
#define WORD_VALUE(i) a->words[i].integer
#define CALL_RETURNING(type, function)                                                             \
    ((type(*)(double, double, ALL_WORDS(WORD_TYPE)))(function))(                                   \
        a->reals[0].wide, a->reals[1].wide, ALL_WORDS(WORD_VALUE))

int64_t arguments_call(const struct arguments *arguments, void *function)
{
    const struct arguments *a = arguments;

    return CALL_RETURNING(int64_t, function);
}

void arguments_pass_on(const struct arguments *arguments, const struct binding *binding,
                       struct frame *frame)
{
    const struct arguments *a = arguments;
    const enum op op = binding->symbol->op;

    /* LAPACK's routines return an int if they are written in C. */
    if (routine_finds_index(&routines[op]) || first_word(binding) || is_lapack(op)) {
        frame_return(frame, (union word){ arguments_call(a, binding->function) });
    } else {
        const double complex registers = CALL_RETURNING(double complex, binding->function);

        frame->reals[0].wide = creal(registers);
        frame->reals[1].wide = cimag(registers);
    }
}

void arguments_give_result(const struct arguments *arguments, const struct binding *binding,
                           const struct call *call, struct frame *frame)
{
    const struct routine *r = &routines[call->op];
    const struct operand_spec *result = routine_result(r);

    if (!result)
        return;

    const enum precision type = element_precision(result->element, call->precision);
    const struct scalar value = scalar_load(type, arguments->result, 0);
    int64_t index;

    if (routine_finds_index(r)) {
        /* Fortran counts from 1 and CBLAS from 0, but both give 0 for an empty vector. */
        memcpy(&index, arguments->result, sizeof index);
        frame_return(frame, (union word){ binding->symbol->cblas ? max64(index, 0) : index + 1 });
    } else if (arguments->result_address) {
        memcpy(arguments->result_address, arguments->result, (size_t)precision_size(type));
        frame_return(frame, (union word){ .pointer = arguments->result_address });
    } else if (precision_is_double(type) || binding->result == RESULT_AS_DOUBLE) {
        frame->reals[0].wide = value.re;
        frame->reals[1].wide = value.im;
    } else {
        /* x86-64 returns both parts of a float complex in one register, and Arm in two. */
        frame->reals[0].narrow[0] = (float)value.re;
        frame->reals[0].narrow[1] = frame->reals[1].narrow[0] = (float)value.im;
    }
}
