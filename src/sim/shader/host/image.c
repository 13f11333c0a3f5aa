/* Turns LLVM's object file into an image, and an image into executable memory. */
#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "sim/shader/host/host.h"

#define MAX_SECTIONS 32
#define ABSENT SIZE_MAX

struct linker {
    const uint8_t *object;
    Elf64_Shdr sections[MAX_SECTIONS];
    size_t places_B[MAX_SECTIONS];
    unsigned count;
};

/* Gives the sections with just these flags their places, from `end_B` on. Returns the new end. */
static size_t place_sections(struct linker *linker, uint64_t flags, size_t end_B)
{
    for (unsigned i = 0; i < linker->count; i++) {
        const Elf64_Shdr *section = &linker->sections[i];
        if (section->sh_type == SHT_PROGBITS &&
            (section->sh_flags & (SHF_ALLOC | SHF_EXECINSTR | SHF_WRITE)) == flags) {
            linker->places_B[i] = qn_align(end_B, QN_MAX(section->sh_addralign, 1u));
            end_B = linker->places_B[i] + section->sh_size;
        }
    }
    return end_B;
}

static bool relocate(const struct linker *linker, const Elf64_Shdr *section, uint8_t *image)
{
    const uint8_t *symbols = linker->object + linker->sections[section->sh_link].sh_offset;
    for (size_t at_B = 0; at_B < section->sh_size; at_B += sizeof(Elf64_Rela)) {
        Elf64_Rela entry;
        Elf64_Sym symbol;
        memcpy(&entry, linker->object + section->sh_offset + at_B, sizeof(entry));
        memcpy(&symbol, symbols + ELF64_R_SYM(entry.r_info) * sizeof(symbol), sizeof(symbol));
        if (ELF64_R_TYPE(entry.r_info) != R_X86_64_PC32 || symbol.st_shndx >= linker->count ||
            linker->places_B[symbol.st_shndx] == ABSENT)
            return false;

        size_t place_B = linker->places_B[section->sh_info] + entry.r_offset;
        uint32_t distance_B =
            linker->places_B[symbol.st_shndx] + symbol.st_value + entry.r_addend - place_B;
        memcpy(image + place_B, &distance_B, sizeof(distance_B));
    }
    return true;
}

static bool fill_image(const struct linker *linker, uint8_t *image)
{
    for (unsigned i = 0; i < linker->count; i++) {
        const Elf64_Shdr *section = &linker->sections[i];
        if (linker->places_B[i] != ABSENT)
            memcpy(image + linker->places_B[i], linker->object + section->sh_offset,
                   section->sh_size);
    }
    for (unsigned i = 0; i < linker->count; i++) {
        const Elf64_Shdr *section = &linker->sections[i];
        if (section->sh_type == SHT_RELA && linker->places_B[section->sh_info] != ABSENT &&
            !relocate(linker, section, image))
            return false;
    }
    return true;
}

bool qn_host_link(const uint8_t *object, size_t size_B, struct qn_host_image *image)
{
    Elf64_Ehdr header;
    memcpy(&header, object, sizeof(header));
    if (header.e_shnum > MAX_SECTIONS ||
        header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr) > size_B)
        return false;

    struct linker linker = {.object = object, .count = header.e_shnum};
    memcpy(linker.sections, object + header.e_shoff, linker.count * sizeof(Elf64_Shdr));
    for (unsigned i = 0; i < linker.count; i++)
        linker.places_B[i] = ABSENT;
    size_t code_B = place_sections(&linker, SHF_ALLOC | SHF_EXECINSTR, 0);
    image->size_B = place_sections(&linker, SHF_ALLOC, code_B);
    image->bytes = code_B ? calloc(1, image->size_B) : NULL;
    if (image->bytes && fill_image(&linker, image->bytes))
        return true;
    free(image->bytes);
    image->bytes = NULL;
    return false;
}

bool qn_host_map(const struct qn_host_image *image, struct qn_loaded_code *loaded)
{
    void *memory =
        mmap(NULL, image->size_B, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return false;
    *loaded = (struct qn_loaded_code){memcpy(memory, image->bytes, image->size_B), image->size_B};
    if (mprotect(memory, image->size_B, PROT_READ | PROT_EXEC) == 0)
        return true;
    qn_host_unmap(loaded);
    return false;
}

void qn_host_unmap(struct qn_loaded_code *loaded)
{
    if (loaded->memory)
        munmap(loaded->memory, loaded->size_B);
    *loaded = (struct qn_loaded_code){0};
}
