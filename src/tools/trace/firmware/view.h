/* Memory as the firmware and the GPU see it in a trace: through the page tables that it holds. */
#pragma once

#include "hw/firmware.h"
#include "tools/trace/decode.h"
#include "tools/trace/firmware/firmware.h"

struct qn_firmware_view {
    const struct qn_trace_state *state;
    struct qn_page_store *store;
    uint64_t context_table, firmware_table; /* physical addresses */
    unsigned flags;                         /* of the decoder */
    unsigned item_count;                    /* decoded so far */
};

/* One of the address spaces. It must stay where it is while `memory` is in use. */
struct qn_firmware_space {
    struct qn_gpu_memory memory;
    const struct qn_firmware_view *view;
    uint64_t root;    /* the physical address of its first table */
    bool hides_items; /* which the kernel maps into each context */
};

void qn_open_context(struct qn_firmware_space *space, const struct qn_firmware_view *view,
                     uint64_t context);
/* Reads in the firmware's own half. What is not mapped reads as zeros, and gives false. */
bool qn_firmware_read(const struct qn_firmware_view *view, uint64_t address, void *bytes,
                      size_t size_B);
uint64_t qn_firmware_word(const struct qn_firmware_view *view, uint64_t address, size_t size_B);

/* ---- objects.c ---- */

struct qn_object_type {
    const char *name;
    size_t size_B;
    const struct qn_hw_slot *slots;
    /* It holds more than its slots, such as tables or the firmware's own state. */
    bool is_open;
};

#define QN_OBJECT(name, NAME, is_open)                                                             \
    ((struct qn_object_type){#name, QN_HW_##NAME##_SIZE_B, qn_hw_##name##_slots, is_open})

/* Adds a node with an object's slots. Its bytes go to `copy`, unless that is NULL. */
struct qn_node *qn_add_object(const struct qn_firmware_view *view, struct qn_node *parent,
                              struct qn_object_type type, uint64_t address, void *copy);
/* Makes a problem of each word that is not zero, but lies in no slot or child of the node. */
void qn_note_strays(struct qn_node *node, struct qn_object_type type, const uint8_t *bytes);

/* ---- work.c ---- */

struct qn_work_ring {
    uint64_t address;
    uint32_t read, write;
};

/* Adds a work record with its queue, the items that it announces, and their commands. Vertex work
 * finds its other half through `fragment_ring`. */
void qn_add_work(struct qn_firmware_view *view, struct qn_node *parent, uint64_t address,
                 const struct qn_work_ring *fragment_ring);
