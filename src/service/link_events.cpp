#include "service/link_events.h"

#include "system/failure.h"

#include <linux/rtnetlink.h>
#include <netlink/netlink.h>

namespace rdmaname {

LinkEvents::LinkEvents() : socket_{nl_socket_alloc()} {
    if (!socket_ || nl_connect(socket_.get(), NETLINK_ROUTE) < 0 ||
        nl_socket_add_membership(socket_.get(), RTNLGRP_LINK) < 0)
        throw errno_failure(errno, "listen to", "changes of network interfaces");
}

void LinkEvents::discard() const {
    while (recv(fd(), nullptr, 0, MSG_DONTWAIT | MSG_TRUNC) > 0) {
    }
}

} // namespace rdmaname
