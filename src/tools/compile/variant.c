/* Compiles a shader that has no pipeline round it, with the most ordinary state in its place. */
#include <time.h>

#include "nir_builder.h"
#include "tools/compile/tool.h"
#include "util/blend.h"

struct interface {
    uint8_t varying_masks[64]; /* By slot. */
    nir_alu_type colour_types[QN_MAX_ATTACHMENTS];
};

static bool note_output(nir_builder *b, nir_intrinsic_instr *store, void *data)
{
    struct interface *interface = data;

    if (store->intrinsic != nir_intrinsic_store_output)
        return false;

    unsigned slot = nir_intrinsic_io_semantics(store).location;

    if (b->shader->info.stage == MESA_SHADER_VERTEX)
        interface->varying_masks[slot] |= nir_intrinsic_write_mask(store)
                                          << nir_intrinsic_component(store);
    else if (slot == FRAG_RESULT_COLOR || slot >= FRAG_RESULT_DATA0)
        interface->colour_types[MAX2(slot, FRAG_RESULT_DATA0) - FRAG_RESULT_DATA0] =
            nir_intrinsic_src_type(store);
    return false;
}

/* Attributes are four words each, and the next stage reads every output. */
static void make_vertex_key(struct qn_vertex_key *key, const struct interface *interface,
                            const struct qn_shader_summary *summary)
{
    *key = (struct qn_vertex_key){
        .point_size = summary->writes_point_size ? QN_POINT_SIZE_SHADER : QN_POINT_SIZE_NONE,
    };
    u_foreach_bit(i, summary->attribute_mask)
        key->attributes[i] =
            (struct qn_attribute_key){.format = PIPE_FORMAT_R32G32B32A32_FLOAT, .alignment_B = 4};
    for (unsigned slot = VARYING_SLOT_VAR0; slot < ARRAY_SIZE(interface->varying_masks); slot++) {
        u_foreach_bit(i, interface->varying_masks[slot]) {
            if (key->varyings.smooth_count < QN_MAX_VARYING_WORDS)
                key->varyings.words[key->varyings.smooth_count++] = 4 * slot + i;
        }
    }
}

static enum pipe_format format_for(nir_alu_type type)
{
    if (type == nir_type_float32)
        return PIPE_FORMAT_R8G8B8A8_UNORM;
    return type == nir_type_int32 ? PIPE_FORMAT_R32G32B32A32_SINT : PIPE_FORMAT_R32G32B32A32_UINT;
}

static void make_fragment_key(struct qn_fragment_key *key, const struct interface *interface,
                              const struct qn_compile_options *options)
{
    const struct qn_blend_equation over = {PIPE_BLEND_ADD, PIPE_BLENDFACTOR_SRC_ALPHA,
                                           PIPE_BLENDFACTOR_INV_SRC_ALPHA};

    *key = (struct qn_fragment_key){.tile.samples = options->samples};
    for (unsigned i = 0; i < QN_MAX_ATTACHMENTS; i++) {
        if (interface->colour_types[i] == nir_type_invalid)
            continue;
        key->tile.formats[i] =
            options->format ? options->format : format_for(interface->colour_types[i]);
        if (options->blend)
            key->blend[i] = (struct qn_blend_key){.enabled = true, .rgb = over, .alpha = over};
        key->blend[i].write_mask = BITFIELD_MASK(4);
    }
}

static struct qn_shader *compile_variant(struct qn_compiled_file *file,
                                         const struct qn_compile_options *options,
                                         struct qn_compile_error *error)
{
    nir_shader *nir = file->glsl->nir;
    struct interface interface = {0};
    struct qn_shader_summary summary;
    struct qn_vertex_key vertex_key;
    struct qn_fragment_key fragment_key;

    if (!nir->info.io_lowered)
        nir_lower_io_passes(nir, true);
    nir_shader_intrinsics_pass(nir, note_output, nir_metadata_all, &interface);
    qn_preprocess_shader(nir, &summary);
    if (nir->info.stage != MESA_SHADER_COMPUTE || !qn_case_lower_bindings(&file->roots, file->glsl))
        qn_lower_gl_bindings(nir);
    switch (nir->info.stage) {
    case MESA_SHADER_VERTEX:
        make_vertex_key(&vertex_key, &interface, &summary);
        return qn_compile_vertex(nir, &summary, &vertex_key, error);
    case MESA_SHADER_FRAGMENT:
        make_fragment_key(&fragment_key, &interface, options);
        return qn_compile_fragment(nir, &summary, &fragment_key, error);
    default:
        return qn_compile_compute(nir, &(struct qn_compute_key){.roots = file->roots.layout},
                                  error);
    }
}

/* Mesa writes "0:line(column): text"; editors understand "file:line:column: text". */
static void print_log(const char *name, const char *log)
{
    while (*log) {
        int length = (int)strcspn(log, "\n");
        char *end;

        strtoul(log, &end, 10);

        unsigned long line = end > log && *end == ':' ? strtoul(end + 1, &end, 10) : 0;
        unsigned long column = end > log && *end == '(' ? strtoul(end + 1, &end, 10) : 0;

        if (end > log && !strncmp(end, "): ", 3))
            fprintf(stderr, "%s:%lu:%lu: %.*s\n", name, line, column, (int)(log + length - end - 3),
                    end + 3);
        else if (length)
            fprintf(stderr, "%s: %.*s\n", name, length, log);
        log += length + (log[length] == '\n');
    }
}

static double cpu_time_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

bool qn_compile_source(struct qn_compiled_file *file, const struct qn_compile_options *options,
                       gl_shader_stage stage, const char *source)
{
    struct qn_compile_error error;

    file->glsl_ms = -cpu_time_ms();
    file->glsl = qn_glsl_compile(stage, source);
    file->glsl_ms += cpu_time_ms();
    print_log(file->name, file->glsl->log);
    if (!file->glsl->nir)
        return false;
    file->quince_ms = -cpu_time_ms();
    file->shader = compile_variant(file, options, &error);
    file->quince_ms += cpu_time_ms();
    if (!file->shader)
        fprintf(stderr, "%s: error: %s\n", file->name, error.message);
    return file->shader;
}
