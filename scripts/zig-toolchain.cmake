# Cross-compiles with the zig at PROCGUARD_ZIG, for the triple PROCGUARD_TRIPLE. Zig takes the same
# flags for every target, so CMake is kept from adding a platform's own flags and tools.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_CXX_COMPILER ${PROCGUARD_ZIG} c++ -target ${PROCGUARD_TRIPLE})
set(CMAKE_CXX_ARCHIVE_CREATE "\"${PROCGUARD_ZIG}\" ar qcs <TARGET> <OBJECTS>")
set(CMAKE_CXX_ARCHIVE_FINISH "")
set(CMAKE_MODULE_LINKER_FLAGS_INIT -shared)

# Probing the compiler would make zig build a second, unoptimized C++ runtime for each target.
set(CMAKE_CXX_COMPILER_ID_RUN TRUE)
set(CMAKE_CXX_COMPILER_FORCED TRUE)
set(CMAKE_CXX_COMPILER_ID Clang)
set(CMAKE_CXX_COMPILER_VERSION 20)
set(CMAKE_CXX_STANDARD_COMPUTED_DEFAULT 17)
set(CMAKE_CXX_EXTENSIONS_COMPUTED_DEFAULT ON)
