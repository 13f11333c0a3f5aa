/* Cuts one shader of a ray-tracing pipeline into pieces, and puts on the stack what they share. */
#include "driver/compiler/passes/passes.h"
#include "driver/rays/pipeline.h"
#include "driver/rays/values.h"
#include "nir_serialize.h"
#include "util/mesa-blake3.h"

#define FRAME_ALIGN_B 16
#define PIECE_BITS 16 /* of a key */

/* ---- Before the front end ---- */

static bool varies(const nir_tex_instr *tex, nir_tex_src_type type)
{
    const int index = nir_tex_instr_src_index(tex, type);
    return index >= 0 && nir_deref_instr_has_indirect(nir_src_as_deref(tex->src[index].src));
}

/* The lanes in one shader may come from different records and calls, which no application can
 * foresee. */
static bool distrust_index(UNUSED nir_builder *b, nir_instr *instr, UNUSED void *data)
{
    if (instr->type != nir_instr_type_tex)
        return false;
    nir_tex_instr *tex = nir_instr_as_tex(instr);
    tex->texture_non_uniform |= varies(tex, nir_tex_src_texture_deref);
    tex->sampler_non_uniform |= varies(tex, nir_tex_src_sampler_deref);
    return true;
}

void qn_prepare_ray_shader(nir_shader *nir)
{
    NIR_PASS(_, nir, nir_shader_instructions_pass, distrust_index, nir_metadata_all, NULL);
}

/* ---- Afterwards ---- */

static nir_def *frame(nir_builder *b)
{
    return nir_load_scratch_base_ptr(b, 1, 64, .base = 1);
}

static nir_def *address_of(nir_builder *b, const nir_variable *variable, UNUSED void *data)
{
    if (variable->data.mode == nir_var_function_temp)
        return nir_iadd_imm(b, frame(b), variable->data.driver_location);
    if (variable->data.mode == nir_var_shader_call_data) {
        return nir_load_global(b, nir_iadd_imm(b, frame(b), QN_CALL_MEMBER_B(payload_address)),
                               sizeof(uint64_t), 1, 64);
    }
    return nir_iadd_imm(b, frame(b),
                        b->shader->info.stage == MESA_SHADER_CLOSEST_HIT
                            ? QN_CALL_MEMBER_B(attributes)
                            : QN_CALL_MEMBER_B(candidate_attributes));
}

static bool is_call(const nir_instr *instr)
{
    const nir_intrinsic_op op = instr->type == nir_instr_type_intrinsic
                                    ? nir_instr_as_intrinsic(instr)->intrinsic
                                    : nir_intrinsic_nop;
    return op == nir_intrinsic_trace_ray || op == nir_intrinsic_execute_callable;
}

static bool has_calls(nir_shader *nir)
{
    nir_foreach_block(block, nir_shader_get_entrypoint(nir)) {
        nir_foreach_instr(instr, block) {
            if (is_call(instr))
                return true;
        }
    }
    return false;
}

/* The next trace overwrites what these read. */
static bool read_at_start(nir_builder *b, nir_intrinsic_instr *intr, UNUSED void *data)
{
    return qn_is_ray_value(intr) && nir_instr_move(nir_before_impl(b->impl), &intr->instr);
}

/* A handle is a vector with constants in it, which the compiler must still see. */
static bool is_vector(nir_instr *instr, UNUSED void *data)
{
    return instr->type == nir_instr_type_alu && nir_op_is_vec(nir_instr_as_alu(instr)->op);
}

static bool fits_one_access(unsigned align_mul, unsigned align_offset, unsigned bit_size,
                            unsigned components, int64_t hole_B, UNUSED nir_intrinsic_instr *low,
                            UNUSED nir_intrinsic_instr *high, UNUSED void *data)
{
    return bit_size == 32 && components <= 4 && hole_B <= 0 &&
           nir_combined_align(align_mul, align_offset) >= sizeof(uint32_t);
}

static bool note_frame(UNUSED nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
    struct qn_ray_shader *shader = data;
    if (intr->intrinsic == nir_intrinsic_rt_resume)
        shader->stack_B =
            MAX2(shader->stack_B, nir_intrinsic_stack_size(intr) + sizeof(struct qn_ray_call));
    return false;
}

static bool cut_into_pieces(struct qn_ray_shader *shader, nir_shader *nir, bool calls)
{
    const nir_lower_shader_calls_options options = {
        .address_format = nir_address_format_64bit_global,
        .stack_alignment = FRAME_ALIGN_B,
        .vectorizer_callback = fits_one_access,
        .should_remat_callback = is_vector,
    };
    nir_shader **later = NULL;
    uint32_t count = 0;

    if (calls) {
        NIR_PASS(_, nir, nir_shader_intrinsics_pass, read_at_start, nir_metadata_control_flow,
                 NULL);
        nir_lower_shader_calls(nir, &options, &later, &count, shader);
    }
    shader->pieces = ralloc_array(shader, nir_shader *, count + 1);
    if (!shader->pieces)
        return false;
    shader->piece_count = count + 1;
    for (uint32_t i = 0; i <= count; i++) {
        shader->pieces[i] = i ? later[i - 1] : nir;
        nir_shader_intrinsics_pass(shader->pieces[i], note_frame, nir_metadata_all, shader);
    }
    return true;
}

/* The top bit keeps keys apart from the few that link.c has of its own. */
static uint64_t key_of_bytes(const void *bytes, size_t size_B)
{
    blake3_hash hash;
    uint64_t key;
    _mesa_blake3_compute(bytes, size_B, hash);
    memcpy(&key, hash, sizeof(key));
    return (key | BITFIELD64_BIT(63)) & ~BITFIELD64_MASK(PIECE_BITS);
}

static bool make_key(struct qn_ray_shader *shader, const nir_shader *nir)
{
    struct blob blob;
    blob_init(&blob);
    nir_serialize(&blob, nir, true);
    shader->key = key_of_bytes(blob.data, blob.size);

    const bool is_whole = !blob.out_of_memory;
    blob_finish(&blob);
    return is_whole;
}

struct qn_ray_shader *qn_ray_shader_create(nir_shader *nir)
{
    struct qn_ray_shader *shader = rzalloc(NULL, struct qn_ray_shader);
    if (!shader) {
        ralloc_free(nir);
        return NULL;
    }
    ralloc_steal(shader, nir);
    shader->references = 1;
    shader->stage = nir->info.stage;

    /* A shader that calls nothing keeps its own variables as any other shader does. */
    const bool calls = has_calls(nir);
    qn_nir_move_variables_to_memory(nir,
                                    nir_var_shader_call_data | nir_var_ray_hit_attrib |
                                        (calls ? nir_var_function_temp : 0),
                                    address_of, NULL);
    if (make_key(shader, nir) && cut_into_pieces(shader, nir, calls))
        return shader;
    ralloc_free(shader);
    return NULL;
}

struct qn_ray_shader *qn_ray_shader_ref(struct qn_ray_shader *shader)
{
    if (shader)
        shader->references++;
    return shader;
}

void qn_ray_shader_unref(struct qn_ray_shader *shader)
{
    if (shader && --shader->references == 0)
        ralloc_free(shader);
}

struct qn_ray_handle qn_ray_group_handle(const struct qn_ray_group *group)
{
    const uint64_t keys[] = {group->any_hit ? group->any_hit->key : 0,
                             group->intersection ? group->intersection->key : 0};
    return (struct qn_ray_handle){
        .main_key = group->main ? group->main->key : 0,
        .traversal_key = keys[0] || keys[1] ? key_of_bytes(keys, sizeof(keys)) : 0,
    };
}
