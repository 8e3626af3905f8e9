option(RDMANAME_SYSTEM_FILES "Install into /etc and /var/lib also when the prefix is not /usr" OFF)

function(rdmaname_install_configured source destination)
    configure_file(${source}.in configured/${source} @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/configured/${source} DESTINATION ${destination} ${ARGN})
endfunction()

# Moved after the build, the rule and the units would run programs that are not there.
install(CODE "
    if(NOT CMAKE_INSTALL_PREFIX STREQUAL \"${CMAKE_INSTALL_PREFIX}\" AND
       NOT \"\${CMAKE_INSTALL_PREFIX}/\" STREQUAL \"${CMAKE_INSTALL_PREFIX}\")
        message(FATAL_ERROR \"The prefix ${CMAKE_INSTALL_PREFIX} is built into the programs, the udev rule and the units. \"
                \"Configure with -DCMAKE_INSTALL_PREFIX=\${CMAKE_INSTALL_PREFIX}, or set DESTDIR to stage the files.\")
    endif()")

install(TARGETS rdmaname-udev RUNTIME DESTINATION ${RDMANAME_UDEV_DIR})
rdmaname_install_configured(udev-rules/59-rdmaname.rules ${RDMANAME_UDEV_DIR}/rules.d)
install(FILES rules/90-mlx5.rules DESTINATION ${RDMANAME_RULES_DIR})

rdmaname_install_configured(systemd/rdmaname-guard.service ${RDMANAME_UNIT_DIR})
# The guard is part of the udev rule and not a choice, so it is wanted statically.
file(CREATE_LINK ../rdmaname-guard.service ${PROJECT_BINARY_DIR}/guard.link SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/guard.link DESTINATION ${RDMANAME_UNIT_DIR}/sysinit.target.wants
        RENAME rdmaname-guard.service)

if(RDMANAME_STATIC_BUNDLE)
    return()
endif()

install(TARGETS rdmaname RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})
install(TARGETS rdmanamed RUNTIME DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/rdmaname)
list(JOIN RDMANAME_TEXTFILE_DIRS " -" textfile_dirs)
list(TRANSFORM RDMANAME_TEXTFILE_DIRS APPEND /rdmaname.prom OUTPUT_VARIABLE textfiles)
list(JOIN textfiles "\nr! " textfile_lines)
list(JOIN textfiles " " textfiles)
rdmaname_install_configured(systemd/rdmaname.tmpfiles ${RDMANAME_TMPFILES_DIR} RENAME rdmaname.conf)
rdmaname_install_configured(systemd/rdmaname.service ${RDMANAME_UNIT_DIR})
rdmaname_install_configured(systemd/rdmaname-wait.service ${RDMANAME_UNIT_DIR})
install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
# The guides link to the manual pages, so those are here too.
set(manual_pages rdmaname.8 rdmaname.service.8 rdmaname-udev.8 rdmaname.json.5 rdmaname.rules.5
                 rdmaname.findings.7 rdmaname.gpus.7 rdmaname.naming.7)
foreach(page deploying files fleet jobs migration recipes vm-life ${manual_pages})
    install(FILES docs/${page}.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
endforeach()

install(PROGRAMS monitoring/slurm-health-check monitoring/npd-check DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/rdmaname)
# Not with the documents, which slim images leave out.
install(FILES monitoring/rdmaname-alerts.yml DESTINATION ${CMAKE_INSTALL_DATADIR}/rdmaname)
install(FILES selinux/rdmaname.cil DESTINATION ${CMAKE_INSTALL_DATADIR}/rdmaname)
rdmaname_install_configured(monitoring/nhc.conf ${CMAKE_INSTALL_DATADIR}/rdmaname)
rdmaname_install_configured(monitoring/npd-rdmaname.json ${CMAKE_INSTALL_DATADIR}/rdmaname)

install(FILES completions/rdmaname.bash DESTINATION ${RDMANAME_BASH_DIR} RENAME rdmaname)
install(FILES completions/_rdmaname DESTINATION ${RDMANAME_ZSH_DIR})
include(${CMAKE_CURRENT_LIST_DIR}/Manuals.cmake)

# The programs use these two directories under any prefix, and do not need them to exist.
if(CMAKE_INSTALL_PREFIX STREQUAL "/usr" OR RDMANAME_SYSTEM_FILES)
    install(DIRECTORY DESTINATION /etc/rdmaname/rules.d)
    install(DIRECTORY DESTINATION /var/lib/rdmaname)
    set(hook_directory /etc/cloud/clean.d)
else()
    set(hook_directory ${CMAKE_INSTALL_DOCDIR}/examples/clean.d)
endif()
rdmaname_install_configured(cloud-init/rdmaname ${hook_directory}
                            PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
