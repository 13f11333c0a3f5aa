"""Which tests of an installed piglit each suite takes, and their commands."""

import ast
import gzip
import re
import zlib
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from tools.renderer import ToolError

PROFILES = ("opengl", "shader", "glslparser")
PLATFORM = "x11_egl"
ES_PROGRAM = re.compile(r"gles[23]")
ES_GROUPS = {"glsl-es-3.10"}

# For each version of desktop OpenGL: piglit's own groups, then the extensions that it made core.
GL3_GROUPS = {
    "!opengl 3.0", "glsl-1.30", "apple_vertex_array_object", "arb_color_buffer_float",
    "arb_depth_buffer_float", "arb_framebuffer_object", "arb_framebuffer_srgb",
    "arb_half_float_vertex", "arb_map_buffer_range", "arb_shader_texture_lod", "arb_texture_float",
    "arb_texture_rg", "arb_vertex_array_object", "ext_draw_buffers2", "ext_framebuffer_blit",
    "ext_framebuffer_multisample", "ext_framebuffer_object", "ext_packed_depth_stencil",
    "ext_packed_float", "ext_texture_array", "ext_texture_compression_rgtc", "ext_texture_integer",
    "ext_texture_shared_exponent", "ext_transform_feedback", "nv_conditional_render",

    "!opengl 3.1", "gl-3.1", "glsl-1.40", "glsl-1.40-compat", "arb_copy_buffer",
    "arb_draw_instanced", "arb_texture_buffer_object", "arb_texture_rectangle",
    "arb_uniform_buffer_object", "ext_texture_snorm", "nv_primitive_restart",

    "!opengl 3.2", "glsl-1.50", "arb_depth_clamp", "arb_draw_elements_base_vertex",
    "arb_fragment_coord_conventions", "arb_provoking_vertex", "arb_seamless_cube_map", "arb_sync",
    "arb_texture_multisample", "arb_vertex_array_bgra", "ext_provoking_vertex",
    "ext_vertex_array_bgra",

    "!opengl 3.3", "glsl-3.30", "arb_blend_func_extended", "arb_explicit_attrib_location",
    "arb_instanced_arrays", "arb_occlusion_query2", "arb_sampler_objects",
    "arb_shader_bit_encoding", "arb_texture_rgb10_a2ui", "arb_timer_query",
    "arb_vertex_type_2_10_10_10_rev", "ext_texture_swizzle", "ext_timer_query",
}
GL4_GROUPS = {
    "glsl-4.00", "arb_draw_buffers_blend", "arb_draw_indirect", "arb_gpu_shader5",
    "arb_gpu_shader_fp64", "arb_sample_shading", "arb_shader_subroutine", "arb_tessellation_shader",
    "arb_texture_cube_map_array", "arb_texture_gather", "arb_texture_query_lod",
    "arb_transform_feedback2", "arb_transform_feedback3",

    "glsl-4.10", "arb_es2_compatibility", "arb_get_program_binary", "arb_separate_shader_objects",
    "arb_shader_precision", "arb_vertex_attrib_64bit", "arb_viewport_array",

    "!opengl 4.2", "glsl-4.20", "arb_base_instance", "arb_conservative_depth",
    "arb_internalformat_query", "arb_map_buffer_alignment", "arb_shader_atomic_counters",
    "arb_shader_image_load_store", "arb_shading_language_420pack", "arb_shading_language_packing",
    "arb_texture_compression_bptc", "arb_texture_storage", "arb_transform_feedback_instanced",

    "!opengl 4.3", "glsl-4.30", "arb_arrays_of_arrays", "arb_clear_buffer_object",
    "arb_compute_shader", "arb_copy_image", "arb_es3_compatibility",
    "arb_explicit_uniform_location", "arb_fragment_layer_viewport",
    "arb_framebuffer_no_attachments", "arb_internalformat_query2", "arb_invalidate_subdata",
    "arb_multi_draw_indirect", "arb_program_interface_query", "arb_shader_image_size",
    "arb_shader_storage_buffer_object", "arb_stencil_texturing", "arb_texture_buffer_range",
    "arb_texture_query_levels", "arb_texture_storage_multisample", "arb_texture_view", "khr_debug",

    "!opengl 4.4", "glsl-4.40", "arb_buffer_storage", "arb_clear_texture", "arb_enhanced_layouts",
    "arb_query_buffer_object", "arb_texture_stencil8", "arb_vertex_type_10f_11f_11f_rev",

    "!opengl 4.5", "glsl-4.50", "arb_clip_control", "arb_cull_distance", "arb_derivative_control",
    "arb_direct_state_access", "arb_es3_1_compatibility", "arb_get_texture_sub_image",
    "arb_robustness", "arb_shader_texture_image_samples", "arb_texture_barrier",

    "glsl-4.60", "arb_gl_spirv", "arb_indirect_parameters", "arb_pipeline_statistics_query",
    "arb_shader_atomic_counter_ops", "arb_shader_draw_parameters", "arb_shader_group_vote",
    "arb_transform_feedback_overflow_query", "ext_polygon_offset_clamp",

    # These are in no version.
    "arb_bindless_texture", "arb_fragment_shader_interlock", "arb_gpu_shader_int64",
    "arb_shader_ballot", "ext_shader_framebuffer_fetch", "ovr_multiview",
    "ext_shader_framebuffer_fetch_non_coherent", "khr_parallel_shader_compile",
}
DESKTOP_SUITES = {"piglit-gl": GL3_GROUPS, "piglit-gl4": GL4_GROUPS}
OPENCL_SUITE = "piglit-cl"
SUITES = ("piglit", *DESKTOP_SUITES, OPENCL_SUITE)

# Generators make tens of thousands of slow tests of 64-bit types, so only a share of them is taken.
WIDE_TYPE = re.compile(r"double|dvec|dmat|int64|[iu]64vec")
WIDE_SHARE = 19  # A prime, or `--sample 20` would choose the same tests.


@dataclass(frozen=True)
class Command:
    program: str
    arguments: tuple[str, ...]
    options: tuple[str, ...]
    takes_many_files: bool


def find_folder() -> Path:
    for folder in [*Path("/usr").glob("lib*/piglit"), *Path("/usr/lib").glob("*/piglit")]:
        if (folder / "tests/opengl.xml.gz").exists():
            return folder
    raise ToolError("piglit is not installed: run tools/setup/packages piglit")


def is_wanted(name: str, options: dict[str, str], suite: str) -> bool:
    if "command" not in options or PLATFORM not in options.get("require_platforms", PLATFORM):
        return False
    group = name.removeprefix("spec/").partition("/")[0]
    if group in ES_GROUPS or ES_PROGRAM.search(options["command"].partition(",")[0]):
        return suite not in DESKTOP_SUITES
    if "generated_tests/" in options["command"] and WIDE_TYPE.search(name):
        if zlib.crc32(name.encode()) % WIDE_SHARE:
            return False
    return group in DESKTOP_SUITES.get(suite, ())


def make_command(kind: str, options: dict[str, str]) -> Command:
    if kind == "cl_prog":
        return Command("cl-program-tester", (ast.literal_eval(options["filename"]),), (), False)
    program, *arguments = ast.literal_eval(options["command"])
    if kind == "cl":
        return Command(program, tuple(arguments), (), False)
    if kind == "gl_builtin":
        arguments[0] = "tests/" + arguments[0]
    offscreen = ("-fbo",) if options.get("run_concurrent") == "True" else ()
    return Command(program, tuple(arguments),
                   () if kind == "glsl_parser" else ("-auto", *offscreen), kind == "shader")


def read_commands(folder: Path, suite: str) -> dict[str, Command]:
    commands = {}
    for profile in ("cl",) if suite == OPENCL_SUITE else PROFILES:
        with gzip.open(folder / f"tests/{profile}.xml.gz") as file:
            tests = ElementTree.parse(file).getroot()
        for test in tests:
            name = test.get("name", "").replace("@", "/")
            options = {option.get("name", ""): option.get("value", "") for option in test}
            if suite == OPENCL_SUITE or is_wanted(name, options, suite):
                commands[name] = make_command(test.get("type", ""), options)
    return commands
