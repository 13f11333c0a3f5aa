/* What must be true of all emitted code, over the shaders in QUINCE_SHADERS and random programs. */
#include <glob.h>

#include "isa/check.h"
#include "random/random_program.h"
#include "support/test.h"
#include "tools/compile/tool.h"
#include "util/os_file.h"

#define RANDOM_PROGRAMS 20
#define MAX_PROGRAMS 512

static struct compiled {
    char name[64];
    struct qn_isa_program program;
    uint8_t *bytes;
} programs[MAX_PROGRAMS];
static unsigned program_count;

static void add_program(const char *name, enum qn_isa_program_kind kind, const uint8_t *bytes,
                        size_t size_B)
{
    struct compiled *compiled = &programs[program_count++];
    struct qn_hazard hazard;

    assert_true(program_count <= MAX_PROGRAMS);
    snprintf(compiled->name, sizeof(compiled->name), "%s", name);
    compiled->bytes = memcpy(malloc(size_B), bytes, size_B);
    assert_true(qn_isa_program_decode(&compiled->program, kind, bytes, size_B, &hazard));
    compiled->program.cautious = true;
    assert_int_equal(compiled->program.size_B, size_B);
}

static void add_shader(enum qn_isa_program_kind kind, const char *name, struct qn_shader *shader)
{
    add_program(name, kind, shader->code, shader->info.body_size_B);
    if (shader->info.preamble_size_B) {
        add_program(name, QN_ISA_PROGRAM_LAUNCH, shader->code + shader->info.body_size_B,
                    shader->info.preamble_size_B);
    }
    qn_shader_destroy(shader);
}

static void add_source(const char *name, gl_shader_stage stage, const char *source, bool elaborate)
{
    struct qn_compile_options options = {.samples = elaborate ? 4 : 1, .blend = elaborate};
    struct qn_compiled_file file = {.name = name};

    assert_true(qn_compile_source(&file, &options, stage, source));
    if (stage == MESA_SHADER_COMPUTE)
        add_shader(QN_ISA_PROGRAM_COMPUTE, name, file.shader);
    else
        add_shader(stage == MESA_SHADER_VERTEX ? QN_ISA_PROGRAM_VERTEX : QN_ISA_PROGRAM_FRAGMENT,
                   name, file.shader);
    ralloc_free(file.glsl);
}

static void add_corpus(const char *extension, gl_shader_stage stage)
{
    char pattern[PATH_MAX];
    glob_t found;

    snprintf(pattern, sizeof(pattern), "%s/*.%s", getenv("QUINCE_SHADERS"), extension);
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char *source = os_read_file(found.gl_pathv[i], NULL);

        for (int elaborate = 0; elaborate <= (stage == MESA_SHADER_FRAGMENT); elaborate++)
            add_source(strrchr(found.gl_pathv[i], '/') + 1, stage, source, elaborate);
        free(source);
    }
    globfree(&found);
}

static int compile_all(void **state)
{
    const struct qn_tile_format tile = {{PIPE_FORMAT_R8G8B8A8_UNORM, PIPE_FORMAT_R16G16_FLOAT},
                                        .samples = 4};

    (void)state;
    glsl_type_singleton_init_or_ref();
    add_corpus("vert", MESA_SHADER_VERTEX);
    add_corpus("frag", MESA_SHADER_FRAGMENT);
    add_corpus("comp", MESA_SHADER_COMPUTE);
    add_shader(QN_ISA_PROGRAM_FRAGMENT, "background",
               qn_compile_background(&(struct qn_background_key){tile, 1, 2, true, 0}));
    add_shader(QN_ISA_PROGRAM_END_OF_TILE, "end of tile",
               qn_compile_end_of_tile(&(struct qn_end_of_tile_key){tile, 3, true}));

    for (uint32_t seed = 0; seed < RANDOM_PROGRAMS; seed++) {
        struct random_program *random = random_program_create(seed);
        char name[32];

        snprintf(name, sizeof(name), "seed %u", seed);
        if (random->in_vertex_stage)
            add_source(name, MESA_SHADER_VERTEX, random->vertex_source, false);
        else
            add_source(name, MESA_SHADER_FRAGMENT, random->fragment_source, false);
        random_program_destroy(random);
    }
    return 0;
}

static int free_all(void **state)
{
    (void)state;
    for (struct compiled *c = programs; c < programs + program_count; c++) {
        qn_isa_program_finish(&c->program);
        free(c->bytes);
    }
    glsl_type_singleton_decref();
    return 0;
}

static void fail_at(const struct compiled *c, uint32_t index, const char *what)
{
    char text[QN_INSTR_TEXT_SIZE];

    qn_instr_format(&c->program.instrs[index], text);
    fail_msg("%s, +%#x: `%s` %s", c->name, c->program.offsets_B[index], text, what);
}

static void only_forms_that_ran_on_silicon_are_emitted(void **state)
{
    (void)state;
    for (const struct compiled *c = programs; c < programs + program_count; c++) {
        for (uint32_t i = 0; i < c->program.count; i++) {
            if (!qn_isa_evidence_is_proven(qn_instr_evidence(&c->program.instrs[i])))
                fail_at(c, i, "is only observed or inferred");
        }
    }
}

static void the_hazard_checker_accepts_it(void **state)
{
    struct qn_isa_program_needs needs;
    struct qn_hazard hazard;

    (void)state;
    for (const struct compiled *c = programs; c < programs + program_count; c++) {
        if (!qn_check_program(&c->program, &needs, &hazard))
            fail_msg("%s: %s: %s", c->name, hazard.instruction, hazard.message);
    }
}

static void it_survives_disassembly_and_assembly(void **state)
{
    (void)state;
    for (const struct compiled *c = programs; c < programs + program_count; c++) {
        unsigned flags = c->program.kind == QN_ISA_PROGRAM_LAUNCH ? QN_DISASM_LAUNCH : 0;
        struct qn_text_error error;
        size_t length, size_B;
        char *text;
        FILE *out = open_memstream(&text, &length);

        assert_int_equal(qn_disassemble(out, c->bytes, c->program.size_B, flags), 0);
        fclose(out);

        uint8_t *bytes = qn_assemble(text, length, &size_B, &error);

        if (!bytes)
            fail_msg("%s, line %u: %s", c->name, error.line, error.message);
        assert_int_equal(size_B, c->program.size_B);
        assert_memory_equal(bytes, c->bytes, size_B);
        free(bytes);
        free(text);
    }
}

static bool is_loop_entry(const struct qn_isa_program *program, uint32_t index)
{
    for (uint32_t i = index; i < program->count; i++) {
        if (program->instrs[i].op == QN_OP_JMP_ANY && program->targets[i] == index)
            return true;
    }
    return program->instrs[index].op == QN_OP_IF && program->instrs[index].levels == 2;
}

/* Whether an instruction uses a register that one before it has left pending on the slot. */
static bool uses_pending_result(const struct qn_isa_program *program, uint32_t wait_index,
                                const struct qn_instr *user, unsigned slot)
{
    struct qn_gpr_access uses = qn_instr_gpr_access(user);

    for (const struct qn_instr *earlier = &program->instrs[wait_index];
         earlier-- > program->instrs;) {
        struct qn_gpr_set written = qn_instr_gpr_access(earlier).written;

        for (unsigned w = 0; w < QN_ARRAY_SIZE(written.word) && earlier->slot == slot; w++) {
            if (written.word[w] & (uses.read.word[w] | uses.written.word[w]))
                return true;
        }
        if (earlier->wait & QN_WAIT(slot))
            break;
    }
    return false;
}

/* A part of a shader ends so, since it knows nothing of the next. */
static bool leaves_nothing_pending(const struct qn_isa_program *program, uint32_t index)
{
    unsigned pending = 0;

    for (const struct qn_instr *i = program->instrs; i <= &program->instrs[index]; i++)
        pending = (pending & ~i->wait) | (i->slot ? QN_WAIT(i->slot) : 0);
    return program->instrs[index].op == QN_OP_WAIT && !pending;
}

/* The waits for which the program's text alone need show no reason. */
static bool is_precaution(const struct qn_isa_program *program, uint32_t index, unsigned slot)
{
    uint32_t next = index + (program->instrs[index].op == QN_OP_WAIT);
    const struct qn_instr *guarded = &program->instrs[next];

    if (uses_pending_result(program, index, guarded, slot))
        return false;
    if (program->kind != QN_ISA_PROGRAM_COMPUTE && leaves_nothing_pending(program, index))
        return true;
    switch (guarded->op) {
    case QN_OP_ST: /* These may overtake a load of the same address. */
    case QN_OP_ATOM:
    case QN_OP_TGST:
    case QN_OP_TGATOM:
    case QN_OP_PST:
    case QN_OP_ACQ: /* Apple's code lets some results stay pending across these. */
    case QN_OP_FENCE:
    case QN_OP_TLD: /* The known driver drains before these, for no known reason. */
    case QN_OP_TST:
        return true;
    case QN_OP_COV: /* The proven sequence waits again after it has acquired the tests. */
    case QN_OP_ZS:
        return program->instrs[next - 1].op == QN_OP_ACQ;
    default:
        /* It makes room on a slot, or follows the proven way into a loop. */
        return guarded->slot == slot || is_loop_entry(program, next);
    }
}

static void removing_any_needed_wait_is_caught(void **state)
{
    struct qn_isa_program_needs needs;
    struct qn_hazard hazard;
    unsigned caught = 0, precautions = 0;

    (void)state;
    for (struct compiled *c = programs; c < programs + program_count; c++) {
        for (uint32_t i = 0; i < c->program.count && strncmp(c->name, "seed", 4) != 0; i++) {
            struct qn_instr *instr = &c->program.instrs[i];

            u_foreach_bit(bit, instr->wait) {
                instr->wait ^= 1u << bit;

                bool accepted = qn_check_program(&c->program, &needs, &hazard);

                instr->wait ^= 1u << bit;
                if (accepted && !is_precaution(&c->program, i, bit + 1))
                    fail_at(c, i, "can lose a wait unnoticed");
                *(accepted ? &precautions : &caught) += 1;
            }
        }
    }
    print_message("%u removals caught; %u waits are precautions\n", caught, precautions);
    assert_true(caught > 4 * precautions);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_forms_that_ran_on_silicon_are_emitted),
        cmocka_unit_test(the_hazard_checker_accepts_it),
        cmocka_unit_test(it_survives_disassembly_and_assembly),
        cmocka_unit_test(removing_any_needed_wait_is_caught),
    };

    return cmocka_run_group_tests(tests, compile_all, free_all);
}
