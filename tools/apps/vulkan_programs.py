"""How each Vulkan application is started. Debian 12's are too old, or lack Vulkan."""

import json
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

from tools.apps.programs import HEIGHT_PX, WIDTH_PX, Launch, Program, Setting, Tree, stepped

TRIXIE = Tree("vulkan-apps", "trixie", ("vulkan-tools", "vkmark", "mpv", "gtk-4-examples"))
# Neither Debian 12 nor 13 has Godot 4, so it runs only if it is named.
SID = Tree("godot", "sid", ("godot",))
SIZE = f"{WIDTH_PX}x{HEIGHT_PX}"
LAYER = "VK_LAYER_QUINCE_step"


def inside(tree: Tree, *command: str) -> list[str]:
    """Output that a program buffered would never reach the log."""
    return ["stdbuf", "-oL", str(tree.folder / "start"), *command]


def frame_by_frame(command: list[str], setting: Setting) -> Launch:
    if setting.moving:
        return Launch(command)
    launch = stepped(command, setting.home, "step_vulkan.c")
    manifest = setting.home / "layer.json"
    manifest.write_text(json.dumps({"file_format_version": "1.1.0", "layer": {
        "name": LAYER, "type": "GLOBAL", "library_path": "./step_frames.so",
        "api_version": "1.4.0", "implementation_version": "1", "description": "Steps frames",
        "functions": {"vkGetInstanceProcAddr": "step_of_instance",
                      "vkGetDeviceProcAddr": "step_of_device"}}}))
    return replace(launch, environment=launch.environment | {
        "VK_LAYER_PATH": str(manifest), "VK_INSTANCE_LAYERS": LAYER})


def vkcube(setting: Setting) -> Launch:
    return frame_by_frame(inside(TRIXIE, "vkcube", "--wsi", "xcb", "--width", str(WIDTH_PX),
                                 "--height", str(HEIGHT_PX)), setting)


def vkmark_command(size: str) -> list[str]:
    return inside(TRIXIE, "vkmark", "--winsys=xcb", f"--size={size}",
                  f"--winsys-dir={next(TRIXIE.folder.glob('usr/lib/*/vkmark'))}",
                  f"--data-dir={TRIXIE.folder / 'usr/share/vkmark'}")


def vkmark(setting: Setting) -> Launch:
    """When stepped, it goes through every scene but the last in a few frames each."""
    brief = ["clear", "cube", "vertex:device-local=true", "texture:anisotropy=16",
             "effect2d:kernel=blur", "desktop", "shading:shading=cel"]
    scenes = [*(f"{scene}:duration=0.15" for scene in brief), "shading:shading=phong:duration=1000"]
    return frame_by_frame([*vkmark_command(SIZE), "--present-mode=fifo", "--run-forever",
                           *(f"--benchmark={scene}" for scene in scenes)], setting)


def mpv_command(size: str) -> list[str]:
    return inside(
        TRIXIE, "mpv", "--no-config", "--load-scripts=no", "--ytdl=no", "--osc=no", "--no-audio",
        "--vo=gpu-next", "--gpu-api=vulkan", "--gpu-context=x11vk", "--gpu-sw=yes",
        "--msg-level=vo=v", "--deband", f"--geometry={size}", "--keepaspect-window=no")


def mpv(setting: Setting) -> Launch:
    return Launch([*mpv_command(SIZE), *([] if setting.moving else ["--pause"]),
                   "av://lavfi:testsrc2=size=320x200:rate=2"])


def gtk(setting: Setting) -> Launch:
    share = TRIXIE.folder / "usr/share"
    subprocess.run([TRIXIE.folder / "start", "glib-compile-schemas", f"--targetdir={setting.home}",
                    share / "glib-2.0/schemas"], check=True, stderr=subprocess.DEVNULL)
    (setting.home / ".config/gtk-4.0").mkdir(parents=True, exist_ok=True)
    (setting.home / ".config/gtk-4.0/settings.ini").write_text(
        f"[Settings]\ngtk-enable-animations={int(setting.moving)}\ngtk-cursor-blink=0\n")
    return Launch(inside(TRIXIE, "gtk4-widget-factory"), {
        "GSK_RENDERER": "vulkan", "GSK_DEBUG": "renderer", "GDK_DEBUG": "vulkan",
        "GDK_DISABLE": "gl", "GDK_BACKEND": "x11", "GTK_A11Y": "none", "GTK_MEDIA": "none",
        "DBUS_SESSION_BUS_ADDRESS": "disabled:", "GSETTINGS_BACKEND": "memory",
        "GSETTINGS_SCHEMA_DIR": str(setting.home), "XDG_DATA_DIRS": str(setting.home)})


GODOT_PROJECT = """config_version=5
[application]
boot_splash/show_image=false
[rendering]
rendering_device/fallback_to_opengl3=false
lights_and_shadows/directional_shadow/size=1024
lights_and_shadows/positional_shadow/atlas_size=1024
"""


def godot_command(home: Path, size: str) -> list[str]:
    project = home / "project"
    project.mkdir(exist_ok=True)
    (project / "project.godot").write_text(GODOT_PROJECT)
    shutil.copy(Path(__file__).with_name("godot_scene.gd"), project)
    return inside(
        SID, "godot", "--path", str(project), "--script", "godot_scene.gd", "--resolution", size,
        "--rendering-method", "forward_plus", "--rendering-driver", "vulkan", "--audio-driver",
        "Dummy", "--display-driver", "x11")


def godot(setting: Setting) -> Launch:
    return Launch([*godot_command(setting.home, SIZE), "--max-fps", "1", "--",
                   *["move"] * setting.moving])


PROGRAMS = [
    Program("vkcube", vkcube, (r"Selected GPU \d+: (.*)",), tree=TRIXIE),
    Program("vkmark", vkmark, (r"Device Name: +(.*)",), few_colours=100, sizes_px=(),
            tree=TRIXIE),
    Program("mpv", mpv, (r"Device Name: (.*)",), tree=TRIXIE),
    # With some fonts it refuses to be narrower than 1,360 pixels.
    Program("gtk", gtk, (r"Vulkan Device 0:\n.*? (\S.*)",),
            ready="Using renderer 'GskVulkanRenderer'",
            sizes_px=((1400, 850), (1380, 800)), opens_at_any_size=True, tree=TRIXIE),
]
GODOT = Program("godot", godot, (r"Forward\+ - Using Device #\d+: (.*)",),
                ready="the scene is drawn", tree=SID)
