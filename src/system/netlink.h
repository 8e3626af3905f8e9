#pragma once

#include "model/device_name.h"
#include "model/guid.h"

#include <functional>
#include <memory>
#include <vector>

struct nl_sock;
struct nlmsghdr;

namespace rdmaname {

struct KernelDevice {
    std::uint32_t index = 0;
    std::string name;
    Guid guid;
    std::string protocol; // "ib", "roce", "iw"...; empty if it has none
    bool sub_device = false;
    bool named_by_user = false; // at its creation; a rename does not count
};

// The kernel's RDMA netlink interface. All throw Failure.
class RdmaSocket {
public:
    // This loads ib_core if it is not loaded.
    RdmaSocket();

    // If a device comes or goes meanwhile, another may be skipped or listed twice.
    std::vector<KernelDevice> list();
    // Nothing if it is gone.
    std::optional<KernelDevice> get(std::uint32_t index);
    // Returns the kernel's errno, or 0. A device that is gone gives ENODEV.
    int rename(std::uint32_t index, const DeviceName& name);
    // The processes that have it open through verbs.
    std::vector<std::uint32_t> users(std::uint32_t index);

private:
    struct Request {
        int command = 0;
        int flags = 0;
        std::optional<std::uint32_t> index{};
        const DeviceName* name = nullptr;
    };

    void send(const Request& request);
    int ask(const Request& request, const std::function<void(nlmsghdr*)>& on_reply);

    std::unique_ptr<nl_sock, void (*)(nl_sock*)> socket_;
};

// What an errno of RdmaSocket::rename() means.
std::string rename_failure(int error);

} // namespace rdmaname
