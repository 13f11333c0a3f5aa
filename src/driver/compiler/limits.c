/* Tells how near a shader is to the limits of the hardware.
 *
 * OpenGL must refuse a shader when it is linked. But compiling on another thread gives the answer
 * too late, and the state that it will be drawn with is not yet known. So each safe bound here is a
 * part of the real limit, with room for all that the passes add.
 */
#include "driver/compiler/backend/passes.h"
#include "driver/compiler/passes/passes.h"

#define SAFE_DEPTH 24
#define SAFE_ARRAYS_B 8192
#define SAFE_VALUE_WORDS 4096
#define SAFE_VARYING_SLOTS (QN_MAX_VARYING_WORDS / 4 / 2) /* Each may be passed in two ways. */

#define CLIP_DISTANCES 8
/* At most the facing of an outline, the instance for its stipple, and a position to smooth it. */
#define ADDED_OUTPUT_WORDS (1 + 1 + 4)
#define SAFE_OUTPUT_SLOTS ((QN_NUM_PUB_WORDS - CLIP_DISTANCES - ADDED_OUTPUT_WORDS) / 4)

/* The code that state adds to a shader keeps at most this many more values in use. */
#define ADDED_VALUE_WORDS 48

/* Stops counting past the bound, so that it cannot run out of stack. */
static bool nests_deeply(const struct exec_list *list, unsigned depth)
{
    foreach_list_typed(nir_cf_node, node, node, list)
    {
        if (node->type == nir_cf_node_block)
            continue;
        if (depth == SAFE_DEPTH)
            return true;
        if (node->type == nir_cf_node_loop
                ? nests_deeply(&nir_cf_node_as_loop(node)->body, depth + 1)
                : nests_deeply(&nir_cf_node_as_if(node)->then_list, depth + 1) ||
                      nests_deeply(&nir_cf_node_as_if(node)->else_list, depth + 1))
            return true;
    }
    return false;
}

static uint64_t variable_size_B(const nir_variable *variable)
{
    unsigned size_B, alignment_B;

    glsl_get_natural_size_align_bytes(variable->type, &size_B, &alignment_B);
    return size_B;
}

static uint64_t value_words(nir_function_impl *impl)
{
    uint64_t words = 0;

    nir_foreach_block(block, impl) {
        nir_foreach_instr(instr, block) {
            const nir_def *def = nir_instr_def(instr);

            if (def && instr->type != nir_instr_type_load_const)
                words += (uint64_t)def->num_components * DIV_ROUND_UP(def->bit_size, 32);
        }
    }
    return words;
}

bool qn_shader_may_exceed_limits(const nir_shader *nir)
{
    nir_function_impl *impl = nir_shader_get_entrypoint(nir);
    uint64_t arrays_B = nir->scratch_size;

    nir_foreach_variable_with_modes(variable, nir, nir_var_shader_temp)
        arrays_B += variable_size_B(variable);
    nir_foreach_function_temp_variable(variable, impl) arrays_B += variable_size_B(variable);
    return !exec_list_is_singular(&nir->functions) || arrays_B > SAFE_ARRAYS_B ||
           value_words(impl) > SAFE_VALUE_WORDS || nests_deeply(&impl->body, 0) ||
           util_bitcount64(nir->info.outputs_written) > SAFE_OUTPUT_SLOTS ||
           (nir->info.stage == MESA_SHADER_FRAGMENT &&
            util_bitcount64(nir->info.inputs_read) > SAFE_VARYING_SLOTS);
}

bool qn_shader_is_near_limits(const nir_shader *nir, const struct qn_shader_info *compiled)
{
    return compiled->frame_size_B > 4 * QN_MAX_FRAME_WORDS / 2 ||
           nests_deeply(&nir_shader_get_entrypoint(nir)->body, 0);
}

/* An output that only transform feedback reads does not count. */
static void note_output(uint8_t components[QN_OUTPUT_SLOTS], const nir_intrinsic_instr *store)
{
    const nir_io_semantics io = nir_intrinsic_io_semantics(store);

    if (!io.no_varying || io.location < VARYING_SLOT_VAR0) {
        components[io.location + nir_src_as_uint(store->src[1])] |=
            nir_intrinsic_write_mask(store) << nir_intrinsic_component(store);
    }
}

static unsigned take_words(uint8_t components[QN_OUTPUT_SLOTS], unsigned slot)
{
    unsigned words = util_bitcount(components[slot]);

    components[slot] = 0;
    return words;
}

/* A geometry shader may use all of the hardware's words, so only what it asks for is counted. */
static unsigned count_output_words(const nir_shader *nir)
{
    uint8_t components[QN_OUTPUT_SLOTS] = {[VARYING_SLOT_POS] = BITFIELD_MASK(4)};

    nir_foreach_block(block, nir_shader_get_entrypoint(nir)) {
        nir_foreach_instr(instr, block) {
            if (instr->type == nir_instr_type_intrinsic &&
                nir_instr_as_intrinsic(instr)->intrinsic == nir_intrinsic_store_output)
                note_output(components, nir_instr_as_intrinsic(instr));
        }
    }

    const bool is_vertex = nir->info.stage == MESA_SHADER_VERTEX;
    const bool has_planes = take_words(components, VARYING_SLOT_CLIP_VERTEX) || is_vertex;
    const bool has_size = take_words(components, VARYING_SLOT_PSIZ);
    unsigned words = take_words(components, VARYING_SLOT_CLIP_DIST0) +
                     take_words(components, VARYING_SLOT_CLIP_DIST1);

    if (!words && has_planes)
        words = CLIP_DISTANCES;
    if (is_vertex)
        words += ADDED_OUTPUT_WORDS + has_size;
    else
        words += has_size || nir->info.gs.output_primitive == MESA_PRIM_POINTS;
    take_words(components, VARYING_SLOT_EDGE);
    for (unsigned slot = 0; slot < QN_OUTPUT_SLOTS; slot++)
        words += take_words(components, slot);
    return words;
}

bool qn_shader_leaves_room_for_state(const nir_shader *nir, const struct qn_shader_info *compiled,
                                     struct qn_compile_error *error)
{
    const bool could_spill_more = compiled->statistics.spills ||
                                  compiled->statistics.registers + ADDED_VALUE_WORDS > QN_NUM_GPRS;
    const unsigned frame_limit_B = 4 * (QN_MAX_FRAME_WORDS - ADDED_VALUE_WORDS);

    if (could_spill_more && compiled->frame_size_B > frame_limit_B) {
        qn_compile_fail(error,
                        "local variables and arrays take %u bytes at once, and the limit is %u",
                        compiled->frame_size_B, frame_limit_B);
        return false;
    }
    if (nir->info.stage != MESA_SHADER_VERTEX && nir->info.stage != MESA_SHADER_GEOMETRY)
        return true;

    const unsigned words = count_output_words(nir);

    if (words > QN_NUM_PUB_WORDS) {
        qn_compile_fail(error,
                        "the %s shader's outputs take %u components, with those kept for clipping "
                        "and for points and lines, and the limit is %u",
                        _mesa_shader_stage_to_string(nir->info.stage), words, QN_NUM_PUB_WORDS);
    }
    return words <= QN_NUM_PUB_WORDS;
}
