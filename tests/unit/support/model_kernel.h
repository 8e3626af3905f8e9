#pragma once

#include "engine/recorder.h"
#include "support/cards.h"
#include "support/tree.h"

#include <sstream>

namespace rdmaname::test {

// A kernel for the engine and the service to run against. It keeps its devices in the sysfs of a directory tree, and
// has a clock that moves only when it is told to.
class ModelKernel final : public Kernel {
public:
    explicit ModelKernel(const Tree& tree);

    // Under the kernel's next free name. Gives its DEVPATH.
    std::string plug(const Card& card);
    void unplug(const Card& card);
    void unplug_all();
    // As somebody else would. Gives the new DEVPATH.
    std::string rename(const std::string& from, const std::string& to);
    // In PCI order.
    std::vector<std::string> names() const;

    std::vector<KernelDevice> list() override;
    std::optional<KernelDevice> get(std::uint32_t index) override;
    int rename(std::uint32_t index, const DeviceName& name) override;
    void await_registration(std::uint32_t /*index*/) override { registrations_awaited++; }
    std::vector<std::uint32_t> users(std::uint32_t index) override;
    std::optional<unsigned> find_interface(const std::string& name) override;
    int add_altname(unsigned interface, const std::string& name) override;
    int remove_altname(unsigned interface, const std::string& name) override;
    Time now() override { return clock; }
    void sleep(Time duration) override;

    Time clock = std::chrono::seconds{2};
    unsigned registrations_awaited = 0;
    std::map<std::string, unsigned> interfaces; // by name and by alternative name
    bool has_altnames = true;
    // Called with the new name before each of our renames. What it returns, if not 0, is the kernel's errno.
    std::function<int(const std::string&)> before_rename;
    std::function<std::vector<std::uint32_t>()> list_users;
    std::function<void()> on_sleep;

private:
    void show(const Device& device) const;
    void hide(const Device& device) const;

    const Tree& tree_;
    std::vector<Device> devices_;
    std::uint32_t next_index_ = 0;
};

// A host's files with such a kernel. The shipped rules are "ib{n} link=infiniband".
struct ModelHost {
    ModelHost();
    ModelHost(const ModelHost&) = delete;
    ModelHost& operator=(const ModelHost&) = delete;
    ~ModelHost();

    // With its add event.
    std::string plug(const Card& card);
    // Empties /run, and plugs these.
    void reboot(const std::vector<Card>& cards);
    // Lets time pass, then repairs and records.
    PlanContext serve(Time later = Time{0});
    // Both, until nothing is awaited any more.
    void boot(const std::vector<Card>& cards);
    // Those of `verify`, without libibverbs: "error missing".
    std::vector<std::string> verdict();

    Tree tree{{"/run/", ""}, {"/var/lib/", ""}, {"/etc/machine-id", "1234"}};
    const Paths& paths = tree.paths;
    const std::string shipped_path = paths.shipped_rules + "/90-mlx5.rules";
    ModelKernel kernel{tree};
    std::ostringstream logged;
    unsigned boots = 0;
};

constexpr const char* local_rules_path = "/etc/rdmaname/rules.d/50-local.rules";
constexpr const char* record_path = "/var/lib/rdmaname/record.json";

} // namespace rdmaname::test
