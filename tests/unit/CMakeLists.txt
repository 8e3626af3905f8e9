find_package(Catch2 REQUIRED)

# The code under test has the builder's flags. Optimising Catch2's macros would take longer than all the rest.
add_compile_options(-O0 -g1 -U_FORTIFY_SOURCE)

# A fuzzer uses these too.
add_library(unit-trees STATIC support/host_tree.cpp support/tree.cpp)
target_include_directories(unit-trees PUBLIC .)
target_link_libraries(unit-trees PUBLIC rdmaname_doctor)

# Every *_test.cpp is built, so that none can be forgotten.
file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
add_executable(unit-tests ${tests} support/cards.cpp support/model_kernel.cpp support/node.cpp support/server.cpp
                          support/server_host.cpp support/server_sysfs.cpp)
set_target_properties(unit-tests PROPERTIES UNITY_BUILD_BATCH_SIZE 20)
target_compile_definitions(unit-tests PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(unit-tests PRIVATE unit-trees rdmaname_cli rdmaname_helper)
if(RDMANAME_PRECOMPILE)
    target_precompile_headers(unit-tests PRIVATE support/catch.h <fmt/format.h> <functional> <random> <sstream>)
endif()
if(Catch2_VERSION VERSION_GREATER_EQUAL 3)
    target_link_libraries(unit-tests PRIVATE Catch2::Catch2WithMain)
else()
    add_library(unit-main OBJECT main.cpp)
    target_link_libraries(unit-main PUBLIC Catch2::Catch2)
    target_link_libraries(unit-tests PRIVATE unit-main)
endif()

# The trees take as long as all the rest, so they can have a core of their own.
add_test(NAME real-trees COMMAND unit-tests "[trees]")
add_test(NAME unit COMMAND unit-tests "~[generated]~[trees]")
add_test(NAME generated-trees COMMAND unit-tests "[generated]")
