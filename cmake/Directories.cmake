include(GNUInstallDirs)

# The directories of other packages come from their .pc files, which know nothing of our prefix. They are used only
# when we install into /usr too.
function(rdmaname_directory variable package pc_variable fallback help)
    if(CMAKE_INSTALL_PREFIX STREQUAL "/usr")
        pkg_get_variable(directory ${package} ${pc_variable})
    endif()
    if(NOT directory)
        set(directory ${CMAKE_INSTALL_PREFIX}/${fallback})
    endif()
    set(${variable} ${directory} CACHE PATH ${help})
endfunction()

rdmaname_directory(RDMANAME_UDEV_DIR udev udevdir lib/udev "udev's directory for helpers, with rules.d in it")
rdmaname_directory(RDMANAME_UNIT_DIR systemd systemdsystemunitdir lib/systemd/system "Directory for systemd units")
set(RDMANAME_RULES_DIR ${CMAKE_INSTALL_PREFIX}/lib/rdmaname/rules.d CACHE PATH "Directory for the shipped rules")
