# Loading shared libraries takes longer than all the work of a short run. See docs/performance.md.

function(rdmaname_link_runtime_in target)
    if(NOT RDMANAME_SANITIZE)
        target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc)
    endif()
endfunction()

function(rdmaname_link_statically target)
    target_link_options(${target} PRIVATE -static)
    # libnl has address and protocol lookups that we never call. They would bring in glibc's name service, which a
    # static program cannot use.
    foreach(lookup getaddrinfo getnameinfo getprotobyname getprotobynumber)
        target_link_options(${target} PRIVATE LINKER:--wrap=${lookup} LINKER:--defsym=__wrap_${lookup}=abort)
    endforeach()
endfunction()
