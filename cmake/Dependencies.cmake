find_package(PkgConfig REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)

# By name and not by path, so that the linker takes the static library for a static program.
pkg_check_modules(libnl REQUIRED libnl-3.0)
add_library(rdmaname_libnl INTERFACE)
target_include_directories(rdmaname_libnl SYSTEM INTERFACE ${libnl_INCLUDE_DIRS})
target_link_libraries(rdmaname_libnl INTERFACE ${libnl_LDFLAGS})

# Header-only, and fmt with it: the RPM distributions have spdlog only in EPEL, which a node need not have.
find_package(spdlog 1.5 REQUIRED)
add_library(rdmaname_spdlog INTERFACE)
target_include_directories(rdmaname_spdlog SYSTEM INTERFACE
                           $<TARGET_PROPERTY:spdlog::spdlog_header_only,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(rdmaname_spdlog INTERFACE FMT_HEADER_ONLY
                           $<TARGET_PROPERTY:spdlog::spdlog_header_only,INTERFACE_COMPILE_DEFINITIONS>)

if(NOT RDMANAME_STATIC_BUNDLE)
    foreach(library libibverbs librdmacm libsystemd libudev)
        pkg_check_modules(${library} REQUIRED IMPORTED_TARGET ${library})
    endforeach()
endif()
