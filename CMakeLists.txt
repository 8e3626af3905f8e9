cmake_minimum_required(VERSION 3.20)
project(rdmaname VERSION 0.1.0 DESCRIPTION "Stable names for RDMA devices" LANGUAGES CXX)

option(BUILD_TESTING "Build the unit tests" ON)
option(RDMANAME_WERROR "Treat warnings as errors" OFF)
option(RDMANAME_STATIC_HELPER "Link rdmaname-udev statically; needs static libc, libstdc++ and libnl" OFF)
option(RDMANAME_FIXED_ADDRESS "Link the rdmaname command at a fixed address" OFF)
option(RDMANAME_SANITIZE "Build with ASan and UBSan" OFF)
option(RDMANAME_FUZZ "Build the fuzzers; needs clang" OFF)

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Directories.cmake)
include(cmake/Linking.cmake)

add_subdirectory(src)
include(cmake/Install.cmake)

if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests/unit)
    add_subdirectory(tests/fuzz)
endif()
