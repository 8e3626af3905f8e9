#pragma once

#include "system/handle.h"

#include <netlink/socket.h>

namespace rdmaname {

// Changes to network interfaces. An alternative name that comes or goes sends no uevent.
class LinkEvents {
public:
    // Throws Failure.
    LinkEvents();

    int fd() const { return nl_socket_get_fd(socket_.get()); }
    // What they say does not matter, since a review reads the host whole.
    void discard() const;

private:
    Handle<nl_sock, nl_socket_free> socket_;
};

} // namespace rdmaname
