# One library a folder. Each uses only those above it.
function(rdmaname_library folder)
    cmake_parse_arguments(arg "" "" "SOURCES;USES" ${ARGN})
    list(TRANSFORM arg_SOURCES PREPEND ${folder}/)
    list(TRANSFORM arg_SOURCES APPEND .cpp)
    add_library(rdmaname_${folder} STATIC ${arg_SOURCES})
    target_include_directories(rdmaname_${folder} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
    target_link_libraries(rdmaname_${folder} PUBLIC ${arg_USES})
endfunction()

rdmaname_library(model SOURCES card device_name guid pci_address text)

rdmaname_library(rules SOURCES condition decode name_template parse_line rule rule_files syntax_error words
                 USES rdmaname_model)

rdmaname_library(naming SOURCES awaited claims moves pairing plan recording renames rule_change settling state verdict
                 USES rdmaname_rules)

rdmaname_library(system SOURCES details directory_watch files lock machine netlink paths process sysfs
                 USES rdmaname_model rdmaname_libnl)
target_compile_definitions(rdmaname_system PUBLIC RDMANAME_RULES_DIR="${RDMANAME_RULES_DIR}")

rdmaname_library(store SOURCES durable fields history_file json record_file rule_directories snapshot state_file
                 USES rdmaname_naming rdmaname_system nlohmann_json::nlohmann_json)

rdmaname_library(engine SOURCES apply audit books guard inventory pass view
                 USES rdmaname_store)

rdmaname_library(helper SOURCES event log
                 USES rdmaname_engine)
add_executable(rdmaname-udev helper/main.cpp)
target_link_libraries(rdmaname-udev PRIVATE rdmaname_helper)
if(RDMANAME_STATIC_HELPER)
    rdmaname_link_statically(rdmaname-udev)
endif()

rdmaname_library(verbs SOURCES probe
                 USES rdmaname_engine PkgConfig::libibverbs)

rdmaname_library(report SOURCES consumers env_file history_report listing log no_devices plan_report selection terminal
                                verdict_report
                 USES rdmaname_engine)
target_link_libraries(rdmaname_report PRIVATE rdmaname_spdlog)

rdmaname_library(service SOURCES journal loop probe_child reviewer uevents
                 USES rdmaname_report rdmaname_verbs PkgConfig::libsystemd PkgConfig::libudev)

rdmaname_library(cli SOURCES accept apply checks env history list plan reset verb verify wait watch
                 USES rdmaname_service)
add_executable(rdmaname cli/main.cpp)
target_link_libraries(rdmaname PRIVATE rdmaname_cli)

foreach(program rdmaname rdmaname-udev)
    target_compile_definitions(${program} PRIVATE RDMANAME_VERSION="${PROJECT_VERSION}")
    set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
    rdmaname_link_runtime_in(${program})
endforeach()
