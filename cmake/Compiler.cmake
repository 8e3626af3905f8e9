set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)

add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wsign-conversion -Wshadow -Wold-style-cast -Wformat=2
                    -Woverloaded-virtual -Wimplicit-fallthrough)
if(RDMANAME_WERROR)
    add_compile_options(-Werror)
endif()

# What a program does not call is not loaded.
add_compile_options(-ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections LINKER:--as-needed)

if(RDMANAME_SANITIZE)
    add_compile_definitions(_GLIBCXX_ASSERTIONS)
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=address,undefined)
else()
    # We have no assert() of our own, and those of the JSON library run for every value.
    add_compile_definitions(NDEBUG)
endif()

if(RDMANAME_FUZZ)
    add_compile_options(-fsanitize=fuzzer-no-link)
    add_link_options(-fsanitize=fuzzer-no-link)
endif()
