/* Seeded random instructions of every form keep the properties of properties.h. */
#include <stdlib.h>

#include "isa/forms.h"
#include "isa/text.h"
#include "properties.h"
#include "support/test.h"

#define INSTRS_PER_FORM 300

static uint64_t random_word(unsigned short seed[3])
{
    uint64_t high = (uint32_t)jrand48(seed);
    return high << 32 | (uint32_t)jrand48(seed);
}

/* Fills the form's fields at random, choosing listed codes so that most results decode. */
static struct qn_instr_bits random_instr(const struct qn_form *form, unsigned short seed[3])
{
    struct qn_instr_bits bits = form->base;
    uint64_t code = 0;
    for (const struct qn_field *field = form->fields; field < form->fields + form->num_fields;
         field++) {
        if (!field->mirror && field->codes)
            code = field->codes->rows[random_word(seed) % field->codes->count].code;
        else if (!field->mirror)
            code = random_word(seed) % 2 ? 0 : random_word(seed) >> random_word(seed) % 64;
        qn_place_write(&field->place, &bits, code);
    }
    for (unsigned position = 0; position < QN_NUM_OPERANDS; position++) {
        const struct qn_layout_list *list = &form->operands[position];
        const struct qn_isa_layout *layout = &list->layouts[random_word(seed) % list->count];
        for (unsigned i = 0; i < QN_BITS_WORDS; i++) {
            uint64_t sparse = random_word(seed);
            sparse &= random_word(seed) & layout->covered.word[i] & ~layout->select_mask.word[i];
            bits.word[i] |= layout->select.word[i] | layout->usual.word[i] | sparse;
        }
    }
    return bits;
}

static void check(const struct qn_instr_bits *bits, unsigned length_B)
{
    const char *broken = qn_broken_by_code((const uint8_t *)bits, length_B);
    char bytes[3 * QN_MAX_INSTR_B];
    qn_bytes_format((const uint8_t *)bits, length_B, bytes);
    if (broken)
        fail_msg("%s breaks this: %s", bytes, broken);
}

static void every_form_round_trips(void **state)
{
    (void)state;
    unsigned short seed[3] = {1, 2, 3};
    for (unsigned number = 1; number < QN_NUM_FORMS; number++) {
        const struct qn_form *form = &qn_forms[number];
        unsigned decoded = 0;
        for (unsigned i = 0; i < INSTRS_PER_FORM; i++) {
            struct qn_instr_bits bits = random_instr(form, seed);
            struct qn_instr instr;
            if (qn_decode((uint8_t *)&bits, form->length_B, false, &instr) == QN_DECODE_OK)
                decoded += instr.form == number;
            check(&bits, form->length_B);

            unsigned bit = random_word(seed) % (8u * form->length_B);
            bits.word[bit / 64] ^= UINT64_C(1) << bit % 64;
            check(&bits, form->length_B);
        }
        if (!decoded && form->op != QN_OP_OPAQUE)
            fail_msg("nothing decoded as %s", form->name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_form_round_trips)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
