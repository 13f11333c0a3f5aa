"""Blender renders a still life with Eevee, saves it, and prints the renderer and pictures a second.

Its arguments, after `--`, are the picture's path and the number of timed pictures."""

import sys
import time

import bpy
import gpu


def paint(colour: tuple[float, float, float], metallic: float) -> None:
    material = bpy.data.materials.new("paint")
    material.use_nodes = True
    nodes = material.node_tree.nodes
    surface, noise = nodes["Principled BSDF"].inputs, nodes.new("ShaderNodeTexNoise")
    surface["Base Color"].default_value = (*colour, 1)
    surface["Metallic"].default_value = metallic
    material.node_tree.links.new(noise.outputs["Fac"], surface["Roughness"])
    bpy.context.object.data.materials.append(material)


def build_scene() -> None:
    bpy.ops.mesh.primitive_plane_add(size=14, location=(0, 0, -1))
    paint((0.3, 0.5, 0.3), 0)
    bpy.ops.mesh.primitive_monkey_add(location=(1.5, -2.5, 0), rotation=(0, 0, 0.9))
    bpy.ops.object.shade_smooth()
    paint((0.8, 0.2, 0.1), 0)
    bpy.ops.mesh.primitive_uv_sphere_add(location=(1.5, 2.5, 0))
    bpy.ops.object.shade_smooth()
    paint((0.9, 0.7, 0.3), 1)
    bpy.ops.object.light_add(type="SUN", rotation=(0.7, 0.4, 0))


def main() -> None:
    path, count = sys.argv[sys.argv.index("--") + 1:]
    scene = bpy.context.scene
    build_scene()
    scene.render.engine = "BLENDER_EEVEE_NEXT"
    scene.eevee.taa_render_samples = 4
    scene.render.resolution_x, scene.render.resolution_y = 640, 360
    scene.render.filepath = path
    bpy.ops.render.render(write_still=True)

    started = time.monotonic()
    for _ in range(int(count)):
        bpy.ops.render.render()
    print(f"rate: {int(count) / (time.monotonic() - started)}")
    print(f"renderer: {gpu.platform.renderer_get()}")


main()
