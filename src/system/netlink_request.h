#pragma once

#include "system/handle.h"

#include <netlink/msg.h>

#include <functional>

namespace rdmaname {

using NetlinkMessage = Handle<nl_msg, nlmsg_free>;

// Sends one request to the kernel, and returns its errno, or 0. One without flags has a single reply. Throws Failure.
int ask_netlink(int protocol, const NetlinkMessage& request, const std::function<void(nlmsghdr*)>& on_reply);

} // namespace rdmaname
