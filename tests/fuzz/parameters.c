/* A parameter file of any format. One that is accepted must apply, and survive being stored. */
#include "daemon/params/outcome.h"
#include "tests/fuzz/fuzz.h"
#include "tests/params/devices.h"

static void assert_survives_storing(const struct stack *stack)
{
    json_t *stored = stack_to_json(stack), *again;
    struct stack read = { 0 };
    struct error err;

    assert(stack_from_json(&read, stored, &err) == BLASD_OK);
    again = stack_to_json(&read);
    assert(json_equal(stored, again));
    json_decref(stored);
    json_decref(again);
    stack_release(&read);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct lookup lookup;
    struct stack layer = { 0 }, stack = { 0 };
    struct param_file file;
    struct error err;

    if (file_parse(&file, "input", (const char *)data, size, &err))
        return 0;
    if (!stack_put(&layer, &file, &err) && !stack_put_layer(&stack, &layer, &err)) {
        assert_survives_storing(&stack);
        if (stack_lookup(&stack, size % 2 ? &hopper : &processor, &lookup, &err) == BLASD_OK)
            json_decref(file_outcome(&file, &stack, (const struct lookup *[]){ &lookup, NULL }));
    }
    stack_release(&layer);
    stack_release(&stack);
    file_release(&file);
    return 0;
}
