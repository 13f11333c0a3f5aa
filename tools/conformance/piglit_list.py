"""Which tests of an installed piglit each suite takes, and their commands."""

import ast
import gzip
import re
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from tools.renderer import ToolError

PROFILES = ("opengl", "shader", "glslparser")
PLATFORM = "x11_egl"
ES_PROGRAM = re.compile(r"gles[23]")
ES_GROUPS = {"glsl-es-3.10"}

# For each version of desktop OpenGL: piglit's own groups, then the extensions that it made core.
DESKTOP_GROUPS = {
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


def is_wanted(name: str, options: dict[str, str], desktop: bool) -> bool:
    if "command" not in options or PLATFORM not in options.get("require_platforms", PLATFORM):
        return False
    group = name.removeprefix("spec/").partition("/")[0]
    if group in ES_GROUPS or ES_PROGRAM.search(options["command"].partition(",")[0]):
        return not desktop
    return desktop and group in DESKTOP_GROUPS


def make_command(kind: str, options: dict[str, str]) -> Command:
    program, *arguments = ast.literal_eval(options["command"])
    if kind == "gl_builtin":
        arguments[0] = "tests/" + arguments[0]
    offscreen = ("-fbo",) if options.get("run_concurrent") == "True" else ()
    return Command(program, tuple(arguments),
                   () if kind == "glsl_parser" else ("-auto", *offscreen), kind == "shader")


def read_commands(folder: Path, desktop: bool) -> dict[str, Command]:
    commands = {}
    for profile in PROFILES:
        with gzip.open(folder / f"tests/{profile}.xml.gz") as file:
            tests = ElementTree.parse(file).getroot()
        for test in tests:
            name = test.get("name", "").replace("@", "/")
            options = {option.get("name", ""): option.get("value", "") for option in test}
            if is_wanted(name, options, desktop):
                commands[name] = make_command(test.get("type", ""), options)
    return commands
