#include "client/dropin/preload/object.h"

#include <stdint.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#ifdef __x86_64__
enum { CALL = R_X86_64_JUMP_SLOT, ADDRESS = R_X86_64_GLOB_DAT, POINTER = R_X86_64_64 };
#else
enum { CALL = R_AARCH64_JUMP_SLOT, ADDRESS = R_AARCH64_GLOB_DAT, POINTER = R_AARCH64_ABS64 };
#endif

static void *address_in(const struct object *object, uintptr_t offset)
{
    return (void *)(object->info.dlpi_addr + offset); /* NOLINT(performance-no-int-to-ptr) */
}

static const Elf64_Phdr *header_of_type(const struct object *object, unsigned type)
{
    for (int i = 0; i < object->info.dlpi_phnum; i++)
        if (object->info.dlpi_phdr[i].p_type == type)
            return &object->info.dlpi_phdr[i];
    return NULL;
}

struct object object_of(const struct dl_phdr_info *info)
{
    struct object object = { *info };
    const Elf64_Phdr *header = header_of_type(&object, PT_DYNAMIC);

    object.dynamic = header ? address_in(&object, header->p_vaddr) : NULL;
    return object;
}

bool object_contains(const struct object *object, const void *address, unsigned flags)
{
    for (int i = 0; i < object->info.dlpi_phnum; i++) {
        const Elf64_Phdr *h = &object->info.dlpi_phdr[i];

        if (h->p_type == PT_LOAD && (h->p_flags & flags) == flags &&
            (uintptr_t)address - (uintptr_t)address_in(object, h->p_vaddr) < h->p_memsz)
            return true;
    }
    return false;
}

struct search {
    const void *address;
    unsigned flags;
    struct object found;
};

static int look_for_address(struct dl_phdr_info *info, size_t size, void *argument)
{
    struct search *search = argument;

    (void)size;
    search->found = object_of(info);
    return object_contains(&search->found, search->address, search->flags);
}

bool object_at(const void *address, unsigned flags, struct object *out)
{
    struct search search = { address, flags };
    const bool found = dl_iterate_phdr(look_for_address, &search);

    *out = search.found;
    return found;
}

/* 0 if there is no such entry. */
static uintptr_t dynamic_value(const struct object *object, int64_t tag)
{
    for (const Elf64_Dyn *d = object->dynamic; d && d->d_tag != DT_NULL; d++)
        if (d->d_tag == tag)
            return d->d_un.d_val;
    return 0;
}

/* The loader adds the object's base to these, unless the section is read-only. */
static const void *dynamic_table(const struct object *object, int64_t tag)
{
    const uintptr_t value = dynamic_value(object, tag), base = object->info.dlpi_addr;

    return value ? address_in(object, value < base ? value : value - base) : NULL;
}

/* The loader makes the pages of a part of the object read-only, once it has filled them in. */
static void store(const struct object *object, void **slot, void *value)
{
    const Elf64_Phdr *relro = header_of_type(object, PT_GNU_RELRO);
    const uintptr_t page_size = getauxval(AT_PAGESZ);
    char *const page = (char *)slot - (uintptr_t)slot % page_size;
    const char *const start = relro ? address_in(object, relro->p_vaddr) : NULL;
    const bool read_only =
        relro && page + page_size > start && page + page_size <= start + relro->p_memsz;

    if (read_only && mprotect(page, page_size, PROT_READ | PROT_WRITE) != 0)
        return;
    __atomic_store_n(slot, value, __ATOMIC_RELEASE);
    if (read_only)
        mprotect(page, page_size, PROT_READ);
}

/* Fills in the rest of the import. False if the relocation is not for a function's address. */
static bool describe(const struct object *object, const Elf64_Rela *relocation,
                     const Elf64_Sym *symbol, struct import *import)
{
    const Elf64_Half *versions = dynamic_table(object, DT_VERSYM);
    const unsigned kind = ELF64_R_TYPE(relocation->r_info);
    struct object definer;

    import->slot = address_in(object, relocation->r_offset);
    if ((kind != CALL && kind != ADDRESS && kind != POINTER) || relocation->r_addend != 0 ||
        (uintptr_t)import->slot % sizeof *import->slot != 0 ||
        !object_contains(object, import->slot, PF_W))
        return false;
    /* Until it is bound, a call's slot leads back into the object's own linkage table. */
    import->lazy =
        kind == CALL && object_contains(object, *import->slot, PF_X) &&
        (symbol->st_shndx == SHN_UNDEF || *import->slot != address_in(object, symbol->st_value));
    import->versioned = versions && versions[ELF64_R_SYM(relocation->r_info)] > VER_NDX_GLOBAL;
    return import->lazy || object_at(*import->slot, PF_X, &definer);
}

void object_replace_imports(const struct object *object, bool (*is_wanted)(const char *name),
                            void *(*replacement)(const struct object *, const struct import *))
{
    static const int64_t tags[][2] = { { DT_RELA, DT_RELASZ }, { DT_JMPREL, DT_PLTRELSZ } };
    const Elf64_Sym *symbols = dynamic_table(object, DT_SYMTAB);
    const char *names = dynamic_table(object, DT_STRTAB);

    for (int t = 0; t < 2 && symbols && names; t++) {
        const Elf64_Rela *table = dynamic_table(object, tags[t][0]);
        const size_t count = dynamic_value(object, tags[t][1]) / sizeof *table;

        /* The first table begins with those that name no symbol, which are most. */
        for (size_t i = t == 0 ? dynamic_value(object, DT_RELACOUNT) : 0; table && i < count; i++) {
            const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(table[i].r_info)];
            const unsigned type = ELF64_ST_TYPE(symbol->st_info);
            struct import import = { names + symbol->st_name };
            void *value;

            if ((type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) &&
                is_wanted(import.name) && describe(object, &table[i], symbol, &import) &&
                (value = replacement(object, &import)))
                store(object, import.slot, value);
        }
    }
}

/* Ends the walk with 1 at an object that needs search->found, and with 2 at that one itself. */
static int look_for_user(struct dl_phdr_info *info, size_t size, void *argument)
{
    struct search *search = argument;
    const struct object user = object_of(info);
    const char *names = dynamic_table(&user, DT_STRTAB);

    (void)size;
    if (user.dynamic == search->found.dynamic)
        return 2;
    for (const Elf64_Dyn *d = user.dynamic; d && d->d_tag != DT_NULL; d++)
        if (d->d_tag == DT_NEEDED &&
            strcmp(basename(names + d->d_un.d_val), basename(search->found.info.dlpi_name)) == 0) {
            search->found = user;
            return 1;
        }
    return 0;
}

/* Objects are listed as they were loaded, so the first that needs one is what brought it in. */
struct object object_root(struct object object)
{
    struct search search = { .found = object };

    while (dl_iterate_phdr(look_for_user, &search) == 1)
        continue;
    return search.found;
}
