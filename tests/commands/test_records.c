/* The generated unpackers and printers, on words typed by hand. */
#include <stdlib.h>

#include "hw/images.h"
#include "hw/packets.h"
#include "support/test.h"

static void a_record_is_printed_in_plain_units(void **state)
{
    const uint32_t words[] = {0x61f30600, 0x00a00002, 3, 1, 0xfffffffe, 1, 1};
    struct qn_hw_vdm_draw_indexed draw;
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);

    (void)state;
    assert_true(qn_hw_vdm_draw_indexed_matches(words[0]));
    assert_false(qn_hw_vdm_draw_matches(words[0]));
    assert_null(qn_hw_vdm_draw_indexed_unpack(&draw, words));
    qn_hw_vdm_draw_indexed_print(out, &draw, 1);
    fclose(out);
    assert_string_equal(text, " primitive: triangles\n"
                              " restart: true\n"
                              " index_size: u16\n"
                              " indices: 0x10000a00002\n"
                              " count: 3\n"
                              " instances: 1\n"
                              " base_vertex: -2\n"
                              " last_word: 1\n");
    free(text);
}

static void unknown_bits_and_values_are_named(void **state)
{
    struct qn_hw_ppp_pass pass;
    struct qn_hw_texture texture;

    (void)state;
    assert_string_equal(
        qn_hw_ppp_pass_unpack(&pass, (uint32_t[]){0x02000049, 0x200, 0x07e00000, 0x07e00000, 0}),
        "ppp_pass: word 0 must be 0x02000048");
    assert_string_equal(qn_hw_ppp_pass_unpack(
                            &pass, (uint32_t[]){0x02000048, 0x40000200, 0x07e00000, 0x07e00000, 0}),
                        "control_b: pass_type has an unknown value");
    assert_string_equal(qn_hw_texture_unpack(&texture, (uint32_t[8]){0x76880a22, 0x02001c00}),
                        "texture: bits 0xc2000000 of word 1 must be 0x00000000");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_record_is_printed_in_plain_units),
        cmocka_unit_test(unknown_bits_and_values_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
