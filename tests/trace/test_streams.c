/* The decoder on streams as Apple's driver writes them. */
#include <jansson.h>
#include <stdlib.h>

#include "support/vectors.h"
#include "tools/trace/decode.h"

#define CTX UINT64_C(0x1000000000)
#define RECORDS_B 0x400 /* where they start; the stream is at 0 */

static uint8_t context[2 * RECORDS_B];

/* All other memory is zeros. */
static size_t read_context(const struct qn_gpu_memory *memory, uint64_t address, void *bytes,
                           size_t size_B)
{
    (void)memory;
    for (size_t i = 0; i < size_B; i++)
        ((uint8_t *)bytes)[i] =
            address + i - CTX < sizeof(context) ? context[address + i - CTX] : 0;
    return size_B;
}

static const struct qn_gpu_memory memory = {read_context, .held_B = sizeof(context)};

/* Gives the record's size. */
static size_t assert_known(const char *name, const struct qn_hw_record *record,
                           const uint8_t *bytes)
{
    assert_non_null(record);
    struct qn_node *node = qn_node_add(NULL, QN_NODE_RECORD, record->name);
    qn_node_fill(node, record, bytes);
    if (node->problems.count)
        fail_msg("%s: %s: %s", name, record->name, node->problems.items[0]);
    qn_node_destroy(node);
    return record->size_B;
}

static size_t check_blocks(const char *name, size_t size_B)
{
    struct qn_stream_walk walk = {.memory = &memory, .address = CTX};
    while (walk.address < CTX + size_B && qn_stream_walk_next(&walk))
        assert_known(name, walk.block.record, walk.block.bytes);
    return walk.address - CTX;
}

static size_t check_records(const char *name, size_t size_B)
{
    size_t at_B = 0;
    while (at_B < size_B) {
        uint32_t header;
        memcpy(&header, &context[at_B], sizeof(header));
        at_B += assert_known(name, qn_ppp_record(header), &context[at_B]);
        if (qn_ppp_record(header) != &qn_hw_ppp_viewports_record)
            continue;
        at_B += assert_known(name, &qn_hw_region_clip_record, &context[at_B]);
        at_B += assert_known(name, &qn_hw_viewport_control_record, &context[at_B]);
        at_B += assert_known(name, &qn_hw_viewport_record, &context[at_B]);
    }
    return at_B;
}

/* Gives the bytes that it accounts for. */
static size_t check_piece(const char *name, const char *kind, size_t size_B)
{
    if (!strcmp(kind, "vdm"))
        return check_blocks(name, size_B);
    if (!strcmp(kind, "ppp"))
        return check_records(name, size_B);
    if (!strcmp(kind, "stencil"))
        return assert_known(name, &qn_hw_stencil_record, context);
    if (!strcmp(kind, "depth_bias"))
        return assert_known(name, &qn_hw_depth_bias_record, context);

    size_t at_B = assert_known(name, &qn_hw_coefficient_header_record, context);
    while (at_B < size_B)
        at_B += assert_known(name, &qn_hw_coefficient_binding_record, &context[at_B]);
    return at_B;
}

static void recorded_pieces_have_no_unknown_bit(void **state)
{
    (void)state;
    FILE *file = qn_vectors_open("streams.jsonl");
    unsigned pieces = 0;
    for (json_t *piece; (piece = json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL)); pieces++) {
        const char *name, *kind, *bytes;
        assert_int_equal(
            json_unpack(piece, "{s:s, s:s, s:s}", "name", &name, "kind", &kind, "bytes", &bytes),
            0);
        memset(context, 0, sizeof(context));
        const size_t size_B = qn_hex_bytes(bytes, context, sizeof(context));
        assert_int_equal(check_piece(name, kind, size_B), size_B);
        json_decref(piece);
    }
    fclose(file);
    assert_true(pieces >= 23);
}

static const struct qn_node *find_draw(const struct qn_node *node, uint32_t number)
{
    if (node->fold && node->number == number)
        return node;
    const struct qn_node *found = NULL;
    for (size_t i = 0; !found && i < node->children.count; i++)
        found = find_draw(node->children.items[i], number);
    return found;
}

static void a_draw_names_the_state_that_it_keeps(void **state)
{
    (void)state;
    static const uint32_t records[] = {0x00200000, 0x480, 0x00410000, 0, 0x80};
    static const uint32_t stream[] = {
        0x200,      RECORDS_B,
        0x300,      RECORDS_B + 8,
        0x61c40600, 3,
        1,          0, /* sends both */
        0x300,      RECORDS_B + 8,
        0x61c40600, 3,
        1,          3, /* sends the second */
        0xc0000000,
    };
    memcpy(context, stream, sizeof(stream));
    memcpy(context + RECORDS_B, records, sizeof(records));

    struct qn_node *root = qn_node_add(NULL, QN_NODE_GROUP, "root");
    qn_decode_render(qn_decoder_create(root, &memory, false, 0, 0), root,
                     &(struct drm_asahi_cmd_render){.vdm_ctrl_stream_base = CTX});
    assert_int_equal(find_draw(root, 0)->values.count, 0);
    assert_int_equal(find_draw(root, 1)->values.count, 1);
    assert_string_equal(find_draw(root, 1)->values.items[0].name, "ppp_cull");
    qn_node_destroy(root);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(recorded_pieces_have_no_unknown_bit),
                                       cmocka_unit_test(a_draw_names_the_state_that_it_keeps)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
