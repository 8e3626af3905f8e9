# Only the helper of the bundle is linked so.
function(rdmaname_link_static_pie target)
    target_link_options(${target} PRIVATE -static-pie)
    # libnl has address and protocol lookups that we never call. They would bring in glibc's name service, which a
    # static program cannot use.
    foreach(lookup getaddrinfo getnameinfo getprotobyname getprotobynumber)
        target_link_options(${target} PRIVATE LINKER:--wrap=${lookup} LINKER:--defsym=__wrap_${lookup}=abort)
    endforeach()
endfunction()
