#!/usr/bin/env bash
# Run in a throwaway Debian chroot, in the folder of the packages. They must replace Debian's roctx
# and register under the packages that need those, trace a program, and give way again.
set -euo pipefail

apt_install() { apt-get install --yes --quiet --no-install-recommends "$@"; }
owner() { dpkg-query --search "$(realpath "$1")" | cut -d: -f1; }

# Loads rocBLAS with every symbol bound, and prints the package that its libroctx64 came from.
roctx_of_rocblas() {
    local rocblas=(/usr/lib/*/librocblas.so.[0-9]) report
    LD_BIND_NOW=1 LD_PRELOAD=${rocblas[0]} /bin/true 2>&1
    report=$(ldd "${rocblas[0]}")
    owner "$(awk '/libroctx64/ { print $3 }' <<<"$report")"
}

# Register and ROCm 7.2 are in experimental.
mirror=$(awk '$1 == "deb" { print $2; exit }' /etc/apt/sources.list)
echo "deb $mirror experimental main" >/etc/apt/sources.list.d/experimental.list
apt-get update --quiet
debians=(libroctx64-4 libroctx-dev librocprofiler-register-0 librocprofiler-register-0-dev)
apt_install "${debians[@]/%//experimental}" librocblas4

# Asks for what ROCm 7.2's libraries ask for, without their gigabytes.
mkdir -p /tmp/dependant/DEBIAN
cat >/tmp/dependant/DEBIAN/control <<END
Package: dependant
Version: 1
Architecture: all
Maintainer: none
Description: stands for a library of ROCm 7.2
Depends: libroctx64-4 (>= 7.2.3~), librocprofiler-register-0 (>= 7.2.4+ds), libroctx-dev,
 librocprofiler-register-0-dev (>= 7.2.4+ds)
END
dpkg-deb --build /tmp/dependant
apt_install /tmp/dependant.deb

expect_owners() {
    test "$(roctx_of_rocblas)" = "$1"
    test "$(owner /usr/lib/*/librocprofiler-register.so.0)" = "$2"
    test "$(owner /usr/include/rocprofiler-register/version.h)" = "$3"
    test "$(dpkg-query --show --showformat='${db:Status-Status}' dependant)" = installed
}
expect_owners libroctx64-4 librocprofiler-register-0 librocprofiler-register-0-dev

apt_install ./*.deb
expect_owners librocscope0 librocscope0 librocscope-dev
./trace-example.sh rocscope ./pipeline
python3 -c 'import roctx; assert roctx.rangePush("range") == 0'
python3 -m rocpd convert --help >/dev/null

apt_install "${debians[@]/%//experimental}"
expect_owners libroctx64-4 librocprofiler-register-0 librocprofiler-register-0-dev
test -z "$(dpkg --verify "${debians[@]}" | grep -v /usr/share/doc)"
test ! -e /usr/bin/rocscope
