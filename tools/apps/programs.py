"""How each application is set up and started, and where it names its renderer."""

import json
import os
import shutil
import socket
import subprocess
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Callable

from tools.renderer import ROOT, Renderer, ToolError, lavapipe

WIDTH_PX, HEIGHT_PX = 752, 480
USUAL_SIZES_PX = ((WIDTH_PX + 101, HEIGHT_PX + 57), (WIDTH_PX, HEIGHT_PX))


class Mode(Enum):
    STILL = auto()
    MOVING = auto()
    TIMED = auto()  # for the benchmark: still, at 1280x720, and as many frames as it can draw


@dataclass(frozen=True)
class Setting:
    home: Path  # empty at the first start, and kept for the second
    page: str
    mode: Mode
    on_peer: bool

    @property
    def moving(self) -> bool:
        return self.mode is Mode.MOVING

    @property
    def address(self) -> str:
        return self.page + ("?move" if self.moving else "")


@dataclass(frozen=True)
class Launch:
    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    frames_file: Path | None = None  # of a program that goes frame by frame: see step_frames.h


@dataclass(frozen=True)
class Tree:
    """Packages of another Debian release, unpacked with that release's loader and lavapipe."""
    name: str
    suite: str
    packages: tuple[str, ...]

    @property
    def folder(self) -> Path:
        return ROOT / "build/deps" / self.name

    def unpack(self) -> None:
        if not (self.folder / "start").exists() and subprocess.run(
                [ROOT / "tools/setup/unpack", self.suite, self.folder, *self.packages,
                 "mesa-vulkan-drivers"], check=False).returncode:
            raise ToolError(f"cannot unpack {', '.join(self.packages)}")

    def lavapipe(self) -> Renderer:
        return lavapipe(next(self.folder.glob("usr/share/vulkan/icd.d/lvp_icd*.json")))


@dataclass(frozen=True)
class Program:
    name: str  # also the class of its window, unless it has a tree
    launch: Callable[[Setting], Launch]
    renderers: tuple[str, ...]  # each must match in the output; its group is a renderer's name
    ready: str = ""             # matches in the output once the scene is there
    few_colours: int = 256      # the scene has more, and what comes before it does not
    still_share: float = 0.002  # of pixels, which may keep changing: clocks, leaves
    # A resize goes through these. With none it is left out.
    sizes_px: tuple[tuple[int, int], ...] = USUAL_SIZES_PX
    opens_at_any_size: bool = False
    tree: "Tree | None" = None  # of a Vulkan program


def chromium(setting: Setting) -> Launch:
    offline = ["--disable-background-networking", "--disable-component-update", "--disable-sync",
               "--disable-quic", "--no-first-run", "--no-pings",
               "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    # Its debugging pipe tells whether it composites on the GPU. It exits if that pipe is closed.
    question = setting.home / "question"
    question.write_text(json.dumps({"id": 1, "method": "SystemInfo.getInfo"}) + "\0")
    asking = ["bash", "-c", 'exec "$@" --remote-debugging-pipe 3< <(tail -f "$0") 4>&1']
    return Launch([
        *asking, str(question),
        "chromium", *offline, *(["--no-sandbox"] if os.geteuid() == 0 else []),
        *(["--ignore-gpu-blocklist"] if setting.on_peer else []), "--test-type",
        f"--user-data-dir={setting.home / 'profile'}", "--password-store=basic",
        f"--window-size={WIDTH_PX},{HEIGHT_PX}", "--window-position=0,0",
        f"--app={setting.address}"])


FIREFOX_PREFERENCES = {
    # Nothing leaves the machine: names resolve to it, and background services are off.
    "network.dns.native-is-localhost": True,
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "browser.region.update.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    # No greetings, and no offer to restore the last session.
    "browser.aboutwelcome.enabled": False,
    "browser.startup.couldRestoreSession.count": -1,
    "browser.preonboarding.enabled": False,
    "browser.sessionstore.resume_from_crash": False,
    "browser.shell.checkDefaultBrowser": False,
    "browser.startup.homepage_override.mstone": "ignore",
    "termsofuse.bypassNotification": True,
    "toolkit.startup.max_resumed_crashes": -1,
    # Firefox composites on the CPU when the driver has no GPU, and hides the renderer's name.
    "gfx.webrender.all": True,
    "webgl.sanitize-unmasked-renderer": False,
}


def firefox(setting: Setting) -> Launch:
    profile = setting.home / "profile"
    profile.mkdir(exist_ok=True)
    (profile / "user.js").write_text("".join(
        f'user_pref("{name}", {json.dumps(value)});\n'
        for name, value in FIREFOX_PREFERENCES.items()))
    return Launch(["firefox-esr", "--no-remote", "--profile", str(profile), "--kiosk",
                   "--width", str(WIDTH_PX), "--height", str(HEIGHT_PX), setting.address],
                  {"RUST_LOG": "webrender::device::gl=info"})


def weston(setting: Setting) -> Launch:
    client = setting.home / "client"
    scene, size = ("texture", "100x75") if setting.moving else ("effect2d", "400x300")
    client.write_text(f"#!/bin/sh\nexec glmark2-es2-wayland --size={size} --swap-mode=fifo "
                      f"--benchmark={scene}:duration=100000\n")
    client.chmod(0o700)
    (setting.home / "weston.ini").write_text(
        "[core]\nidle-time=0\n[shell]\nclock-format=none\nstartup-animation=none\n"
        f"[autolaunch]\npath={client}\n")
    return Launch(["weston", "--backend=x11-backend.so", f"--width={WIDTH_PX}",
                   f"--height={HEIGHT_PX}", f"--config={setting.home / 'weston.ini'}"])


MINETEST_SETTINGS = {
    "screen_w": WIDTH_PX, "screen_h": HEIGHT_PX, "autosave_screensize": "false",
    "mg_name": "v7", "fixed_map_seed": 7, "viewing_range": 60, "fps_max": 2, "fps_max_unfocused": 2,
    "time_speed": 0, "world_start_time": 10000, "enable_clouds": "false", "enable_sound": "false",
    "enable_damage": "false", "bind_address": "127.0.0.1", "ipv6_server": "false",
    "update_information_url": "", "serverlist_url": "", "contentdb_url": "",
}


def game(name: str) -> str:
    return shutil.which(name) or f"/usr/games/{name}"


def free_port() -> int:
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def minetest(setting: Setting) -> Launch:
    configuration = setting.home / "minetest.conf"
    settings = MINETEST_SETTINGS | {"keep_turning": json.dumps(setting.moving), "port": free_port()}
    if setting.mode is Mode.TIMED:
        settings |= {"screen_w": 1280, "screen_h": 720, "fps_max": 1000, "fps_max_unfocused": 1000}
    configuration.write_text("".join(f"{name} = {value}\n" for name, value in settings.items()))
    # Trees are shaped at random, so the runs that are compared share one world.
    world = setting.home.with_name("world")
    mod = world / "worldmods/camera"
    mod.mkdir(parents=True, exist_ok=True)
    shutil.copy(Path(__file__).with_name("minetest.lua"), mod / "init.lua")
    (mod / "mod.conf").write_text("name = camera\n")
    (world / "world.mt").write_text("gameid = minetest\nbackend = sqlite3\n")
    return Launch([game("minetest"), "--go", "--info", "--world", str(world),
                   "--config", str(configuration)])


SUPERTUXKART_SETTINGS = """<stkconfig version="8">
  <enable_internet value="2"/> <!-- refused -->
  <Audio sfx_on="false" music_on="false"/>
  <Video max_fps="21"/> <!-- with fewer, it never draws -->
</stkconfig>"""


def stepped(command: list[str], home: Path, hooks: str) -> Launch:
    library, frames_file = home / "step_frames.so", home / "frames"
    subprocess.run(["cc", "-shared", "-fPIC", "-D_GNU_SOURCE", "-o", library,
                    *map(Path(__file__).with_name, ("step_frames.c", hooks))], check=True)
    frames_file.write_text("0")
    preloaded = f"{os.environ.get('LD_PRELOAD', '')} {library}"
    return Launch(command, {"LD_PRELOAD": preloaded, "STEP_FRAMES_FILE": str(frames_file)},
                  frames_file)


def supertuxkart(setting: Setting) -> Launch:
    folder = setting.home / ".config/supertuxkart/config-0.10"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.xml").write_text(SUPERTUXKART_SETTINGS)
    race = ["--profile-laps=1000", "--numkarts=4"] if setting.moving else ["--numkarts=1"]
    command = [game("supertuxkart"), "--race-now", "--track=hacienda", "--kart=tux", *race,
               "--seed=1", "--xmas=2", "--easter=2", "--enable-dynamic-lights", "--shadows=512",
               "--disable-particles", "--disable-animated-characters",
               "--disable-texture-compression", f"--screensize={WIDTH_PX}x{HEIGHT_PX}"]
    # Its clock runs slower on a slower renderer, and the scenery moves with it.
    return Launch(command) if setting.moving else stepped(command, setting.home, "step_sdl.c")


WEBGL = (r"webgl renderer: (.*)", r"webgl2 renderer: (.*)")

MINETEST = Program("minetest", minetest, (r"Using renderer: OpenGL.*\n.*Irrlicht: (.*)",),
                   ready="the world is generated")

PROGRAMS = [
    Program("chromium", chromium, WEBGL, ready='"gpu_compositing":"enabled'),
    Program("firefox", firefox, (*WEBGL, r"webrender::device::gl\] Renderer: (.*)")),
    Program("weston", weston, (r"GL renderer: (.*)", r"GL_RENDERER: +(.*)")),
    MINETEST,
    Program("supertuxkart", supertuxkart, (r"Using renderer: OpenGL [34].*\n.*Logger\]: (.*)",),
            few_colours=10_000),
]
