#!/usr/bin/env bash
# clang-tidy on the named folders of native/, or on all of them.
source "$(dirname "$0")/../common.sh"

need_build
need_debian clang-tidy g++-mingw-w64-x86-64-posix
# Most of the time goes into the standard headers, so each folder is checked as one file. Two files
# of a folder therefore cannot give the same name to different things.
make_scratch
(($#)) || set -- bind posix linux keeper/posix keeper/steward darwin policy common win32 keeper/win32
for folder in "$@"; do
  mapfile -t sources < <(find "native/$folder" -name '*.cc' -not -path '*/mingw/*' | sort)
  [[ $folder == darwin ]] && sources=(xnu.h "${sources[@]}")
  # The analyzer looks into included sources only if the file has this word in its name.
  printf '#include "%s"\n' "${sources[@]}" >"$scratch/UnifiedSource-${folder//\//-}.cc"
done

tidy() {
  local mingw=/usr/lib/gcc/x86_64-w64-mingw32/12-posix/include/c++ system=(-idirafter test/darwin/model/include)
  [[ $1 == *win32.cc ]] && system=(
    --target=x86_64-w64-mingw32 -isystem "$mingw" -isystem "$mingw/x86_64-w64-mingw32" -DUNICODE
    -DERROR_ELEVATION_REQUIRED=740 # Debian's headers lack it.
  )
  clang-tidy --quiet --config-file=.clang-tidy "$1" -- -std=gnu++20 -I. -Inative -fno-caret-diagnostics \
    -isystem node_modules/node-addon-api -isystem node_modules/node-api-headers/include "${system[@]}" \
    -DNAPI_VERSION=8 -DNAPI_CPP_EXCEPTIONS -DNODE_ADDON_API_CPP_EXCEPTIONS_ALL \
    -Xclang -analyzer-config -Xclang max-nodes=20000
}
export -f tidy
printf '%s\0' "$scratch"/*.cc | xargs --null --max-procs="$(nproc)" -I{} bash -c 'tidy "$@"' tidy {}
