project(
  'quince', 'c', 'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.1',
  default_options: [
    'c_std=gnu11',
    'buildtype=release',
    'optimization=2',
    'b_ndebug=true',
    'libdir=lib/quince',
    'libexecdir=libexec/quince',
  ],
)

mesa_version = '25.0.7'
cc = meson.get_compiler('c')
python = find_program('python3')

# Each compiler has warnings of its own, and they must not stop a user's build. By default they are
# errors only in the configuration that CI tests, so that a developer sees what CI will.
is_ci_compiler = cc.get_id() == 'gcc' and cc.version().startswith('12.')
fatal_warnings = get_option('fatal_warnings').disable_auto_if(
  not is_ci_compiler or get_option('b_ndebug') != 'false')

qn_c_args = ['-g', '-Wall', '-Wextra'] + (fatal_warnings.allowed() ? ['-Werror'] : [])
# Floating-point contraction is off because the simulator's bits must not depend on the host.
qn_c_args += ['-D_GNU_SOURCE', '-fvisibility=hidden', '-ffp-contract=off', '-fno-math-errno',
              '-fno-strict-aliasing', '-Wno-psabi']
if cc.get_id() == 'clang'
  qn_c_args += '-Wno-missing-field-initializers'
endif
qn_link_args = []
if get_option('sanitize') != ''
  qn_link_args += '-fsanitize=' + get_option('sanitize')
  qn_c_args += qn_link_args + ['-fno-omit-frame-pointer', '-O1']
endif
add_project_link_arguments(qn_link_args, language: 'c')
qn_version_arg = '-DQN_VERSION="@0@"'.format(meson.project_version())
add_project_arguments(qn_c_args, qn_version_arg, language: 'c')
if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

# The host vector units that hot simulator code is compiled for: see src/base/cpu.h.
qn_vector_units = {'baseline': ['-DQN_VECTOR_UNIT=baseline', '-DQN_VECTOR_B=16']}
if host_machine.cpu_family() == 'x86_64'
  qn_vector_units += {
    'avx2': ['-DQN_VECTOR_UNIT=avx2', '-DQN_VECTOR_B=32', '-march=x86-64-v3'],
    'avx512': ['-DQN_VECTOR_UNIT=avx512', '-DQN_VECTOR_B=64', '-march=x86-64-v4',
               '-mprefer-vector-width=512'],
  }
endif

# Fully instrumented, a file of vector code takes minutes to compile. Fuzzers use the baseline.
if get_option('fuzz')
  foreach unit, arguments : qn_vector_units
    unchecked = unit == 'baseline' ? 'undefined,fuzzer-no-link' : 'all'
    qn_vector_units += {unit: arguments + ['-fno-sanitize=' + unchecked, '-O1', '-g0']}
  endforeach
endif

inc_qn = include_directories('.', 'src')
dep_threads = dependency('threads')
dep_m = cc.find_library('m')
dep_dl = dependency('dl')
dep_drm = dependency('libdrm', include_type: 'system')
dep_jansson = dependency('jansson')
dep_png = dependency('libpng', include_type: 'system')

subdir('src/base')
subdir('hw')
subdir('src')

if get_option('gl')
  install_data('mesa/egl-vendor.json', 'mesa/vulkan-icd.json',
               install_dir: get_option('datadir') / 'quince',
               install_tag: 'runtime')
  meson.add_install_script('packaging/drop-system-hooks', install_tag: 'runtime')
  subdir('bench')
endif

if get_option('tests')
  subdir('tests')
endif
