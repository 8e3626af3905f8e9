function(rdmaname_install_configured source destination)
    configure_file(${source}.in configured/${source} @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/configured/${source} DESTINATION ${destination} ${ARGN})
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

rdmaname_install_configured(systemd/rdmaname.service ${RDMANAME_UNIT_DIR})
rdmaname_install_configured(systemd/rdmaname-wait.service ${RDMANAME_UNIT_DIR})
install(FILES systemd/slurmd-wait-for-rdma.conf DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)

rdmaname_install_configured(cloud-init/rdmaname /etc/cloud/clean.d
                            PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
