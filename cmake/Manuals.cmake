find_program(GO_MD2MAN go-md2man)
if(GO_MD2MAN)
    set(can_convert ON)
else()
    set(can_convert OFF)
endif()
option(RDMANAME_MANUALS "Build and install the manual pages; needs go-md2man" ${can_convert})

if(NOT RDMANAME_MANUALS)
    message(STATUS "No manual pages: they need go-md2man and -DRDMANAME_MANUALS=ON")
    return()
elseif(NOT GO_MD2MAN)
    message(FATAL_ERROR "RDMANAME_MANUALS needs go-md2man")
endif()

set(converter ${CMAKE_CURRENT_LIST_DIR}/ManualPage.cmake)
set(pages)
foreach(page IN LISTS manual_pages)
    set(source ${PROJECT_SOURCE_DIR}/docs/${page}.md)
    add_custom_command(OUTPUT ${page}
                       COMMAND ${CMAKE_COMMAND} -DGO_MD2MAN=${GO_MD2MAN} -DSOURCE=${source} -DPAGE=${page}
                               -DVERSION=${PROJECT_VERSION} -P ${converter}
                       DEPENDS ${source} ${converter} VERBATIM)
    list(APPEND pages ${page})
    string(REGEX MATCH "[0-9]$" section ${page})
    install(FILES ${PROJECT_BINARY_DIR}/${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
endforeach()
add_custom_target(manuals ALL DEPENDS ${pages})

file(WRITE ${PROJECT_BINARY_DIR}/rdmaname-wait.service.8 ".so man8/rdmaname.service.8\n")
install(FILES ${PROJECT_BINARY_DIR}/rdmaname-wait.service.8 DESTINATION ${CMAKE_INSTALL_MANDIR}/man8)
