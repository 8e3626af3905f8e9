option(RDMANAME_HELPER_ONLY "Build and install only what names devices at boot; needs just libnl and nlohmann-json" OFF)

find_package(PkgConfig REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)

# By name and not by path, so that the linker takes the static library for a static program.
pkg_check_modules(libnl REQUIRED libnl-3.0)
add_library(rdmaname_libnl INTERFACE)
target_include_directories(rdmaname_libnl SYSTEM INTERFACE ${libnl_INCLUDE_DIRS})
target_link_libraries(rdmaname_libnl INTERFACE ${libnl_LDFLAGS})

add_library(rdmaname_spdlog INTERFACE)
if(RDMANAME_HELPER_ONLY)
    # The command's targets are not built, but still name these.
    foreach(library libibverbs librdmacm libsystemd libudev)
        add_library(PkgConfig::${library} INTERFACE IMPORTED)
    endforeach()
    set(BUILD_TESTING OFF)
    return()
endif()

pkg_check_modules(libibverbs REQUIRED IMPORTED_TARGET libibverbs)
pkg_check_modules(librdmacm REQUIRED IMPORTED_TARGET librdmacm)
pkg_check_modules(libsystemd REQUIRED IMPORTED_TARGET libsystemd)
pkg_check_modules(libudev REQUIRED IMPORTED_TARGET libudev)

# Header-only, and fmt with it: the package then needs neither at run time.
find_package(spdlog 1.5 REQUIRED)
target_link_libraries(rdmaname_spdlog INTERFACE spdlog::spdlog_header_only)
target_compile_definitions(rdmaname_spdlog INTERFACE FMT_HEADER_ONLY)
# Nothing logs a fraction, and the code for that would have each program load libm.
target_compile_definitions(rdmaname_spdlog INTERFACE FMT_USE_FLOAT=0 FMT_USE_DOUBLE=0 FMT_USE_LONG_DOUBLE=0)
