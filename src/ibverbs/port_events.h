// The states of ports as they change. The kernel tells of that only through an open verbs context: there is no uevent
// and no netlink message.
#pragma once

#include "system/child.h"

#include <map>

namespace rdmaname {

// "active", "down"... by device and port.
using PortStates = std::map<std::pair<std::string, unsigned>, std::string>;

// To be run in a Child. It reports each port, and then each change, until a device fails or goes.
void follow_ports(const std::vector<std::string>& devices, const Child::Send& send);
// The unit tests have their own.
using FollowFunction = std::function<void(const std::vector<std::string>&, const Child::Send&)>;
// Takes in one line of that.
void read_port_report(const std::string& line, PortStates& states);

} // namespace rdmaname
