/* Keeps images on disk. A file holds a header, the whole IR that it was made from, and the image.
 * Its name is one of a fixed number, so the cache cannot grow without limit and needs no sweeping.
 */
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "sim/shader/hash.h"
#include "sim/shader/host/host.h"

#define FILE_COUNT 8191
#define MAX_FILE_B (16 << 20)

/* The linker's name for the ELF header of the library or program that this file is part of. */
extern const uint8_t own_file[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));

struct header {
    uint64_t build; /* images depend on the layout of our structures */
    uint32_t variant, unit, node_count, variable_count;
    uint64_t image_hash;
};

/* A hash of the notes, of which one is the build ID; 0 if there is none. */
static uint64_t build_hash(void)
{
    const Elf64_Ehdr *elf = (const Elf64_Ehdr *)own_file;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(own_file + elf->e_phoff);
    for (unsigned i = 0; i < elf->e_phnum; i++) {
        const Elf64_Phdr *segment = &segments[i];
        if (segment->p_type != PT_NOTE)
            continue;
        const uint8_t *at = own_file + segment->p_offset, *end = at + segment->p_filesz;
        while (at < end) {
            const Elf64_Nhdr *note = (const Elf64_Nhdr *)at;
            at += qn_align(sizeof(*note) + note->n_namesz, segment->p_align);
            if (note->n_type == NT_GNU_BUILD_ID)
                return qn_hash(at, note->n_descsz, 0);
            at += qn_align(note->n_descsz, segment->p_align);
        }
    }
    return 0;
}

static struct header header_for(const struct qn_host_request *request)
{
    return (struct header){.build = build_hash(),
                           .variant = request->variant,
                           .unit = request->unit,
                           .node_count = request->ir->count,
                           .variable_count = request->ir->variable_count};
}

static size_t nodes_size_B(const struct qn_sim_ir *ir)
{
    return ir->count * sizeof(*ir->nodes);
}

/* The name leaves the build out, so that a new one replaces the files of the old. */
static bool find_path(const struct qn_host_request *request, char path[PATH_MAX])
{
    const char *folder = secure_getenv("XDG_CACHE_HOME"), *below = "";
    if (!folder || folder[0] != '/') {
        folder = secure_getenv("HOME");
        below = "/.cache";
    }
    if (!folder || folder[0] != '/' || !build_hash())
        return false;
    uint64_t hash = qn_hash(request->ir->nodes, nodes_size_B(request->ir),
                            request->unit * QN_VARIANT_COUNT + request->variant);
    return snprintf(path, PATH_MAX, "%s%s/quince/host-code/%u", folder, below,
                    (unsigned)(hash % FILE_COUNT)) < PATH_MAX;
}

/* Returns the size, or 0. The bytes are for the caller to free either way. */
static size_t read_own_file(const char *path, uint8_t **bytes)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return 0;
    struct stat status;
    bool trusted = !fstat(file, &status) && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
                   !(status.st_mode & (S_IWGRP | S_IWOTH)) && status.st_size <= MAX_FILE_B;
    *bytes = trusted ? malloc(status.st_size) : NULL;
    bool whole = *bytes && read(file, *bytes, status.st_size) == status.st_size;
    close(file);
    return whole ? status.st_size : 0;
}

bool qn_host_cache_read(const struct qn_host_request *request, struct qn_host_image *image)
{
    char path[PATH_MAX];
    uint8_t *bytes = NULL;
    struct header header = header_for(request);
    size_t nodes_B = nodes_size_B(request->ir), key_B = sizeof(header) + nodes_B;
    size_t size_B = find_path(request, path) ? read_own_file(path, &bytes) : 0;
    if (size_B > key_B) {
        header.image_hash = qn_hash(bytes + key_B, size_B - key_B, size_B - key_B);
        if (!memcmp(bytes, &header, sizeof(header)) &&
            !memcmp(bytes + sizeof(header), request->ir->nodes, nodes_B)) {
            *image = (struct qn_host_image){memmove(bytes, bytes + key_B, size_B - key_B),
                                            size_B - key_B};
            return true;
        }
    }
    free(bytes);
    return false;
}

static void make_folders(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
}

void qn_host_cache_write(const struct qn_host_request *request, const struct qn_host_image *image)
{
    char path[PATH_MAX], draft[PATH_MAX + 8];
    if (!find_path(request, path))
        return;
    make_folders(path);
    snprintf(draft, sizeof(draft), "%s.XXXXXX", path);
    int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0)
        return;

    struct header header = header_for(request);
    header.image_hash = qn_hash(image->bytes, image->size_B, image->size_B);
    const struct iovec parts[] = {{&header, sizeof(header)},
                                  {request->ir->nodes, nodes_size_B(request->ir)},
                                  {image->bytes, image->size_B}};
    ssize_t written_B = writev(file, parts, QN_ARRAY_SIZE(parts));
    bool whole = (size_t)written_B == parts[0].iov_len + parts[1].iov_len + parts[2].iov_len;
    if (close(file) || !whole || rename(draft, path))
        unlink(draft);
}
