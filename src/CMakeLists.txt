# One library a folder. Each uses only those above it.
function(rdmaname_library folder)
    cmake_parse_arguments(arg "" "" "SOURCES;USES" ${ARGN})
    list(TRANSFORM arg_SOURCES PREPEND ${folder}/)
    list(TRANSFORM arg_SOURCES APPEND .cpp)
    add_library(rdmaname_${folder} STATIC ${arg_SOURCES})
    target_include_directories(rdmaname_${folder} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
    target_link_libraries(rdmaname_${folder} PUBLIC ${arg_USES})
endfunction()

rdmaname_library(model SOURCES card device_name guid partition pci_address ranges text)

rdmaname_library(rules SOURCES condition decode name_template parse_line rule rule_files syntax_error words
                 USES rdmaname_model)

rdmaname_library(udevrules SOURCES flow import rename_call syntax terms translation
                 USES rdmaname_rules)

rdmaname_library(lint SOURCES collisions contradictions lint names shadows value_set
                 USES rdmaname_rules)

rdmaname_library(naming SOURCES awaited claims moves pairing plan recording renames rule_change settling state verdict
                 USES rdmaname_rules)

rdmaname_library(system SOURCES child details directory_watch files image lock machine netlink paths process sysfs
                 USES rdmaname_model rdmaname_libnl)
target_compile_definitions(rdmaname_system PUBLIC RDMANAME_RULES_DIR="${RDMANAME_RULES_DIR}")

rdmaname_library(store SOURCES durable fields history_file json json_parse record_file rule_directories snapshot state_file
                 USES rdmaname_naming rdmaname_system nlohmann_json::nlohmann_json)

rdmaname_library(engine SOURCES apply audit books guard inventory pass rival_rules rival_search rival_units view
                 USES rdmaname_store rdmaname_udevrules)

rdmaname_library(helper SOURCES drop_in event log policy
                 USES rdmaname_engine)
add_executable(rdmaname-udev helper/main.cpp)
target_link_libraries(rdmaname-udev PRIVATE rdmaname_helper)
if(RDMANAME_STATIC_HELPER)
    rdmaname_link_statically(rdmaname-udev)
endif()

rdmaname_library(verbs SOURCES device_list probe survey
                 USES rdmaname_engine PkgConfig::libibverbs)

rdmaname_library(report SOURCES consumers env_file history_report listing log metrics no_devices plan_report selection starter
                                terminal verdict_report
                 USES rdmaname_engine)
target_link_libraries(rdmaname_report PRIVATE rdmaname_spdlog)

rdmaname_library(facts SOURCES adapters agent cloud_init facts gather makes modules names netdevs nodes ofed ports
                               processes providers reader settings system
                 USES rdmaname_verbs)

rdmaname_library(checks SOURCES any_adapter core_modules device_lists device_settings driver duplicate_mac gid_settings
                                gids image ipoib_address mana memlock names network_direct nodes ofed_age ofed_build
                                partition peer_memory ports provider remedies roles
                 USES rdmaname_facts)

rdmaname_library(doctor SOURCES diagnosis report
                 USES rdmaname_checks rdmaname_report)

rdmaname_library(loopback SOURCES by_address directly endpoint exchange loopback
                 USES rdmaname_verbs PkgConfig::librdmacm)

rdmaname_library(selftest SOURCES report selftest
                 USES rdmaname_doctor rdmaname_loopback)

rdmaname_library(fleet SOURCES collection comparison groups node report slots streams
                 USES rdmaname_report)

rdmaname_library(service SOURCES journal loop probe_child reviewer textfile uevents
                 USES rdmaname_report rdmaname_verbs PkgConfig::libsystemd PkgConfig::libudev)
list(JOIN RDMANAME_TEXTFILE_DIRS ":" textfile_dirs)
target_compile_definitions(rdmaname_service PRIVATE RDMANAME_TEXTFILE_DIRS="${textfile_dirs}")
add_executable(rdmaname-watch service/main.cpp)
target_link_libraries(rdmaname-watch PRIVATE rdmaname_service)

rdmaname_library(cli SOURCES accept apply check compare doctor env history import init list operands plan preconditions reset
                             selftest verb verify wait watch
                 USES rdmaname_fleet rdmaname_lint rdmaname_selftest)
set_source_files_properties(cli/watch.cpp PROPERTIES COMPILE_DEFINITIONS
                            RDMANAME_WATCH="${CMAKE_INSTALL_FULL_LIBEXECDIR}/rdmaname/rdmaname-watch")
add_executable(rdmaname cli/main.cpp)
target_link_libraries(rdmaname PRIVATE rdmaname_cli)
if(RDMANAME_FIXED_ADDRESS)
    target_link_options(rdmaname PRIVATE -no-pie)
endif()

foreach(program rdmaname rdmaname-udev rdmaname-watch)
    target_compile_definitions(${program} PRIVATE RDMANAME_VERSION="${PROJECT_VERSION}")
    set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
    rdmaname_link_runtime_in(${program})
endforeach()

# The .deb is built for size, which suits a short run. These work through every byte of a fleet's listings.
if(CMAKE_CXX_FLAGS MATCHES "-Os")
    foreach(folder model rules store report fleet)
        target_compile_options(rdmaname_${folder} PRIVATE -O2)
    endforeach()
endif()
