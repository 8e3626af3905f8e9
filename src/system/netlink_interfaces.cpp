// The part of NetlinkKernel that concerns network interfaces.
#include "system/netlink.h"
#include "system/netlink_request.h"

#include <linux/rtnetlink.h>
#include <netlink/attr.h>

namespace rdmaname {
namespace {

// Of Linux 5.5, and newer than the headers of some distributions.
constexpr int add_link_property = 108;
constexpr int delete_link_property = 109;
constexpr int attribute_properties = 52;
constexpr int attribute_altname = 53;

NetlinkMessage link_message(int type, int flags, unsigned interface) {
    NetlinkMessage message{nlmsg_alloc_simple(type, flags)};
    ifinfomsg header{};
    header.ifi_index = static_cast<int>(interface);
    if (!message || nlmsg_append(message.get(), &header, sizeof(header), NLMSG_ALIGNTO) < 0)
        throw std::bad_alloc{};
    return message;
}

int change_altname(int type, unsigned interface, const std::string& name) {
    const NetlinkMessage message = link_message(type, NLM_F_ACK, interface);
    nlattr* properties = nla_nest_start(message.get(), attribute_properties | NLA_F_NESTED);
    if (!properties || nla_put_string(message.get(), attribute_altname, name.c_str()) < 0 ||
        nla_nest_end(message.get(), properties) < 0)
        throw std::bad_alloc{};
    return ask_netlink(NETLINK_ROUTE, message, [](nlmsghdr*) {});
}

} // namespace

std::optional<unsigned> NetlinkKernel::find_interface(const std::string& name) {
    // Every kernel takes a short name, and since 5.5 also looks for it among the alternative ones.
    constexpr std::size_t longest_primary_name = 15;
    const NetlinkMessage message = link_message(RTM_GETLINK, 0, 0);
    if (nla_put_string(message.get(), name.size() > longest_primary_name ? attribute_altname : IFLA_IFNAME,
                       name.c_str()) < 0)
        throw std::bad_alloc{};
    std::optional<unsigned> interface;
    ask_netlink(NETLINK_ROUTE, message, [&](nlmsghdr* reply) {
        interface = static_cast<unsigned>(static_cast<const ifinfomsg*>(nlmsg_data(reply))->ifi_index);
    });
    return interface;
}

int NetlinkKernel::add_altname(unsigned interface, const std::string& name) {
    return change_altname(add_link_property, interface, name);
}

int NetlinkKernel::remove_altname(unsigned interface, const std::string& name) {
    return change_altname(delete_link_property, interface, name);
}

} // namespace rdmaname
