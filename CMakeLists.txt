cmake_minimum_required(VERSION 3.20)
project(rdmaname VERSION 0.4.0 DESCRIPTION "Stable names for RDMA devices" LANGUAGES CXX)

option(BUILD_TESTING "Build the unit tests" ON)
option(RDMANAME_WERROR "Treat warnings as errors" OFF)
option(RDMANAME_STATIC_BUNDLE "Build only a static rdmaname-udev and its rules, for systems too old to build the source" OFF)
option(RDMANAME_HEADER_ONLY "Compile spdlog and fmt in; linking their libraries builds faster" ON)
option(RDMANAME_SANITIZE "Build with ASan and UBSan" OFF)
option(RDMANAME_FUZZ "Build the fuzzers; needs clang" OFF)

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Directories.cmake)
include(cmake/StaticBundle.cmake)

add_subdirectory(src)
include(cmake/Install.cmake)

if(BUILD_TESTING AND NOT RDMANAME_STATIC_BUNDLE)
    enable_testing()
    add_subdirectory(tests/unit)
    add_subdirectory(tests/exhaustive)
    add_subdirectory(tests/fuzz)
endif()
