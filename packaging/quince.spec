# Quince as an RPM. UNTRIED ON FEDORA: the names of the packages that it needs are unchecked.
#
#   git archive --prefix=quince-0.1.0/ -o ~/rpmbuild/SOURCES/quince-0.1.0.tar.gz HEAD
#   spectool -g -R packaging/quince.spec
#   sudo dnf builddep packaging/quince.spec
#   rpmbuild -bb packaging/quince.spec

# packaging/install strips the programs, and Mesa is not reliable under link-time optimisation.
%global debug_package %{nil}
%global _lto_cflags %{nil}
# The libraries are private. No other package may take this libgbm for the system's.
%global __provides_exclude_from ^%{_prefix}/lib/quince/
%global __requires_exclude ^lib(gallium-quince|gbm)\\.so

Name:           quince
Version:        0.1.0
Release:        1%{?dist}
Summary:        OpenGL and Vulkan driver and simulator for the GPU of Apple's M4
License:        MIT
Source0:        quince-%{version}.tar.gz
Source1:        https://archive.mesa3d.org/mesa-25.0.7.tar.xz
ExclusiveArch:  aarch64 x86_64

BuildRequires:  gcc gcc-c++ make meson ninja-build pkgconf-pkg-config bison flex patch xz glslang
BuildRequires:  python3-mako python3-pyyaml python3-packaging
BuildRequires:  llvm-devel libdrm-devel jansson-devel libpng-devel xxhash-devel zlib-devel
BuildRequires:  libzstd-devel libcmocka-devel vulkan-loader-devel
BuildRequires:  libglvnd-devel mesa-libgbm-devel libX11-devel libXext-devel libXfixes-devel
BuildRequires:  libXrandr-devel libXxf86vm-devel libxshmfence-devel libxcb-devel
BuildRequires:  wayland-devel wayland-protocols-devel

# These are loaded by name, so RPM cannot find them itself.
Requires:       libglvnd-egl libglvnd-gles libglvnd-glx
Recommends:     llvm-libs vulkan-loader
Provides:       bundled(mesa) = 25.0.7

%description
Quince is a driver stack for the Apple9 GPU, with a strict simulator of that
GPU and tools for its shaders and traces. It has not run on silicon.

Installing it changes no program's renderer: "quince run -- PROGRAM" does.

%prep
%autosetup

%build
MESA_TARBALL=%{SOURCE1} make runtime

%install
packaging/install build/stage %{buildroot}%{_prefix}
rm %{buildroot}%{_datadir}/quince/made-folders

%files
%{_bindir}/quince
%{_bindir}/quince-demo
%{_prefix}/lib/quince/
%{_prefix}/libexec/quince/
%{_datadir}/quince/
%{_datadir}/bash-completion/completions/quince
%{_mandir}/man1/quince.1*
%doc %{_datadir}/doc/quince/
