# The front door: sets the machine up, then drives Meson. docs/building.md tells more.
#
#   make            build, and leave a relocatable tree in build/stage
#   make runtime    the same without the test programs
#   make opencl     add OpenCL to the build, and build
#   make test       run the tests; ARGS go to tools/test.py
#   make test-apps  run browsers, games and Vulkan programs, and compare with llvmpipe and lavapipe
#   make demo       draw the demo
#   make bench      time Quince against llvmpipe
#   make conformance CTS=FOLDER   run a built copy of the Khronos suite
#   make piglit     run piglit's OpenGL ES and OpenGL tests, and compare with llvmpipe
#   make module [KERNEL=latest]   compile the Linux module, and load nothing
#   make test-kernel [KERNEL=latest|checked|arm64] [CTS=FOLDER]   test the Linux module, in QEMU
#   make test-races run the tests of the shim under ThreadSanitizer
#   make install    copy that tree under PREFIX (and DESTDIR); make uninstall removes it
#   make deb        write Debian packages to build/packages
#   make lint       run the formatters and linters
#   make reference  write docs/reference from hw/
#
# GL=0, DEBUG=1, SANITIZE=address,undefined, FUZZ=1 and CROSS=arm64 each select a build of its own.

PREFIX ?= /usr/local
KERNEL ?= debian

comma := ,
variant :=
options :=
ifeq ($(GL),0)
  variant := $(variant)-nogl
  options += -Dgl=false
endif
ifeq ($(DEBUG),1)
  variant := $(variant)-debug
  options += -Dbuildtype=debug -Db_ndebug=false -Doptimization=1 -Ddebug=false
endif
ifeq ($(CROSS),arm64)
  variant := $(variant)-arm64
  options += --cross-file build/deps/arm64/cross.ini -Dtests=false
  emulator := build/deps/arm64/run
  export STRIP := aarch64-linux-gnu-strip
endif
ifeq ($(FUZZ),1)
  variant := $(variant)-fuzz
  options += -Dfuzz=true
  SANITIZE := address,undefined
  export CC := ccache clang-19
  export CXX := ccache clang++-19
endif
ifneq ($(SANITIZE),)
  variant := $(variant)-$(subst $(comma),-,$(SANITIZE))
  options += -Dsanitize=$(SANITIZE) -Db_lundef=false
endif
# TSan must see Mesa's locks and reference counts too.
ifeq ($(SANITIZE),thread)
  options += -Db_sanitize=thread
  export TSAN_OPTIONS := suppressions=$(CURDIR)/tests/conformance/mesa-races.txt
endif

objects := build/objects$(variant)
stage := build/stage$(variant)
tools := $(CURDIR)/build/deps/tools/usr

# Debian's Python has the modules that Mesa's generators need; another may be first on PATH.
export PATH := $(tools)/bin:$(if $(wildcard /etc/debian_version),/usr/bin:)$(PATH)
export PYTHONPATH := $(tools)/lib/python3/dist-packages$(if $(PYTHONPATH),:$(PYTHONPATH))
export PKG_CONFIG_PATH := $(tools)/share/pkgconfig$(if $(PKG_CONFIG_PATH),:$(PKG_CONFIG_PATH))
export QUINCE := $(CURDIR)/$(stage)/bin/quince
meson := env meson
has_opencl := grep -q libOpenCL_quince $(objects)/build.ninja

.PHONY: all configure fuzzers test test-apps test-kernel test-races demo bench conformance piglit
.PHONY: runtime opencl configure-opencl module install uninstall deb lint reference clean
.NOTPARALLEL:

install_stage = $(meson) install -C $(objects) --destdir "$(CURDIR)/$(stage)" --tags runtime \
	--no-rebuild --only-changed >$(objects)/install.log || { cat $(objects)/install.log; false; }

all: configure
	@ninja -C $(objects)
	@$(install_stage)

runtime: configure
	@ninja -C $(objects) build.ninja
	@tools/installed_targets.py $(objects) | xargs ninja -C $(objects)
	@$(install_stage)

configure:
	@tools/setup/packages build
	@tools/setup/mesa
	@$(if $(emulator),tools/setup/arm64)
	@test -e $(objects)/build.ninja || $(meson) setup $(objects) --prefix=/ $(options) $(OPTIONS)

# The build keeps OpenCL from then on.
configure-opencl: configure
	@tools/setup/opencl
	@$(has_opencl) || $(meson) setup --reconfigure $(objects) \
		-Drust_std=2021 -Dmesa:gallium-rusticl=true -Dmesa:gallium-rusticl-enable-drivers=asahi

opencl: configure-opencl runtime

test: all
	@tools/setup/packages test
	@$(if $(filter 0,$(GL)),,tools/setup/peer || echo "The tests that compare with llvmpipe will be skipped.")
	@$(if $(filter 0,$(GL)),,tools/setup/vulkan)
	@tools/test.py $(objects) $(ARGS)

demo: runtime
	@$(emulator) "$(QUINCE)" run -- $(emulator) $(stage)/bin/quince-demo $(ARGS)

bench: runtime
	@tools/setup/packages bench
	@tools/setup/peer
	@tools/setup/vulkan
	@! $(has_opencl) || { tools/setup/packages bench-opencl && tools/setup/opencl-peer; }
	@python3 -B -m bench --stage $(stage) $(if $(CTS),--cts "$(CTS)") $(ARGS)

conformance: runtime
	@tools/setup/packages conformance
	@tools/setup/peer
	@tools/setup/vulkan
	@! $(has_opencl) || tools/setup/opencl-peer
	@python3 -B -m tools.conformance --stage $(stage) $(if $(CTS),--cts "$(CTS)") $(ARGS)

piglit: runtime
	@tools/setup/packages piglit
	@tools/setup/peer
	@python3 -B -m tools.conformance --stage $(stage) piglit piglit-gl piglit-gl4 --peer $(ARGS)

module:
	@tools/setup/packages module
	@tools/setup/kernel $(KERNEL)-headers
	@tools/module build/deps/linux-$(KERNEL)-headers/headers build/module-$(KERNEL) $(ARGS)

test-kernel: all
	@tools/setup/packages test kernel
	@tools/test-kernel $(KERNEL) $(objects) $(stage) $(CTS)

test-races:
	@$(MAKE) --no-print-directory GL=0 SANITIZE=thread runtime
	@$(meson) test -C build/objects-nogl-thread --print-errorlogs --timeout-multiplier=40 \
		'device/*' 'kernel/*'

# A shell leaves the ~ in PREFIX=~/folder as it is.
destination := $(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX))

install: runtime
	@EMULATOR=$(emulator) packaging/install $(stage) "$(destination)"

uninstall:
	@packaging/install --remove "$(destination)"

deb: runtime
	@$(if $(emulator),$(error make deb works only for this machine's own architecture))
	@packaging/deb $(stage) build/packages

test-apps: runtime
	@tools/setup/packages apps
	@tools/setup/peer
	@python3 -B -m tools.apps --stage $(stage) $(ARGS)

lint: all
	@tools/setup/packages lint
	@tools/lint --build $(objects)

fuzzers: configure
	@ninja -C $(objects) fuzzers

reference:
	@python3 hw/gen/reference.py

clean:
	rm -rf build subprojects
