# `cargo xtask package rpm` makes both source archives and builds this file.
Name:           rocscope
Version:        0.1.0
Release:        1%{?dist}
Summary:        Profiler for ROCm programs, compatible with rocprofv3
License:        MIT
Source0:        %{name}-%{version}.tar.gz
Source1:        %{name}-%{version}-vendor.tar.gz

BuildRequires:  cargo >= 1.95
BuildRequires:  cmake >= 3.20
BuildRequires:  gcc
BuildRequires:  make
BuildRequires:  pkgconfig(sqlite3)
BuildRequires:  python3
Requires:       %{name}-libs%{?_isa} = %{version}-%{release}
Suggests:       %{name}-virtual-gpu
Conflicts:      rocprofiler-sdk

# The recorder and the virtual GPU are loaded by path; nothing links them.
%global __provides_exclude_from ^%{_libdir}/%{name}/.*$

%description
rocscope records the HIP calls, kernels, copies and ranges of a program, and
writes them as CSV, JSON, rocpd, Perfetto or HTML. It takes the options of
rocprofv3, and is installed under that name too.

%package libs
Summary:        Drop-in replacements for ROCm's profiling libraries
Provides:       rocprofiler-register = 0.6.0
Provides:       roctracer = 7.0.0
Conflicts:      rocprofiler-register
Conflicts:      rocprofiler-sdk
Conflicts:      roctracer

%description libs
libroctx64, libroctracer64, librocprofiler-register and the rocprofiler-sdk
libraries, with the binary interfaces of ROCm 7.0.

%package devel
Summary:        Headers, CMake packages and pkg-config files of rocscope
Requires:       %{name}-libs%{?_isa} = %{version}-%{release}
Provides:       rocprofiler-register-devel = 0.6.0
Provides:       roctracer-devel = 7.0.0
Conflicts:      rocprofiler-register-devel
Conflicts:      rocprofiler-sdk-devel
Conflicts:      roctracer-devel

%description devel
What it takes to build ROCm runtimes, annotated programs and profiling tools
against rocscope.

%package -n python3-%{name}-roctx
Summary:        Ranges and marks for ROCm profilers, from Python
Requires:       %{name}-libs%{?_isa} = %{version}-%{release}

%description -n python3-%{name}-roctx
The module roctx, with its decorator and context manager, and python3 -m rocpd.

%package virtual-gpu
Summary:        Stand-in for the AMD kernel driver

%description virtual-gpu
A preloaded library on which the HIP and ROCr runtimes run without a GPU, for
testing profiling tools. It does not run the code of kernels.

%prep
%setup -q -a 1
cat >> .cargo/config.toml <<EOF
[source.crates-io]
replace-with = "vendor"
[source.vendor]
directory = "vendor"
EOF

%build
export LDFLAGS="%{?build_ldflags}" RUSTFLAGS="%{?build_rustflags}"
cmake -S . -B build -DROCSCOPE_OFFLINE=ON \
    -DCMAKE_INSTALL_PREFIX=%{_prefix} -DCMAKE_INSTALL_LIBDIR=%{_lib}
cmake --build build

%install
for component in runtime development command python virtual-gpu; do
    DESTDIR=%{buildroot} cmake --install build --component $component
done

%files
%doc CHANGELOG.md README.md docs examples
%{_bindir}/rocpd
%{_bindir}/rocpd2*
%{_bindir}/rocprofv3
%{_bindir}/rocprofv3-avail
%{_bindir}/rocscope
%dir %{_libdir}/%{name}
%{_libdir}/%{name}/librocscope-cuda.so
%{_libdir}/%{name}/librocscope-interpose.so
%{_libdir}/%{name}/librocscope-recorder.so
%{_datadir}/bash-completion/
%{_datadir}/fish/
%{_datadir}/zsh/
%{_mandir}/man1/*

%files libs
%license LICENSE
%{_libdir}/*.so*

%files devel
%{_includedir}/*
%{_libdir}/cmake/*
%{_libdir}/pkgconfig/*

%files -n python3-%{name}-roctx
%{_libdir}/python3*/site-packages/rocpd/
%{_libdir}/python3*/site-packages/roctx/
%{_datadir}/rocprofiler-sdk/

%files virtual-gpu
%license LICENSE
%dir %{_libdir}/%{name}
%{_libdir}/%{name}/librocscope-vgpu.so
