#include "client/dropin/jumps.h"

#include <string.h>
#include <unwind.h>

#include "client/dropin/binding.h"
#include "client/dropin/parallel_copy.h"
#include "client/dropin/remote.h"
#include "client/dropin/route.h"
#include "protocol/util/util.h"

/*
 * Runs before every jump. The thread may or may not be inside a BLAS call, and the jump may even
 * stay within the signal handler.
 */
static void before_jump(void)
{
    remote_cancel();
    parallel_copy_before_jump();
    binding_stop_resolving();
    route_before_jump();
}

/* setcontext has one argument, and returns if it fails. */
#define JUMPS(x) x(longjmp) x(_longjmp) x(siglongjmp) x(__longjmp_chk) x(setcontext)

#define DEFINE_WATCHED(name)                                                                       \
    __attribute__((visibility("hidden"))) int jump_to_##name(void *target, int value);             \
    static int watched_##name(void *target, int value)                                             \
    {                                                                                              \
        before_jump();                                                                             \
        return jump_to_##name(target, value);                                                      \
    }
JUMPS(DEFINE_WATCHED)

static void *watched(const char *name)
{
#define ROW(name) { #name, watched_##name },
    static const struct {
        const char *name;
        int (*function)(void *target, int value);
    } jumps[] = { JUMPS(ROW) };

    if (*name != 'l' && *name != 's' && (*name != '_' || name[1] == 'Z')) /* a quick rejection */
        return NULL;
    for (size_t i = 0; i < COUNT(jumps); i++)
        if (strcmp(name, jumps[i].name) == 0)
            return (void *)jumps[i].function;
    return NULL;
}

bool is_jump(const char *name)
{
    return watched(name);
}

/* An object with its own definition, such as a sanitizer's library, is left alone. */
void *jump_replacement(const struct object *object, const struct import *import)
{
    return object_defines(object, import->name) ? NULL : watched(import->name);
}

/*
 * The personality routine of run_watching_for_exceptions: the unwinder calls it as an exception
 * passes through. A cleanup attribute would use the compiler's personality routine. That would make
 * the preload library load the system's libgcc_s, ahead of any newer one that a program brings.
 */
__attribute__((used, visibility("hidden"))) _Unwind_Reason_Code
watching_personality(int version, _Unwind_Action actions)
{
    (void)version;
    if (actions & _UA_CLEANUP_PHASE)
        before_jump();
    return _URC_CONTINUE_UNWIND;
}

__attribute__((noinline)) void run_watching_for_exceptions(void (*work)(void *), void *argument)
{
    work(argument);
#ifdef __GCC_HAVE_DWARF2_CFI_ASM
    __asm__ volatile(".cfi_personality 0x1b, watching_personality");
#endif
}
