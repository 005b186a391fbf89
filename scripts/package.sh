#!/usr/bin/env bash
# Packs the program in build/ as a tar.gz, a deb and a wheel, into build/packages/, and tries each
# out away from the checkout. For a release, configure with `cmake --preset release` first.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh
root=$PWD
stand_in=$root/build/tests/traced/stand_in

cmake -S . -B build -DGPUPROBE_QUICK=OFF --log-level=NOTICE >&2
cmake --build build --target gpuprobe --parallel "$(nproc)" >&2
rm -rf build/packages
cpack --config build/CPackConfig.cmake -B build/packages >&2
rm -rf build/packages/_CPack_Packages
python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
[ -d .tools/venv ] || python3 -m venv .tools/venv
pip=("$root/.tools/venv/bin/pip" --quiet --disable-pip-version-check)
"${pip[@]}" wheel . --no-deps --wheel-dir build/packages \
    --config-settings=cmake.source-dir=cmake/prebuilt --config-settings=cmake.define.GPUPROBE_BUILD="$root/build"

trial=$(mktemp -d)
trap 'rm -rf "$trial"' EXIT
cp results/h100/*.json "$trial"
cd "$trial"

require() {
    local file
    for file; do
        [ -s "$file" ] || { say "$file is missing" && return 1; }
    done
}

# try PREFIX
try() {
    local gpuprobe=$1/bin/gpuprobe data=$1/share/gpuprobe status=0 file
    require "$data/configs/schemas/profile.schema.json" "$1/lib/gpuprobe/"{libgpuprobe_tracer.so,patches.fatbin}
    for file in "$gpuprobe" "$1/lib/gpuprobe/libgpuprobe_tracer.so"; do
        if objdump -p "$file" | grep -E 'RPATH|RUNPATH'; then say "$file looks for libraries there" && return 1; fi
    done
    "$gpuprobe" check . --strict | tail -n 1
    "$gpuprobe" report . --out page.html
    "$gpuprobe" profile . | tail -n 1
    "$gpuprobe" predict "$data/configs/examples/tile_column.json" >/dev/null
    "$gpuprobe" advise "$data/configs/tiles/fp16_gemm.json" --no-gpu >/dev/null
    if [ -x "$stand_in" ]; then
        GPUPROBE_SANITIZER=${stand_in%/*} "$gpuprobe" trace --out .traced -- \
            "$stand_in" "${stand_in%/*}/sample.cubin" launch=count wait 2>&1 | grep Clean
    fi
    "$gpuprobe" calibrate --out .measured || status=$?
    [ "$status" = 0 ] || [ "$status" = 3 ]
    echo "It needs $(objdump -T "$gpuprobe" | grep -o 'GLIBC_[0-9.]*' | sort -V | tail -n 1), and the libraries" \
        "$(objdump -p "$gpuprobe" | awk '$1 == "NEEDED" { printf "%s ", $2 }')"
}

for package in "$root"/build/packages/*; do
    echo "== $package"
    rm -rf .unpacked && mkdir .unpacked
    case $package in
    *.whl)
        "${pip[@]}" install --no-index --target .unpacked "$package"
        PYTHONPATH=.unpacked .unpacked/bin/gpuprobe --version
        try "$trial/.unpacked/gpuprobe"
        continue
        ;;
    *.deb)
        dpkg-deb --field "$package" Maintainer | grep -xE '.+ <.+@.+>'
        dpkg-deb --extract "$package" .unpacked
        ;;
    *) tar -xzf "$package" -C .unpacked ;;
    esac
    prefix=$(echo "$trial"/.unpacked/*)
    require "$prefix/share/"{zsh/site-functions/_gpuprobe,bash-completion/completions/gpuprobe} \
        "$prefix/share/doc/gpuprobe/"{copyright,docs/commands.md,examples/sweep.sh}
    try "$prefix"
done
