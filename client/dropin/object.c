#include "client/dropin/object.h"

#include <string.h>

/* This bit marks a symbol's version as not the default one. */
enum { VERSION_HIDDEN = 0x8000 };

void *object_address(const struct object *object, uintptr_t offset)
{
    return (void *)(object->base + offset); /* NOLINT(performance-no-int-to-ptr) */
}

const Elf64_Phdr *object_header(const struct object *object, unsigned type)
{
    for (int i = 0; i < object->header_count; i++)
        if (object->headers[i].p_type == type)
            return &object->headers[i];
    return NULL;
}

uintptr_t object_value(const struct object *object, int64_t tag)
{
    for (const Elf64_Dyn *d = object->dynamic; d && d->d_tag != DT_NULL; d++)
        if (d->d_tag == tag)
            return d->d_un.d_val;
    return 0;
}

/*
 * The loader has already added the object's base to these entries, unless the dynamic section is
 * read-only.
 */
const void *object_table(const struct object *object, int64_t tag)
{
    const uintptr_t value = object_value(object, tag);

    return value ? object_address(object, value < object->base ? value : value - object->base)
                 : NULL;
}

struct visitor {
    bool (*visit)(const struct object *object, void *argument);
    void *argument;
};

static int visit_one(struct dl_phdr_info *info, size_t size, void *argument)
{
    struct object object = { info->dlpi_addr, info->dlpi_name, info->dlpi_phdr, info->dlpi_phnum };
    const Elf64_Phdr *header = object_header(&object, PT_DYNAMIC);
    const struct visitor *visitor = argument;

    (void)size;
    object.dynamic = header ? object_address(&object, header->p_vaddr) : NULL;
    return visitor->visit(&object, visitor->argument);
}

bool objects_visit(bool (*visit)(const struct object *object, void *argument), void *argument)
{
    return dl_iterate_phdr(visit_one, &(struct visitor){ visit, argument });
}

bool object_contains(const struct object *object, const void *address, unsigned flags)
{
    for (const Elf64_Phdr *h = object->headers; h < object->headers + object->header_count; h++)
        if (h->p_type == PT_LOAD && (h->p_flags & flags) == flags &&
            (uintptr_t)address - (object->base + h->p_vaddr) < h->p_memsz)
            return true;
    return false;
}

struct search {
    const void *address;
    unsigned flags;
    struct object *out;
};

static bool has_address(const struct object *object, void *argument)
{
    const struct search *search = argument;

    *search->out = *object;
    return object_contains(object, search->address, search->flags);
}

bool object_at(const void *address, unsigned flags, struct object *out)
{
    return objects_visit(has_address, &(struct search){ address, flags, out });
}

static const Elf64_Sym *if_defines(const struct object *object, uint32_t index, const char *name,
                                   bool hidden)
{
    const Elf64_Sym *symbol = (const Elf64_Sym *)object_table(object, DT_SYMTAB) + index;
    const Elf64_Half *versions = object_table(object, DT_VERSYM);
    const char *names = object_table(object, DT_STRTAB);

    if (symbol->st_shndx == SHN_UNDEF || (versions && versions[index] & VERSION_HIDDEN) != hidden)
        return NULL;
    return strcmp(names + symbol->st_name, name) == 0 ? symbol : NULL;
}

/*
 * A DT_GNU_HASH table has four counts, a Bloom filter that we skip, the buckets, and then a hash
 * for each symbol from index `first` on. A hash's lowest bit marks the last symbol of its bucket.
 */
static const Elf64_Sym *find_by_gnu_hash(const struct object *object, const uint32_t *table,
                                         const char *name, bool hidden)
{
    const uint32_t bucket_count = table[0], first = table[1];
    const uint32_t *buckets = table + 4 + 2 * (size_t)table[2], *hashes = buckets + bucket_count;
    const Elf64_Sym *symbol = NULL;
    uint32_t hash = 5381;

    for (const unsigned char *c = (const unsigned char *)name; *c; c++)
        hash = 33 * hash + *c;
    for (uint32_t i = buckets[hash % bucket_count]; i != 0 && !symbol;
         i = hashes[i - first] & 1 ? 0 : i + 1)
        if ((hashes[i - first] | 1) == (hash | 1))
            symbol = if_defines(object, i, name, hidden);
    return symbol;
}

/* A DT_HASH table has two counts, the buckets, and for each symbol the next one in its bucket. */
static const Elf64_Sym *find_by_elf_hash(const struct object *object, const uint32_t *table,
                                         const char *name, bool hidden)
{
    const uint32_t bucket_count = table[0], *buckets = table + 2, *next = buckets + bucket_count;
    const Elf64_Sym *symbol = NULL;
    uint32_t hash = 0;

    for (const unsigned char *c = (const unsigned char *)name; *c; c++) {
        hash = (hash << 4) + *c;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    for (uint32_t i = buckets[hash % bucket_count]; i != 0 && !symbol; i = next[i])
        symbol = if_defines(object, i, name, hidden);
    return symbol;
}

static const Elf64_Sym *find_symbol(const struct object *object, const char *name, bool hidden)
{
    const uint32_t *gnu = object_table(object, DT_GNU_HASH), *elf = object_table(object, DT_HASH);

    if (gnu)
        return *gnu > 0 ? find_by_gnu_hash(object, gnu, name, hidden) : NULL;
    return elf && *elf > 0 ? find_by_elf_hash(object, elf, name, hidden) : NULL;
}

void *object_find(const struct object *object, const char *name)
{
    const Elf64_Sym *symbol = find_symbol(object, name, false);

    if (!symbol || ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
        return NULL;
    return object_address(object, symbol->st_value);
}

bool object_defines(const struct object *object, const char *name)
{
    return find_symbol(object, name, false) || object_has_old_version(object, name);
}

bool object_has_old_version(const struct object *object, const char *name)
{
    return object_value(object, DT_VERDEF) && find_symbol(object, name, true);
}

bool object_is_blasd(const struct object *object)
{
    return object_defines(object, "blasd_is_preloaded");
}
