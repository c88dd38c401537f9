#include "daemon/program/disk_cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/util/files.h"
#include "protocol/util/util.h"

#define MAX_ENTRY_BYTES (256 * MIB)

/* An entry is this header, the whole key, and the binary. The key's hash names the file. */
struct header {
    uint64_t checksum; /* of all that follows it */
    uint64_t key_size;
    char device[INFO_TEXT_SIZE], program[PROGRAM_TEXT_SIZE]; /* for listings */
};

struct location {
    char *text;
    size_t size;
    char path[PATH_MAX + 32];
};

static bool locate(const struct disk_cache *cache, const struct device_info *device,
                   const struct program_key *key, struct location *at)
{
    at->text = program_cache_key_text(key, device);
    if (!at->text)
        return false;
    at->size = strlen(at->text);
    snprintf(at->path, sizeof at->path, "%s/%016llx.program", cache->folder,
             (unsigned long long)hash_bytes(at->text, at->size));
    return true;
}

static uint64_t checksum(const struct header *entry, size_t size)
{
    return hash_bytes((const char *)entry + sizeof entry->checksum, size - sizeof entry->checksum);
}

/* The whole entry, for the caller to free, or NULL unless it is intact. */
static struct header *read_entry(const char *path, size_t *size)
{
    unsigned char *bytes;
    struct header *entry;
    struct error ignored;

    if (read_whole_file(path, MAX_ENTRY_BYTES, &bytes, size, &ignored))
        return NULL;
    entry = (struct header *)bytes;
    if (*size > sizeof *entry && entry->checksum == checksum(entry, *size) &&
        entry->key_size < *size - sizeof *entry)
        return entry;
    free(bytes);
    return NULL;
}

bool disk_cache_load(const struct disk_cache *cache, const struct device_info *device,
                     const struct program_key *key, struct binary *out)
{
    struct header *entry;
    struct location at;
    size_t size;
    bool hit;

    if (!locate(cache, device, key, &at))
        return false;
    entry = read_entry(at.path, &size);
    hit = entry && entry->key_size == at.size && memcmp(entry + 1, at.text, at.size) == 0;
    if (hit) {
        out->size = size - sizeof *entry - at.size;
        out->bytes = memmove(entry, (char *)(entry + 1) + at.size, out->size);
        utimensat(AT_FDCWD, at.path, NULL, 0);
    } else {
        free(entry);
    }
    free(at.text);
    return hit;
}

struct file {
    char path[PATH_MAX + NAME_MAX + 2];
    int64_t bytes;
    double used;
};

static int newest_first(const void *a, const void *b)
{
    const double age = ((const struct file *)b)->used - ((const struct file *)a)->used;

    return (age > 0) - (age < 0);
}

/* Whether it names a cache entry. Leaves out drafts, which another daemon may be writing. */
static int is_ours(const struct dirent *name)
{
    return strstr(name->d_name, ".program") != NULL && !is_draft(name->d_name);
}

/* On success the caller frees the list. A missing folder is an empty one. */
static blasd_status list_files(const struct disk_cache *cache, struct file **out, size_t *count,
                               struct error *err)
{
    struct dirent **names = NULL;
    const int found = scandir(cache->folder, &names, is_ours, NULL);
    struct file *files = found > 0 ? calloc((size_t)found, sizeof *files) : NULL;

    if (found < 0 && errno != ENOENT)
        return error_from_errno(err, "listing %s", cache->folder);
    *count = 0;
    for (int i = 0; i < found; i++) {
        struct file *file = files ? &files[*count] : NULL;
        struct stat st;

        if (file)
            snprintf(file->path, sizeof file->path, "%s/%s", cache->folder, names[i]->d_name);
        if (file && lstat(file->path, &st) == 0) {
            file->bytes = st.st_size;
            file->used = (double)st.st_mtim.tv_sec + 1e-9 * (double)st.st_mtim.tv_nsec;
            ++*count;
        }
        free(names[i]);
    }
    free(names);
    if (files)
        qsort(files, *count, sizeof *files, newest_first);
    *out = files;
    return BLASD_OK;
}

static blasd_status evict(const struct disk_cache *cache, int64_t keep_bytes, int *removed,
                          struct error *err)
{
    blasd_status status = BLASD_OK;
    struct file *files = NULL;
    size_t count = 0;

    if (list_files(cache, &files, &count, err))
        return err->status;
    *removed = 0;
    for (size_t i = 0; i < count; i++) {
        keep_bytes -= files[i].bytes;
        if (keep_bytes >= 0)
            continue;
        if (unlink(files[i].path) == 0)
            ++*removed;
        else if (errno != ENOENT)
            status = error_from_errno(err, "removing %s", files[i].path);
    }
    free(files);
    return status;
}

blasd_status disk_cache_store(const struct disk_cache *cache, const struct device_info *device,
                              const struct program_key *key, const struct binary *binary,
                              struct error *err)
{
    struct header *entry;
    blasd_status status;
    struct location at;
    size_t size;
    int removed;

    if (!locate(cache, device, key, &at))
        return error_from_errno(err, "caching a program");
    size = sizeof *entry + at.size + binary->size;
    entry = calloc(size, 1);
    if (!entry) {
        free(at.text);
        return error_from_errno(err, "caching a program");
    }
    entry->key_size = at.size;
    snprintf(entry->device, sizeof entry->device, "%s", device->name);
    program_key_describe(key, entry->program);
    memcpy(mempcpy(entry + 1, at.text, at.size), binary->bytes, binary->size);
    entry->checksum = checksum(entry, size);

    status = make_folders(cache->folder, err);
    if (!status)
        status = replace_file(at.path, entry, size, err);
    if (!status)
        status = evict(cache, cache->max_bytes, &removed, err);
    free(entry);
    free(at.text);
    return status;
}

blasd_status disk_cache_list(const struct disk_cache *cache,
                             void (*visit)(const struct cache_entry *, void *), void *context,
                             struct error *err)
{
    struct file *files = NULL;
    size_t count = 0, size;

    if (list_files(cache, &files, &count, err))
        return err->status;
    for (size_t i = 0; i < count; i++) {
        struct header *entry = read_entry(files[i].path, &size);

        visit(&(struct cache_entry){ basename(files[i].path), entry ? entry->device : NULL,
                                     entry ? entry->program : NULL, files[i].bytes },
              context);
        free(entry);
    }
    free(files);
    return BLASD_OK;
}

blasd_status disk_cache_clear(const struct disk_cache *cache, int *removed, struct error *err)
{
    return evict(cache, -1, removed, err);
}
