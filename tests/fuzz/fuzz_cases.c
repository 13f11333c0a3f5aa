/* Fuzzes the case reader of `quince exec`: it must always move on, and whatever it accepts must be
 * within the bounds that running and judging a case rely on. */
#include <stdlib.h>

#include "hw/packets.h"
#include "tools/cli/exec_case.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_B);

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void check_case(const struct qn_case *test)
{
    uint64_t group = (uint64_t)test->group_size[0] * test->group_size[1] * test->group_size[2];
    const struct qn_case_program *program = &test->program;

    require(program->body.size_B > 0 && program->body.size_B % 2 == 0);
    require(program->shared_B <= QN_HW_MAX_SHARED_B && program->frame_B <= QN_HW_MAX_SCRATCH_B);
    if (program->kind == QN_ISA_PROGRAM_COMPUTE)
        require(group >= 1 && group <= QN_HW_MAX_WORKGROUP_THREADS);
    else
        require(test->draw.partner.body.size_B > 0 && test->draw.vertices > 0);
    for (size_t i = 0; i < test->expectation_count; i++) {
        const struct qn_case_expectation *expect = &test->expectations[i];
        const struct qn_case_words *memory = qn_case_memory(test, expect->place, expect->index);
        require(memory && (uint64_t)expect->offset + expect->values.count <= memory->count);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_B)
{
    /* The command refuses text with a NUL before it gets here. */
    char *text = strndup((const char *)data, size_B);
    struct qn_case_reader reader = {text, text + strlen(text), .line = 1};
    struct qn_case_error error;
    struct qn_case test;

    for (const char *last = text;; last = reader.next) {
        enum qn_case_status status = qn_case_read(&reader, &test, &error);
        if (status == QN_CASE_END)
            break;
        require(reader.next > last && reader.next <= reader.end);
        if (status == QN_CASE_INVALID) {
            require(error.line >= 1 && error.message[0]);
            continue;
        }
        check_case(&test);
        qn_case_finish(&test);
    }
    free(text);
    return 0;
}
