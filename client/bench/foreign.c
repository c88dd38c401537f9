#include "client/bench/foreign.h"

#include <ctype.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "protocol/util/util.h"

blasd_status foreign_load(const char *const files[], void **handle, struct error *err)
{
    for (int i = 0; files[i]; i++) {
        *handle = dlopen(files[i], RTLD_LAZY | RTLD_LOCAL);
        if (*handle)
            return BLASD_OK;
        if (i == 0)
            error_set(err, BLASD_UNSUPPORTED, "%s", dlerror());
    }
    return BLASD_UNSUPPORTED;
}

blasd_status foreign_find(void *handle, const struct symbol symbols[], struct error *err)
{
    for (const struct symbol *s = symbols; s->name; s++) {
        const void *address = dlsym(handle, s->name);

        if (!address)
            return FAIL(err, BLASD_UNSUPPORTED, "it has no %s", s->name);
        memcpy(s->pointer, &address, sizeof address);
    }
    return BLASD_OK;
}

blasd_status foreign_begin(struct foreign_call *f, void *handle, struct error *err,
                           const char *format, ...)
{
    char name[64];
    va_list args;

    va_start(args, format);
    vsnprintf(name, sizeof name, format, args);
    va_end(args);
    *f = (struct foreign_call){ 0 };
    return foreign_find(handle, (struct symbol[]){ { name, &f->function }, { 0 } }, err);
}

/* Returns where the caller puts the argument's value. */
static union foreign_value *add(struct foreign_call *f, ffi_type *type, enum passing passing)
{
    const unsigned i = f->count++;

    f->references[i] = &f->values[i];
    f->types[i] = passing == BY_VALUE ? type : &ffi_type_pointer;
    f->addresses[i] = passing == BY_VALUE ? f->references[i] : &f->references[i];
    return &f->values[i];
}

void foreign_add_int(struct foreign_call *f, int64_t value, enum passing passing)
{
    f->overflowed |= value < INT_MIN || value > INT_MAX;
    add(f, &ffi_type_sint, passing)->integer = (int)value;
}

void foreign_add_size(struct foreign_call *f, int64_t value)
{
    f->overflowed |= value < 0;
    add(f, &ffi_type_ulong, BY_VALUE)->size = (size_t)value;
}

void foreign_add_pointer(struct foreign_call *f, void *pointer)
{
    add(f, &ffi_type_pointer, BY_VALUE)->pointer = pointer;
}

void foreign_add_scalar(struct foreign_call *f, const struct call *call, enum param param,
                        enum passing passing)
{
    static ffi_type *const types[PREC_COUNT] = {
        [PREC_S] = &ffi_type_float,
        [PREC_D] = &ffi_type_double,
        [PREC_C] = &ffi_type_complex_float,
        [PREC_Z] = &ffi_type_complex_double,
    };
    const enum precision type =
        routine_scalar_is_complex(&routines[call->op], call->precision, param)
            ? call->precision
            : precision_real(call->precision);
    union foreign_value *value = add(f, types[type], passing);

    if (param != P_ROTATION)
        scalar_store(type, value, 0, call_scalar(call, param));
    else
        for (int i = 0; i < (int)COUNT(call->rotation); i++)
            scalar_store(type, value, i, (struct scalar){ call->rotation[i], 0 });
}

void foreign_add_argument(struct foreign_call *f, const struct problem *problem,
                          void *const arrays[MAX_OPERANDS], enum param param, enum passing integers)
{
    const int operand = problem_operand(problem, param);

    if (param_is(param, KIND_OPERAND))
        foreign_add_pointer(
            f, arrays[operand] ? (char *)arrays[operand] + problem->arrays[operand].offset : NULL);
    else if (param_is(param, KINDS_INTEGER))
        foreign_add_int(f, call_integer(&problem->call, param), integers);
    else
        foreign_add_scalar(f, &problem->call, param, BY_REFERENCE);
}

int64_t foreign_choice(const struct call *call, enum param choice)
{
    const int64_t value = call_integer(call, choice);

    if (value == BLASD_CONJ_TRANS && !precision_is_complex(call->precision))
        return BLASD_TRANS;
    return value ? value : BLASD_NO_TRANS;
}

static char fortran_letter(const struct call *call, enum param choice)
{
    const struct param_spec *spec = &param_specs[choice];
    const int64_t value = foreign_choice(call, choice);

    if (value == BLASD_VECTORS && is_svd(call->op))
        return 'A';
    return (char)toupper(*spec->words[value - spec->rule.min]);
}

void foreign_add_fortran_argument(struct foreign_call *f, const struct problem *problem,
                                  void *const arrays[MAX_OPERANDS], enum param param)
{
    if (param_is(param, KIND_CHOICE))
        add(f, &ffi_type_schar, BY_REFERENCE)->letter = fortran_letter(&problem->call, param);
    else
        foreign_add_argument(f, problem, arrays, param, BY_REFERENCE);
}

blasd_status foreign_end(struct foreign_call *f, ffi_type *returns, struct error *err)
{
    if (f->overflowed)
        return FAIL(err, BLASD_UNSUPPORTED, "an argument is outside the range of its integers");
    if (ffi_prep_cif(&f->interface, FFI_DEFAULT_ABI, f->count, returns, f->types) != FFI_OK)
        return FAIL(err, BLASD_UNSUPPORTED, "libffi cannot make this call");
    return BLASD_OK;
}

union foreign_value foreign_invoke(struct foreign_call *f)
{
    union foreign_value result = { .returned = 0 };

    ffi_call(&f->interface, FFI_FN(f->function), &result, f->addresses);
    return result;
}
