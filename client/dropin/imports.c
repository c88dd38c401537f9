#include "client/dropin/imports.h"

#include <sys/auxv.h>
#include <sys/mman.h>

#ifdef __x86_64__
enum { CALL = R_X86_64_JUMP_SLOT, ADDRESS = R_X86_64_GLOB_DAT, POINTER = R_X86_64_64 };
#else
enum { CALL = R_AARCH64_JUMP_SLOT, ADDRESS = R_AARCH64_GLOB_DAT, POINTER = R_AARCH64_ABS64 };
#endif

static char *page_of(const void *address)
{
    return (char *)address - (uintptr_t)address % getauxval(AT_PAGESZ);
}

/* Whether the slot is in the RELRO pages, which the loader makes read-only after relocation. */
static bool is_read_only(const struct object *object, void **slot)
{
    const Elf64_Phdr *relro = object_header(object, PT_GNU_RELRO);
    const char *const start = relro ? object_address(object, relro->p_vaddr) : NULL;

    return relro && page_of(slot) >= page_of(start) &&
           page_of(slot) < page_of(start + relro->p_memsz);
}

static void store(const struct object *object, void **slot, void *value)
{
    const bool read_only = is_read_only(object, slot);

    if (read_only && mprotect(page_of(slot), 1, PROT_READ | PROT_WRITE) != 0)
        return;
    __atomic_store_n(slot, value, __ATOMIC_RELEASE);
    if (read_only)
        mprotect(page_of(slot), 1, PROT_READ);
}

/* Fills in the rest of the import. False if the relocation is not for a function's address. */
static bool describe(const struct object *object, const Elf64_Rela *relocation,
                     const Elf64_Sym *symbol, struct import *import)
{
    const Elf64_Half *versions = object_table(object, DT_VERSYM);
    const unsigned kind = ELF64_R_TYPE(relocation->r_info);
    struct object definer;

    import->slot = object_address(object, relocation->r_offset);
    if ((kind != CALL && kind != ADDRESS && kind != POINTER) || relocation->r_addend != 0 ||
        (uintptr_t)import->slot % sizeof *import->slot != 0 ||
        !object_contains(object, import->slot, PF_W))
        return false;
    import->only_called = kind == CALL;
    /* Until it is bound, a call's slot points back into the object's own PLT. */
    import->lazy = kind == CALL && !is_read_only(object, import->slot) &&
                   object_contains(object, *import->slot, PF_X) &&
                   (symbol->st_shndx == SHN_UNDEF ||
                    *import->slot != object_address(object, symbol->st_value));
    import->versioned = versions && versions[ELF64_R_SYM(relocation->r_info)] > VER_NDX_GLOBAL;
    return import->lazy || object_at(*import->slot, PF_X, &definer);
}

void imports_replace(const struct object *object, bool (*is_wanted)(const char *name),
                     void *(*replacement)(const struct object *, const struct import *))
{
    static const int64_t tags[][2] = { { DT_RELA, DT_RELASZ }, { DT_JMPREL, DT_PLTRELSZ } };
    const Elf64_Sym *symbols = object_table(object, DT_SYMTAB);
    const char *names = object_table(object, DT_STRTAB);

    for (int t = 0; t < 2 && symbols && names; t++) {
        const Elf64_Rela *table = object_table(object, tags[t][0]);
        const size_t count = object_value(object, tags[t][1]) / sizeof *table;

        /*
         * DT_RELA begins with the relative relocations. They are the majority, and name no symbol.
         */
        for (size_t i = t == 0 ? object_value(object, DT_RELACOUNT) : 0; table && i < count; i++) {
            const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(table[i].r_info)];
            const unsigned type = ELF64_ST_TYPE(symbol->st_info);
            struct import import = { names + symbol->st_name };
            void *value;

            if ((type == STT_FUNC || type == STT_NOTYPE) && is_wanted(import.name) &&
                describe(object, &table[i], symbol, &import) &&
                (value = replacement(object, &import)))
                store(object, import.slot, value);
        }
    }
}
