// cloud-init shortens an IPoIB address to six bytes, and on Azure that can be an Ethernet interface's.

#include "doctor/checks/checks.h"
#include "model/text.h"

namespace rdmaname {

Findings check_duplicate_mac(const Facts& facts) {
    if (!facts.cloud_init)
        return {};
    const std::string& failure = facts.cloud_init->failure;
    Findings findings;
    for (const auto& [ethernet, ipoib] : facts.mac_clashes())
        findings.push_back(
            {.code = Code::duplicate_mac,
             .severity = error_if(!failure.empty()),
             .message = "to cloud-init, " + printable(ethernet->name) + " and " + printable(ipoib->name) +
                        " both have the address " + printable(ethernet->mac) +
                        (failure.empty() ? "" : ", and its last run failed: " + quote(failure)),
             .fix = {"Stop it from configuring the network, and reduce /etc/netplan/50-cloud-init.yaml to DHCP on eth0 "
                     "with no match by MAC. A mistake in that file cuts off SSH: use 'netplan try'.",
                     {"echo 'network: {config: disabled}' >/etc/cloud/cloud.cfg.d/99-disable-network-config.cfg"}},
             .why = "Whenever it happens to list the IPoIB interface first, it leaves the network unconfigured."});
    return findings;
}

} // namespace rdmaname
