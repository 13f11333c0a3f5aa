/* Selects the words that the parts of a shader pass to each other.
 *
 * Word i travels in register i, and costs nothing if the allocator has put it there already. A
 * vertex's outputs are the exception: they wait in publication words for the epilog to commit them,
 * so there can be more of them than registers.
 */
#include "driver/compiler/backend/select.h"

static struct qn_ref receive(struct qn_selector *s, unsigned word)
{
    if (s->ir->options.place == QN_EPILOG && s->nir->info.stage == MESA_SHADER_VERTEX)
        return qn_ref_to(QN_FILE_PUB, word);

    assert(word < QN_MAX_PASSED_WORDS);
    if (s->received[word].file == QN_FILE_NONE) {
        struct qn_ir_instr *instr =
            qn_build(qn_after_phis(s->ir, s->blocks[0]), QN_IR_RECEIVE, 1, 0, NULL);

        instr->hw.output = (uint8_t)word;
        s->received[word] = instr->dest[0];
        s->ir->passed_words = MAX2(s->ir->passed_words, word + 1);
    }
    return s->received[word];
}

bool qn_select_passed_word(struct qn_selector *s, nir_intrinsic_instr *intr)
{
    if (intr->intrinsic == nir_intrinsic_load_passed_quince) {
        qn_words(s, &intr->def)[0] = receive(s, nir_intrinsic_base(intr));
        return true;
    }
    if (intr->intrinsic == nir_intrinsic_load_stack) {
        qn_select_result(s, intr);
        return true;
    }
    if (intr->intrinsic != nir_intrinsic_store_passed_quince)
        return false;

    assert(s->mask_depth == s->blocks[0]->mask_depth);
    assert((unsigned)nir_intrinsic_base(intr) == s->sent_count);
    assert(s->sent_count < QN_MAX_PASSED_WORDS);
    s->sent[s->sent_count++] = qn_words(s, intr->src[0].ssa)[0];
    return true;
}

void qn_send_passed_words(struct qn_selector *s)
{
    if (s->sent_count)
        qn_build(s->at, QN_IR_SEND, 0, s->sent_count, s->sent);
    s->ir->sent_words = s->sent_count;
    s->ir->passed_words = MAX2(s->ir->passed_words, s->sent_count);
}
