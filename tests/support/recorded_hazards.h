/* The rule that each recorded program breaks, of those that are not strict. The tests in Python
 * read this table too. */
#pragma once

static const struct {
    const char *name, *rule;
} recorded_hazards[] = {
    {"f2i_byte7_08", "reserved-value"},          {"fma_addend_81", "unknown-bits"},
    {"fneg_byte5_08", "unwritten-read"},         {"logic_table_1f_0_8", "reserved-value"},
    {"iadd_imm_0002", "unknown-bits"},           {"iadd_imm_fe1f", "unknown-bits"},
    {"iadd_dest_moved", "unwritten-read"},       {"store_byte_stride", "misaligned-access"},
    {"load_scale_1", "misaligned-access"},       {"load_scale_2", "misaligned-access"},
    {"load_byte_into_word", "unwritten-read"},   {"load_index_unwritten", "unwritten-read"},
    {"m4_release_kept", "unwritten-read"},       {"m4_release_released", "unwritten-read"},
    {"m4_release_kept_bit15", "unwritten-read"}, {"m4_release_released_bit15", "unwritten-read"},
    {"m4_release_b_kept", "unwritten-read"},     {"m4_unwritten_register", "unwritten-read"},
    {"m4_inline_30", "unwritten-read"},          {"m4_load_into_r7", "unwritten-read"},
    {"m4_load_into_r3", "unwritten-read"},       {"m4_load_into_r16", "unwritten-read"},
    {"m4_load_into_r20", "unwritten-read"},      {"m4_load_not_waited", "read-before-wait"},
    {"m4_load_wrong_slot", "read-before-wait"},  {"m4_released_index", "unwritten-read"},
    {"m4_chained_immediates", "unwritten-read"}, {"m4_float_loop_released", "released-read"},
};
