/* Walks the page tables in a trace's physical memory. */
#include "tools/trace/firmware/view.h"

static const uint8_t *page_at(const struct qn_firmware_view *view, uint64_t physical)
{
    const uint64_t offset_B = physical - QN_SEAM_MEMORY_BASE;
    const qn_page_id contents =
        offset_B < QN_FIRMWARE_MAX_MEMORY_B
            ? qn_trace_pages_find(&view->state->pages, QN_TRACE_PHYSICAL, offset_B / QN_PAGE_B)
            : QN_ZERO_PAGE;
    return qn_page_store_view(view->store, contents);
}

static uint64_t entry_of(const struct qn_firmware_view *view, uint64_t table, uint64_t index)
{
    return qn_hw_get(page_at(view, table), index % (1u << QN_HW_UAT_LEVEL_BITS) * sizeof(uint64_t),
                     sizeof(uint64_t));
}

/* Gives the physical address of the page, or 0. */
static uint64_t translate(const struct qn_firmware_space *space, uint64_t address)
{
    const uint64_t page = address % (UINT64_C(1) << QN_HW_ADDRESS_BITS) >> QN_HW_UAT_PAGE_SHIFT;
    uint64_t table = space->root;
    for (unsigned level = QN_HW_UAT_LEVELS; table && level-- > 0;) {
        const uint64_t entry = entry_of(space->view, table, page >> level * QN_HW_UAT_LEVEL_BITS);
        table = (entry & QN_HW_UAT_TABLE) == QN_HW_UAT_TABLE ? entry & QN_HW_UAT_ADDRESS_MASK : 0;
    }
    return table;
}

static size_t read_mapped(const struct qn_firmware_space *space, uint64_t address, uint8_t *bytes,
                          size_t size_B)
{
    size_t done_B = 0;
    for (uint64_t page; done_B < size_B && (page = translate(space, address + done_B));) {
        const size_t offset_B = (address + done_B) % QN_PAGE_B;
        const size_t length_B = QN_MIN(size_B - done_B, QN_PAGE_B - offset_B);
        memcpy(bytes + done_B, page_at(space->view, page) + offset_B, length_B);
        done_B += length_B;
    }
    return done_B;
}

static size_t read_context(const struct qn_gpu_memory *memory, uint64_t address, void *bytes,
                           size_t size_B)
{
    const struct qn_firmware_space *space = memory->space;
    const bool is_item = address >= QN_HW_KERNEL_PAGES_BASE && address < QN_HW_KERNEL_PAGES_END;
    if (address >> QN_HW_ADDRESS_BITS || (is_item && space->hides_items))
        return 0;
    return read_mapped(space, address, bytes, size_B);
}

void qn_open_context(struct qn_firmware_space *space, const struct qn_firmware_view *view,
                     uint64_t context)
{
    const uint64_t root =
        context < QN_HW_UAT_CONTEXTS ? entry_of(view, view->context_table, 2 * context) : 0;
    *space = (struct qn_firmware_space){
        .memory = {.read = read_context,
                   .space = space,
                   .store = view->store,
                   .held_B = view->state->pages.count * QN_PAGE_B},
        .view = view,
        .root = root & QN_HW_UAT_ROOT_VALID ? root & QN_HW_UAT_ADDRESS_MASK : 0,
    };
}

bool qn_firmware_read(const struct qn_firmware_view *view, uint64_t address, void *bytes,
                      size_t size_B)
{
    const struct qn_firmware_space space = {.view = view, .root = view->firmware_table};
    memset(bytes, 0, size_B);
    return address - QN_HW_HOST_WINDOW_BASE < QN_HW_HOST_WINDOW_SIZE_B &&
           read_mapped(&space, address, bytes, size_B) == size_B;
}

uint64_t qn_firmware_word(const struct qn_firmware_view *view, uint64_t address, size_t size_B)
{
    uint64_t word = 0;
    qn_firmware_read(view, address, &word, size_B);
    return word;
}
