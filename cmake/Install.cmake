function(rdmaname_install_configured source destination)
    get_filename_component(name ${source} NAME)
    configure_file(${source}.in ${name} @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/${name} DESTINATION ${destination} ${ARGN})
endfunction()

install(TARGETS rdmaname RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})
install(TARGETS rdmaname-udev RUNTIME DESTINATION ${RDMANAME_UDEV_DIR})
rdmaname_install_configured(udev-rules/59-rdmaname.rules ${RDMANAME_UDEV_DIR}/rules.d)
install(FILES rules/90-mlx5.rules DESTINATION ${RDMANAME_RULES_DIR})
install(DIRECTORY DESTINATION /etc/rdmaname/rules.d)
install(DIRECTORY DESTINATION /var/lib/rdmaname)

rdmaname_install_configured(systemd/rdmaname-guard.service ${RDMANAME_UNIT_DIR})
# The guard is part of the udev rule and not a choice, so it is wanted statically.
file(CREATE_LINK ../rdmaname-guard.service ${PROJECT_BINARY_DIR}/guard.link SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/guard.link DESTINATION ${RDMANAME_UNIT_DIR}/sysinit.target.wants
        RENAME rdmaname-guard.service)
