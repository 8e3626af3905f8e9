find_package(PkgConfig REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)

# By name and not by path, so that the linker takes the static library for a static program.
pkg_check_modules(libnl REQUIRED libnl-3.0)
add_library(rdmaname_libnl INTERFACE)
target_include_directories(rdmaname_libnl SYSTEM INTERFACE ${libnl_INCLUDE_DIRS})
target_link_libraries(rdmaname_libnl INTERFACE ${libnl_LDFLAGS})

# Compiled in by default: the RPM distributions have both only in EPEL, which a node need not have.
find_package(fmt 6.2 REQUIRED)
find_package(spdlog 1.5 REQUIRED)
add_library(rdmaname_fmt INTERFACE)
add_library(rdmaname_spdlog INTERFACE)
if(RDMANAME_HEADER_ONLY)
    target_link_libraries(rdmaname_fmt INTERFACE fmt::fmt-header-only)
    target_include_directories(rdmaname_spdlog SYSTEM INTERFACE
                               $<TARGET_PROPERTY:spdlog::spdlog_header_only,INTERFACE_INCLUDE_DIRECTORIES>)
    target_compile_definitions(rdmaname_spdlog INTERFACE
                               $<TARGET_PROPERTY:spdlog::spdlog_header_only,INTERFACE_COMPILE_DEFINITIONS>)
else()
    target_link_libraries(rdmaname_fmt INTERFACE fmt::fmt)
    target_link_libraries(rdmaname_spdlog INTERFACE spdlog::spdlog)
endif()

if(NOT RDMANAME_STATIC_BUNDLE)
    foreach(library libibverbs librdmacm libsystemd libudev)
        pkg_check_modules(${library} REQUIRED IMPORTED_TARGET ${library})
    endforeach()
endif()
