# The cross builds and the sanitizer builds, which cmake-js drives: see scripts/prebuilds.mjs and
# scripts/build-sanitized.mjs. binding.gyp is the ordinary source build.
cmake_minimum_required(VERSION 3.20)
project(procguard CXX)

set(PROCGUARD_PLATFORM linux CACHE STRING "linux, darwin or win32")
set(PROCGUARD_SANITIZE "" CACHE STRING "Clang's -fsanitize list: address,undefined or thread")
set(PROCGUARD_REPORTS /tmp CACHE PATH "Where the sanitizers write their reports")
option(PROCGUARD_STATIC_KEEPER "Link the C library into the keeper" OFF)
option(PROCGUARD_WERROR "Treat warnings as errors" OFF)

# A cross build runs as CMake's Generic system, which assumes that there are no shared libraries.
set_property(GLOBAL PROPERTY TARGET_SUPPORTS_SHARED_LIBS TRUE)

function(list_sources part)
  execute_process(
    COMMAND node scripts/native-sources.cjs ${part} ${PROCGUARD_PLATFORM}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    OUTPUT_VARIABLE files OUTPUT_STRIP_TRAILING_WHITESPACE
    COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "\n" ";" files "${files}")
  set(${part}_sources ${files} PARENT_SCOPE)
endfunction()
list_sources(os)
list_sources(addon)
list_sources(keeper)

# For size: sixteen binaries share one tarball, and their time goes into system calls.
set(CMAKE_CXX_FLAGS_RELEASE "-Os -DNDEBUG")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/out)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/out)
include_directories(native)
include_directories(SYSTEM ${CMAKE_JS_INC})
add_compile_definitions(NAPI_VERSION=8)
add_compile_options(
  -std=gnu++20 -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections
  -Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${PROCGUARD_WERROR}>:-Werror>)

if(PROCGUARD_SANITIZE)
  # The vptr check opens a pipe, and reports a bad object when no descriptor is free.
  add_compile_options(
    -fsanitize=${PROCGUARD_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -O0
    -fno-sanitize=vptr -gline-tables-only)
  add_link_options(-fsanitize=${PROCGUARD_SANITIZE})
else()
  # Zig would turn a plain -Oz into -Os.
  add_compile_options(-g0 -fno-rtti "SHELL:-Xclang -Oz" "SHELL:-Xclang -fmerge-functions")
  # Zig builds its C++ runtime at the level that the link asks for.
  add_link_options(-O2 -s)
  if(PROCGUARD_PLATFORM STREQUAL darwin)
    # Zig's linker for macOS has no LTO. A function with a frame pointer needs only a compact unwind
    # entry, and no DWARF.
    add_compile_options(-fno-omit-frame-pointer -momit-leaf-frame-pointer)
    if(PROCGUARD_TRIPLE MATCHES ^aarch64)
      # Outlined code is a little shorter, but compresses worse.
      add_compile_options(-mno-outline)
    endif()
  else()
    add_compile_options(-flto)
  endif()
  if(PROCGUARD_PLATFORM STREQUAL linux)
    # This extends LTO to the C++ runtime, of which the linker would keep whole files. On Windows,
    # no exception would then be caught.
    add_link_options(-flto)
    # A function that an exception can pass through keeps its table.
    add_compile_options(-fno-unwind-tables -fno-asynchronous-unwind-tables)
  endif()
  list(APPEND addon_sources native/release/no_demangler.cc)
  list(APPEND keeper_sources native/release/no_demangler.cc)
endif()

add_library(procguard-os STATIC ${os_sources})
add_library(procguard MODULE ${addon_sources})
add_executable(procguard-keeper ${keeper_sources})
target_link_libraries(procguard PRIVATE procguard-os)
if(PROCGUARD_SANITIZE OR PROCGUARD_PLATFORM STREQUAL win32)
  target_link_libraries(procguard-keeper PRIVATE procguard-os)
else()
  # The catch clauses protect a host. Without the code and the tables for unwinding, the keeper is
  # a seventh smaller, and any exception ends it. The second flag lets those clauses compile.
  add_library(keeper-os STATIC ${os_sources})
  set_target_properties(keeper-os PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  target_compile_options(keeper-os PUBLIC -fno-exceptions "SHELL:-Xclang -fcxx-exceptions")
  target_link_options(keeper-os INTERFACE $<TARGET_PROPERTY:procguard-os,INTERFACE_LINK_OPTIONS>)
  target_link_libraries(procguard-keeper PRIVATE keeper-os)
endif()
set_target_properties(procguard PROPERTIES PREFIX "" SUFFIX .node)
target_compile_definitions(procguard PRIVATE
  NAPI_CPP_EXCEPTIONS NODE_ADDON_API_CPP_EXCEPTIONS_ALL
  NODE_ADDON_API_DISABLE_DEPRECATED NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS)

# These builds are rarely incremental, and a folder compiles several times faster as one file. The
# node-gyp build still finds a missing include.
set_target_properties(procguard-os procguard procguard-keeper PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS os_sources addon_sources keeper_sources)
  cmake_path(GET source PARENT_PATH folder)
  string(MAKE_C_IDENTIFIER ${folder} group)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()

if(PROCGUARD_SANITIZE)
  set_source_files_properties(test/sanitizers/options.cc PROPERTIES
    COMPILE_OPTIONS -fno-sanitize=all
    COMPILE_DEFINITIONS PROCGUARD_REPORTS="${PROCGUARD_REPORTS}")
  target_sources(procguard-keeper PRIVATE test/sanitizers/options.cc)
  # Otherwise Node's own, uninstrumented copies of the standard templates would stand in for ours.
  target_link_options(procguard PRIVATE -Wl,-Bsymbolic-functions)
  # For Node, which has to load it at its start.
  add_library(sanitizer-options SHARED test/sanitizers/options.cc)
endif()

if(PROCGUARD_PLATFORM STREQUAL linux)
  target_link_options(procguard-os INTERFACE -Wl,--gc-sections)
  # Our threads and signal handlers outlive the Worker that loaded the addon.
  target_link_options(procguard PRIVATE -Wl,-z,nodelete)
  target_link_options(procguard-keeper PRIVATE $<$<BOOL:${PROCGUARD_STATIC_KEEPER}>:-static>)
elseif(PROCGUARD_PLATFORM STREQUAL darwin)
  # Zig leaves no room after the header, and codesign would write its load command over the code.
  target_link_options(procguard-os INTERFACE -Wl,-dead_strip -Wl,-x -Wl,-headerpad,0x100)
  target_link_options(procguard PRIVATE -Wl,-undefined,dynamic_lookup)
else()
  target_compile_definitions(procguard-os PUBLIC
    UNICODE _UNICODE NOMINMAX WIN32_LEAN_AND_MEAN)
  target_link_libraries(procguard-os PUBLIC ntdll advapi32 shell32 user32 iphlpapi ws2_32)
  target_link_options(procguard-os INTERFACE -Wl,--gc-sections)
  set_target_properties(procguard-keeper PROPERTIES SUFFIX .exe)

  file(STRINGS node_modules/node-api-headers/def/node_api.def functions REGEX "^(napi|node_api)_")
  list(TRANSFORM functions REPLACE "^.+$" "NODE_API_FUNCTION(\\0)")
  list(JOIN functions "\n" functions)
  file(CONFIGURE OUTPUT node_api_functions.inc CONTENT "${functions}\n")
  target_sources(procguard PRIVATE native/win32/mingw/node_api_imports.cc)
  target_include_directories(procguard PRIVATE ${PROJECT_BINARY_DIR})
  target_compile_definitions(procguard PRIVATE BUILDING_NODE_EXTENSION)
endif()
