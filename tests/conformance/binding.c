#include "tests/conformance/binding.h"

#include <dlfcn.h>
#include <ffi.h>
#include <stdio.h>

#include "tests/conformance/testing.h"

enum { MAX_PASSED = 2 * MAX_ARGUMENTS };

union value {
    char letter;
    int32_t narrow;
    int64_t wide;
    float floats[5];
    double doubles[5];
    ffi_sarg returned; /* libffi widens a returned integer to this */
};

/* The arguments collected so far. */
struct frame {
    const struct binding *binding;
    unsigned count;
    ffi_type *types[MAX_PASSED];
    void *arguments[MAX_PASSED];
    union value values[MAX_PASSED];
    void *pointers[MAX_PASSED];
};

void (*binding_find(const struct binding *binding, const char *name))(void)
{
    char symbol[64];
    void (*function)(void);

    snprintf(symbol, sizeof symbol, "%s%s%s", binding->prefix, name, binding->suffix);
    *(void **)&function = dlsym(binding->library, symbol);
    if (!function)
        errx(EXIT_FAILURE, "%s", dlerror());
    return function;
}

static ffi_type *number_type(enum precision type)
{
    if (precision_is_complex(type))
        return precision_is_double(type) ? &ffi_type_complex_double : &ffi_type_complex_float;
    return precision_is_double(type) ? &ffi_type_double : &ffi_type_float;
}

static ffi_type *integer_type(int bits)
{
    return bits == 64 ? &ffi_type_sint64 : &ffi_type_sint32;
}

static void pass_pointer(struct frame *f, void *pointer)
{
    f->pointers[f->count] = pointer;
    f->types[f->count] = &ffi_type_pointer;
    f->arguments[f->count] = &f->pointers[f->count];
    f->count++;
}

static void pass_by_reference(struct frame *f, union value value)
{
    f->values[f->count] = value;
    pass_pointer(f, &f->values[f->count]);
}

static void pass_by_value(struct frame *f, ffi_type *type, union value value)
{
    f->values[f->count] = value;
    f->types[f->count] = type;
    f->arguments[f->count] = &f->values[f->count];
    f->count++;
}

static void pass_integer(struct frame *f, int64_t integer)
{
    const int bits = f->binding->integer_bits;
    /* All ones beyond a narrow integer, in case the callee reads too much. */
    union value value = { .wide = bits == 64 ? integer : -1 };

    if (bits == 32)
        value.narrow = (int32_t)integer;
    if (f->binding->convention == FORTRAN)
        pass_by_reference(f, value);
    else
        pass_by_value(f, integer_type(bits), value);
}

/* Fortran takes a letter, in either case. */
static void pass_choice(struct frame *f, int64_t choice, bool lower_case)
{
    static const char *const letters[] = {
        [BLASD_NO_TRANS] = "Nn", [BLASD_TRANS] = "Tt", [BLASD_CONJ_TRANS] = "Cc",
        [BLASD_UPPER] = "Uu",    [BLASD_LOWER] = "Ll", [BLASD_NON_UNIT] = "Nn",
        [BLASD_UNIT] = "Uu",     [BLASD_LEFT] = "Ll",  [BLASD_RIGHT] = "Rr",
    };

    if (f->binding->convention == FORTRAN)
        pass_by_reference(f, (union value){ .letter = letters[choice][lower_case] });
    else
        pass_by_value(f, &ffi_type_sint32, (union value){ .narrow = (int32_t)choice });
}

static void pass_scalar(struct frame *f, enum precision type, struct scalar scalar)
{
    union value value = { 0 };

    scalar_store(type, &value, 0, scalar);
    if (f->binding->convention == FORTRAN || precision_is_complex(type))
        pass_by_reference(f, value);
    else
        pass_by_value(f, number_type(type), value);
}

static void pass_rotation(struct frame *f, const struct problem *p)
{
    union value value = { 0 };

    for (size_t i = 0; i < COUNT(p->rotation); i++)
        scalar_store(p->routine->precision, &value, i, (struct scalar){ p->rotation[i], 0 });
    pass_by_reference(f, value);
}

static void pass_argument(struct frame *f, const struct problem *p, enum argument a, void *address)
{
    if (a < M)
        pass_choice(f, p->integer[a], p->number % 2);
    else if (a < ALPHA)
        pass_integer(f, p->integer[a]);
    else if (a < ROTATION)
        pass_scalar(f, routine_type_of(p->routine, a), p->scalar[a]);
    else if (a == ROTATION)
        pass_rotation(f, p);
    else
        pass_pointer(f, address);
    if (a >= A && operand_has_stride(&p->operand[a]))
        pass_integer(f, p->operand[a].stride);
}

/* Fortran's hidden arguments: the length of each string. */
static void pass_lengths(struct frame *f, const struct routine *r)
{
    for (enum argument a = SIDE; a <= DIAG; a++)
        if (routine_takes(r, a))
            pass_by_value(f, &ffi_type_sint64, (union value){ .wide = 1 });
}

static void store_result(const struct binding *binding, const struct problem *p, union value value,
                         void *result)
{
    if (p->routine->traits & GIVES_INDEX) {
        /* Fortran counts from 1 and CBLAS from 0, but both give 0 for an empty vector. */
        const bool empty = p->integer[N] < 1 || p->operand[X].stride < 1;

        value.wide = value.returned - (binding->convention == FORTRAN || empty);
    }
    memcpy(result, &value, precision_size(p->operand[RESULT].type));
}

blasd_status binding_call(const struct binding *binding, const struct problem *p,
                          void *const address[ARGUMENT_COUNT])
{
    const struct routine *r = p->routine;
    const enum convention convention = binding->convention;
    const enum precision result_type = routine_type_of(r, RESULT);
    const bool has_result = routine_takes(r, RESULT);
    const bool sub = has_result && convention == CBLAS && precision_is_complex(result_type);
    const bool result_first = has_result && binding->as_f2c && precision_is_complex(result_type);
    const bool returns_result = has_result && convention != C_API && !sub && !result_first;
    const bool widens = binding->as_f2c && result_type == PREC_S && !(r->traits & GIVES_INDEX);
    struct frame f = { .binding = binding };
    ffi_type *return_type = convention == C_API ? &ffi_type_sint32 : &ffi_type_void;
    union value value = { 0 };
    char name[2 * NAME_SIZE];
    ffi_cif cif;

    if (convention == C_API)
        pass_pointer(&f, binding->connection);
    if (result_first)
        pass_pointer(&f, address[RESULT]);
    for (const enum argument *a = r->arguments; *a; a++)
        if (!(*a == LAYOUT && convention == FORTRAN) &&
            !(*a == RESULT && (returns_result || result_first)))
            pass_argument(&f, p, *a, address[*a]);
    if (convention == FORTRAN)
        pass_lengths(&f, r);
    if (returns_result)
        return_type = r->traits & GIVES_INDEX ? integer_type(binding->integer_bits)
                                              : number_type(widens ? PREC_D : result_type);

    snprintf(name, sizeof name, "%s%s", r->name, sub ? "_sub" : "");
    assert_int_equal(ffi_prep_cif(&cif, FFI_DEFAULT_ABI, f.count, return_type, f.types), FFI_OK);
    ffi_call(&cif, binding_find(binding, name), &value, f.arguments);

    if (returns_result && widens)
        value.floats[0] = (float)value.doubles[0];
    if (returns_result)
        store_result(binding, p, value, address[RESULT]);
    return convention == C_API ? (blasd_status)value.returned : BLASD_OK;
}
