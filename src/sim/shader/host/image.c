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

/* AArch64 finds a constant by its 4 KiB page, and then by its offset there, in units of its size.
 */
#define PAGE_SHIFT 12
#define ADRP_LOW_SHIFT 29
#define ADRP_HIGH_SHIFT 5
#define ADRP_HIGH_BITS 19
#define OFFSET_SHIFT 10

static uint32_t page_distance(size_t place_B, size_t target_B)
{
    uint32_t pages = (target_B >> PAGE_SHIFT) - (place_B >> PAGE_SHIFT);
    return pages % 4 << ADRP_LOW_SHIFT | pages / 4 % (1u << ADRP_HIGH_BITS) << ADRP_HIGH_SHIFT;
}

static uint32_t page_offset(size_t target_B, unsigned unit_B)
{
    return target_B % (1u << PAGE_SHIFT) / unit_B << OFFSET_SHIFT;
}

/* Fills in a word whose field LLVM left as zeros. The two hosts' types have different numbers. */
static bool apply(unsigned type, uint8_t *image, size_t place_B, size_t target_B)
{
    static const struct {
        unsigned type, unit_B;
    } offsets[] = {
        {R_AARCH64_ADD_ABS_LO12_NC, 1},    {R_AARCH64_LDST8_ABS_LO12_NC, 1},
        {R_AARCH64_LDST16_ABS_LO12_NC, 2}, {R_AARCH64_LDST32_ABS_LO12_NC, 4},
        {R_AARCH64_LDST64_ABS_LO12_NC, 8}, {R_AARCH64_LDST128_ABS_LO12_NC, 16},
    };
    unsigned i = 0;
    while (i < QN_ARRAY_SIZE(offsets) && offsets[i].type != type)
        i++;

    uint32_t word;
    memcpy(&word, image + place_B, sizeof(word));
    if (type == R_X86_64_PC32 || type == R_AARCH64_PREL32)
        word = target_B - place_B;
    else if (type == R_AARCH64_ADR_PREL_PG_HI21)
        word |= page_distance(place_B, target_B);
    else if (i < QN_ARRAY_SIZE(offsets))
        word |= page_offset(target_B, offsets[i].unit_B);
    else
        return false;
    memcpy(image + place_B, &word, sizeof(word));
    return true;
}

static bool relocate(const struct linker *linker, const Elf64_Shdr *section, uint8_t *image)
{
    const uint8_t *symbols = linker->object + linker->sections[section->sh_link].sh_offset;
    for (size_t at_B = 0; at_B < section->sh_size; at_B += sizeof(Elf64_Rela)) {
        Elf64_Rela entry;
        Elf64_Sym symbol;
        memcpy(&entry, linker->object + section->sh_offset + at_B, sizeof(entry));
        memcpy(&symbol, symbols + ELF64_R_SYM(entry.r_info) * sizeof(symbol), sizeof(symbol));
        if (symbol.st_shndx >= linker->count || linker->places_B[symbol.st_shndx] == ABSENT)
            return false;

        size_t place_B = linker->places_B[section->sh_info] + entry.r_offset;
        size_t target_B = linker->places_B[symbol.st_shndx] + symbol.st_value + entry.r_addend;
        if (!apply(ELF64_R_TYPE(entry.r_info), image, place_B, target_B))
            return false;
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
    __builtin___clear_cache((char *)memory, (char *)memory + image->size_B);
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
