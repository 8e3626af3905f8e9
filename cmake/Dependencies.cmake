find_package(PkgConfig REQUIRED)
pkg_check_modules(libnl REQUIRED IMPORTED_TARGET libnl-3.0)
pkg_check_modules(libibverbs REQUIRED IMPORTED_TARGET libibverbs)
pkg_check_modules(libsystemd REQUIRED IMPORTED_TARGET libsystemd)
pkg_check_modules(libudev REQUIRED IMPORTED_TARGET libudev)
find_package(nlohmann_json 3.9 REQUIRED)

# Header-only, and fmt with it: the package then needs neither at run time.
find_package(spdlog 1.5 REQUIRED)
add_library(rdmaname_spdlog INTERFACE)
target_link_libraries(rdmaname_spdlog INTERFACE spdlog::spdlog_header_only)
target_compile_definitions(rdmaname_spdlog INTERFACE FMT_HEADER_ONLY)
