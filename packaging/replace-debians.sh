#!/usr/bin/env bash
# Run in a throwaway Debian chroot, in the folder of the packages: they must replace libroctx64-4
# under rocBLAS, trace a program, and give way to the original again.
set -euo pipefail

apt_install() { apt-get install --yes --quiet --no-install-recommends "$@"; }

# Loads rocBLAS with every symbol bound, and prints the package that its libroctx64 came from.
roctx_of_rocblas() {
    local rocblas=(/usr/lib/*/librocblas.so.[0-9]) report
    LD_BIND_NOW=1 LD_PRELOAD=${rocblas[0]} /bin/true 2>&1
    report=$(ldd "${rocblas[0]}")
    dpkg-query --search "$(realpath "$(awk '/libroctx64/ { print $3 }' <<<"$report")")" | cut -d: -f1
}

apt-get update --quiet
apt_install librocblas4
test "$(roctx_of_rocblas)" = libroctx64-4

apt_install ./*.deb
test "$(roctx_of_rocblas)" = librocscope0
./trace-example.sh rocscope ./pipeline

apt_install libroctx64-4
test "$(roctx_of_rocblas)" = libroctx64-4
test -z "$(dpkg --verify libroctx64-4 | grep -v /usr/share/doc)"
test ! -e /usr/bin/rocscope
