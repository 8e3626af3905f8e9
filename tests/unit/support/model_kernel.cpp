#include "support/model_kernel.h"

#include "engine/audit.h"
#include "engine/reconcile.h"
#include "helper/event.h"
#include "model/text.h"
#include "system/log.h"

#include <filesystem>
#include <spdlog/sinks/ostream_sink.h>

namespace rdmaname::test {

ModelKernel::ModelKernel(const Tree& tree) : tree_{tree} {
    tree_.put("/sys/class/infiniband/", "");
}

void ModelKernel::show(const Device& device) const {
    const std::string self = "/sys" + device.devpath();
    tree_.put(self + "/board_id", device.card.board_id);
    tree_.put(self + "/ports/1/link_layer", std::string{to_string(device.card.link)});
    tree_.put("/sys/class/infiniband/" + device.name, "-> ../.." + device.devpath());
}

void ModelKernel::hide(const Device& device) const {
    std::filesystem::remove(tree_.paths.sys + "/class/infiniband/" + device.name);
    std::filesystem::remove_all(tree_.paths.sys + device.devpath());
}

std::string ModelKernel::plug(const Card& card) {
    unsigned number = 0;
    while (contains(names(), "mlx5_" + std::to_string(number)))
        number++;
    const Device& device = devices_.emplace_back(
        Device{next_index_++, "mlx5_" + std::to_string(number), "/devices/pci/" + card.place(), false, card});
    const std::string function = "/sys" + device.parent;
    tree_.put(function + "/vendor", "0x" + card.pci_id.substr(0, 4));
    tree_.put(function + "/device", "0x" + card.pci_id.substr(5));
    tree_.put(function + "/driver", "-> ../" + card.driver);
    if (card.physfn)
        tree_.put(function + "/physfn", "-> ../" + card.physfn->str());
    show(device);
    return device.devpath();
}

void ModelKernel::unplug(const Card& card) {
    const auto device = std::ranges::find(devices_, card, &Device::card);
    hide(devices_.at(static_cast<std::size_t>(device - devices_.begin())));
    std::filesystem::remove_all(tree_.paths.sys + device->parent);
    devices_.erase(device);
}

void ModelKernel::unplug_all() {
    while (!devices_.empty())
        unplug(Card{devices_.back().card});
}

std::string ModelKernel::rename(const std::string& from, const std::string& to) {
    const auto device = std::ranges::find(devices_, from, &Device::name);
    if (device == devices_.end() || contains(names(), to))
        throw std::logic_error{"the kernel refuses to rename " + from + " to " + to};
    hide(*device);
    device->name = to;
    show(*device);
    return device->devpath();
}

std::vector<std::string> ModelKernel::names() const {
    auto sorted = devices_;
    std::ranges::sort(sorted, [](const Device& a, const Device& b) { return std::is_lt(pci_order(a.card, b.card)); });
    std::vector<std::string> list;
    std::ranges::transform(sorted, std::back_inserter(list), &Device::name);
    return list;
}

std::vector<KernelDevice> ModelKernel::list() {
    std::vector<KernelDevice> listed;
    std::ranges::transform(devices_, std::back_inserter(listed), [&](const Device& d) { return *get(d.index); });
    return listed;
}

std::optional<KernelDevice> ModelKernel::get(std::uint32_t index) {
    const auto device = std::ranges::find(devices_, index, &Device::index);
    return device == devices_.end() ? std::nullopt
                                    : std::optional{KernelDevice{index, device->name, device->card.guid}};
}

int ModelKernel::rename(std::uint32_t index, const DeviceName& name) {
    if (const int error = before_rename ? before_rename(name.str()) : 0; error != 0)
        return error;
    const auto device = get(index);
    if (!device || contains(names(), name.str()))
        return device ? EEXIST : ENODEV;
    rename(device->name, name.str());
    return 0;
}

std::vector<std::uint32_t> ModelKernel::users(std::uint32_t /*index*/) {
    return list_users ? list_users() : std::vector<std::uint32_t>{};
}

std::optional<unsigned> ModelKernel::find_interface(const std::string& name) {
    return interfaces.contains(name) ? std::optional{interfaces.at(name)} : std::nullopt;
}

int ModelKernel::add_altname(unsigned interface, const std::string& name) {
    if (!has_altnames)
        return EOPNOTSUPP;
    return interfaces.emplace(name, interface).second ? 0 : EEXIST;
}

int ModelKernel::remove_altname(unsigned interface, const std::string& name) {
    return find_interface(name) == interface && interfaces.erase(name) > 0 ? 0 : ENOENT;
}

void ModelKernel::sleep(Time duration) {
    clock += duration;
    if (on_sleep)
        on_sleep();
}

ModelHost::ModelHost() {
    tree.put(shipped_path, "ib{n} link=infiniband");
    start_log("test");
    log_to(std::make_shared<spdlog::sinks::ostream_sink_st>(logged));
}

ModelHost::~ModelHost() {
    start_log("test");
}

std::string ModelHost::plug(const Card& card) {
    std::string devpath = kernel.plug(card);
    handle_event(paths, kernel, {"add", "infiniband", devpath});
    return devpath;
}

void ModelHost::reboot(const std::vector<Card>& cards) {
    kernel.unplug_all();
    kernel.clock = std::chrono::seconds{2};
    std::filesystem::remove_all(paths.run);
    tree.put("/proc/sys/kernel/random/boot_id", std::to_string(++boots));
    for (const auto& card : cards)
        plug(card);
}

PlanContext ModelHost::serve(Time later) {
    kernel.clock += later;
    const auto repair = [&](const Lock& lock) { return reconcile(lock, paths, kernel, {.mode = Mode::undo_foreign}); };
    return rename_and_record(paths, kernel, repair).value();
}

void ModelHost::boot(const std::vector<Card>& cards) {
    reboot(cards);
    serve();
    serve(settle_timeout);
}

std::vector<std::string> ModelHost::verdict() {
    std::vector<std::string> codes;
    for (const auto& finding : audit(paths, read_consistently(paths, kernel)))
        codes.push_back(to_string(finding.severity) + " " + to_string(finding.code));
    return codes;
}

} // namespace rdmaname::test
