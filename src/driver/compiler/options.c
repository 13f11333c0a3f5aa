/* Tells Mesa's passes which operations the back end has. */
#include "driver/compiler/compiler.h"
#include "nir.h"
#include "util/u_call_once.h"

static const nir_shader_compiler_options options = {
    .fuse_ffma16 = true,
    .fuse_ffma32 = true,
    .lower_fdph = true,
    .lower_ffract = true,
    .lower_fisnormal = true,
    .lower_flrp16 = true,
    .lower_flrp32 = true,
    .lower_flrp64 = true,
    .lower_fminmax_signed_zero = true, /* Of two zeros, the hardware takes the second. */
    .lower_fmod = true,
    .lower_fpow = true,
    .lower_fsign = true,
    .lower_ldexp = true,
    .lower_scmp = true,
    .has_fsub = true,

    .lower_bitfield_extract = true,
    .lower_bitfield_insert = true,
    .lower_find_lsb = true,
    .lower_hadd = true,
    .lower_hadd64 = true,
    .lower_ifind_msb = true,
    .lower_insert_byte = true,
    .lower_insert_word = true,
    .lower_isign = true,
    .lower_mul_2x32_64 = true,
    .lower_mul_32x16 = true,
    .lower_uadd_carry = true,
    .lower_usub_borrow = true,
    .has_isub = true,
    /* The back end adds and selects pairs of words, and passes/subgroups.c sees to the rest. */
    .lower_int64_options =
        ~(nir_lower_iadd64 | nir_lower_bcsel64 | nir_lower_subgroup_shuffle64 |
          nir_lower_scan_reduce_bitwise64 | nir_lower_scan_reduce_iadd64 | nir_lower_vote_ieq64),

    .lower_pack_half_2x16 = true,
    .lower_unpack_half_2x16 = true,

    .lower_base_vertex = true,
    .lower_device_index_to_zero = true,
    .has_cs_global_id = true,
    .has_ddx_intrinsics = true,
    .scalarize_ddx = true,

    .lower_to_scalar = true,
    .lower_uniforms_to_ubo = true,
    .compact_arrays = true,
    /* These are in memory. */
    .support_indirect_inputs = BITFIELD_BIT(MESA_SHADER_TESS_CTRL) |
                               BITFIELD_BIT(MESA_SHADER_TESS_EVAL) |
                               BITFIELD_BIT(MESA_SHADER_GEOMETRY),
    .support_indirect_outputs = BITFIELD_BIT(MESA_SHADER_TESS_CTRL),
    .max_unroll_iterations = 32,
    .io_options = nir_io_has_intrinsics | nir_io_mediump_is_32bit |
                  nir_io_dont_use_pos_for_non_fs_varyings | /* The raster position reads it. */
                  nir_io_has_flexible_input_interpolation_except_flat,
};

const nir_shader_compiler_options *qn_nir_options(void)
{
    return &options;
}

static nir_shader_compiler_options demoting_options;

static void init_demoting_options(void)
{
    demoting_options = options;
    demoting_options.discard_is_demote = true;
}

const nir_shader_compiler_options *qn_nir_demoting_options(void)
{
    static util_once_flag once = UTIL_ONCE_FLAG_INIT;

    util_call_once(&once, init_demoting_options);
    return &demoting_options;
}
