/* Walks the page tables, and gives the firmware its objects. */
#include "sim/firmware/memory.h"

#include <inttypes.h>

#define FIRMWARE_GENERATION QN_HW_UAT_CONTEXTS

void *qn_physical(struct qn_fw_memory *memory, uint64_t physical, uint64_t size_B)
{
    const struct qn_machine_wiring *wiring = memory->wiring;
    uint64_t offset_B = physical - wiring->memory_base, sram_B = physical - QN_HW_SRAM_BASE, left_B;
    if (offset_B < wiring->memory_size_B && size_B <= wiring->memory_size_B - offset_B)
        return wiring->memory + offset_B;
    if (sram_B < QN_HW_SRAM_SIZE_B && size_B <= QN_HW_SRAM_SIZE_B - sram_B)
        return memory->sram + sram_B;
    uint8_t *bytes =
        wiring->find_memory ? wiring->find_memory(wiring->data, physical, &left_B) : NULL;
    return bytes && size_B <= left_B ? bytes : NULL;
}

void qn_fw_memory_invalidate(struct qn_fw_memory *memory, int context)
{
    for (int i = 0; i <= (int)FIRMWARE_GENERATION; i++) {
        if (context == QN_MACHINE_ALL_CONTEXTS || (context == i && i != FIRMWARE_GENERATION))
            memory->generations[i]++;
    }
}

static struct qn_table table_at(struct qn_fw_memory *memory, uint64_t entry)
{
    const uint64_t physical = entry & QN_HW_UAT_ADDRESS_MASK;
    const uint64_t *entries = qn_physical(memory, physical, QN_HW_PAGE_SIZE_B);
    return (struct qn_table){
        entries, memory->is_coherent ? entries : qn_cleaned_words(&memory->cleaned, physical),
        physical};
}

static struct qn_table descend(struct qn_fw_memory *memory, struct qn_table table, uint64_t address)
{
    address %= UINT64_C(1) << QN_HW_ADDRESS_BITS;
    for (unsigned level = QN_HW_UAT_LEVELS - 1; level && table.entries; level--) {
        uint64_t entry = qn_leaf_in(memory, table, address >> level * QN_HW_UAT_LEVEL_BITS);
        table = entry ? table_at(memory, entry) : (struct qn_table){0};
    }
    return table;
}

struct qn_table qn_leaf_table(struct qn_fw_memory *memory, unsigned context, uint64_t address)
{
    const uint64_t *roots = qn_physical(memory, memory->regions->ttbs.physical, QN_HW_PAGE_SIZE_B);
    uint64_t root = __atomic_load_n(&roots[2 * context], __ATOMIC_ACQUIRE);
    uint64_t tag = (uint64_t)context << QN_HW_UAT_ROOT_ASID_SHIFT | QN_HW_UAT_ROOT_VALID;
    if (qn_leaf_class(root) != tag || address >> QN_HW_ADDRESS_BITS)
        return (struct qn_table){0};
    return descend(memory, table_at(memory, root), address);
}

uint64_t qn_gpu_leaf(struct qn_fw_memory *memory, unsigned context, uint64_t address)
{
    return qn_leaf_in(memory, qn_leaf_table(memory, context, address), address);
}

uint64_t qn_firmware_leaf(struct qn_fw_memory *memory, uint64_t address)
{
    if (address - QN_HW_HOST_WINDOW_BASE >= QN_HW_HOST_WINDOW_SIZE_B)
        return 0;
    /* The firmware has written its root itself. */
    struct qn_table root = table_at(memory, memory->regions->pagetables.physical);
    root.cleaned = root.entries;
    return qn_leaf_in(memory, descend(memory, root, address), address);
}

/* Whether the firmware's TLB agrees with the tables on a page. It takes the page in. */
static bool is_fresh(struct qn_fw_memory *memory, uint64_t address, uint64_t *leaf)
{
    uint64_t page = address >> QN_HW_UAT_PAGE_SHIFT;
    typeof(*memory->firmware_tlb) *entry = &memory->firmware_tlb[page % QN_FIRMWARE_TLB_ENTRIES];
    uint32_t generation = memory->generations[FIRMWARE_GENERATION];
    *leaf = qn_firmware_leaf(memory, address);
    if (entry->page == page && entry->generation == generation && entry->leaf != *leaf)
        return false;
    if (*leaf)
        *entry = (typeof(*entry)){page, *leaf, generation};
    return true;
}

static bool suits(uint64_t leaf, enum qn_fw_memory_class class)
{
    uint64_t found = qn_leaf_class(leaf);
    return found == QN_HW_LEAF_SHARED ||
           (class != QN_SHARED_WITH_GPU && found == QN_HW_LEAF_FIRMWARE) ||
           (class == QN_MAY_BE_CACHED && found == QN_HW_LEAF_FIRMWARE_CACHED);
}

void *qn_firmware_object(struct qn_fw_memory *memory, uint64_t address, uint64_t size_B,
                         enum qn_fw_memory_class class, const char *what, struct qn_report *report)
{
    static const char *const needs[] = {
        [QN_MAY_BE_CACHED] = "memory that the firmware can write",
        [QN_UNCACHED] = "uncached memory that the firmware can write",
        [QN_SHARED_WITH_GPU] = "uncached memory of both the firmware and the GPU",
    };
    uint64_t offset_B = address % QN_HW_PAGE_SIZE_B, first = 0, leaf;
    for (uint64_t done_B = 0; done_B < offset_B + size_B; done_B += QN_HW_PAGE_SIZE_B) {
        if (!is_fresh(memory, address - offset_B + done_B, &leaf)) {
            qn_report_fail(report, "stale-tlb",
                           "%s at %#" PRIx64 " was remapped or unmapped with no invalidation", what,
                           address);
            return NULL;
        }
        if (leaf && !suits(leaf, class)) {
            qn_report_fail(report, "memory-class",
                           "%s at %#" PRIx64 " must be %s, but has the entry %#" PRIx64, what,
                           address, needs[class], leaf);
            return NULL;
        }
        first = done_B ? first : leaf & QN_HW_UAT_ADDRESS_MASK;
        if (!leaf || (leaf & QN_HW_UAT_ADDRESS_MASK) != first + done_B) {
            first = 0;
            break;
        }
    }
    void *object = first ? qn_physical(memory, first + offset_B, size_B) : NULL;
    if (!object)
        qn_report_fail(report, "bad-pointer",
                       "%s at %#" PRIx64 " is not mapped, in one piece, in the host window", what,
                       address);
    return object;
}

static bool allows(uint64_t leaf, enum qn_access access)
{
    return qn_leaf_class(leaf) == QN_HW_LEAF_GPU ||
           (qn_leaf_class(leaf) == QN_HW_LEAF_GPU_READ && access == QN_ACCESS_READ);
}

void *qn_gpu_buffer(struct qn_fw_memory *memory, unsigned context, uint64_t address,
                    uint64_t size_B, enum qn_access access)
{
    uint64_t leaf = qn_gpu_leaf(memory, context, address), offset_B = address % QN_HW_PAGE_SIZE_B;
    if (!allows(leaf, access) ||
        (offset_B + size_B > QN_HW_PAGE_SIZE_B &&
         !allows(qn_gpu_leaf(memory, context, address + size_B - 1), access)))
        return NULL;
    uint8_t *page = qn_physical(memory, leaf & QN_HW_UAT_ADDRESS_MASK, QN_HW_PAGE_SIZE_B);
    return page ? page + offset_B : NULL;
}
