// The kernel modules that are needed and not there, and what keeps each out.

#include "doctor/facts/sources.h"
#include "model/text.h"

namespace rdmaname {

namespace {

using Block = Module::Block;

std::string module_name(std::string_view word) {
    std::string name{word};
    std::ranges::replace(name, '-', '_');
    return name;
}

// What the module provides is not in `directory`. A copy may only have been made without it.
void add_unless_loaded(Reader& reader, const std::string& module, const std::string& directory, Facts& facts) {
    if (facts.system.live || !facts.system.has_sysfs || is_loaded(reader, facts, module) == false)
        facts.absent_modules[module];
    else if (facts.has_device() && module != "ib_ipoib")
        reader.cannot(not_in_copy(directory, "whether " + module + " works"));
}

// Built-in code need not show in /sys/module, so these go by what they provide.
void add_core_modules(Reader& reader, Facts& facts) {
    const std::map<std::string, std::string> interfaces{{"ib_uverbs", "/sys/class/infiniband_verbs/abi_version"},
                                                        {"rdma_ucm", "/sys/class/misc/rdma_cm/abi_version"},
                                                        {"ib_umad", "/sys/class/infiniband_mad/abi_version"},
                                                        {"ib_ipoib", "/sys/module/ib_ipoib"}};
    for (const auto& [name, interface] : interfaces)
        if (!reader.exists(interface))
            add_unless_loaded(reader, name, std::string{directory_name(interface)}, facts);
}

void add_driver_modules(Reader& reader, const Adapter& adapter, Facts& facts) {
    const DriverStack* driver_stack = adapter.driver_stack();
    if (adapter.has_device() || !driver_stack)
        return;
    const std::string driver{driver_stack->driver};
    if (!reader.exists("/sys/bus/pci/drivers/" + driver) && adapter.function->driver.empty())
        facts.absent_modules[driver];
    if (const std::string half{driver_stack->rdma_module}; half != driver && is_loaded(reader, facts, half) == false)
        facts.absent_modules[half];
    // The RDMA half cannot load without it.
    if (!reader.exists(rdma_devices_directory))
        facts.absent_modules["ib_core"];
}

// A file hides those of its name in the directories after it.
std::map<std::string, std::string> modprobe_files(Reader& reader) {
    std::map<std::string, std::string> files;
    for (const char* directory : {"/etc", "/run", "/usr/local/lib", "/usr/lib", "/lib"})
        for (const auto& path : reader.files_in(directory + std::string{"/modprobe.d"}, ".conf"))
            files.try_emplace(std::string{base_name(path)}, path);
    return files;
}

void add_modprobe_blocks(Reader& reader, Facts& facts) {
    constexpr std::size_t most_lines = 8;
    std::set<std::string> has_command; // only a module's first install line counts
    for (const auto& file : modprobe_files(reader))
        for_each_line(reader.bytes(file.second).value_or(""), [&](std::string_view line, std::size_t number) {
            const auto words = words_of(line, shell_blanks);
            const auto module = facts.absent_modules.find(words.size() > 1 ? module_name(words[1]) : "");
            if (module == facts.absent_modules.end())
                return;
            Block block = words[0] == "blacklist" ? Block::blacklist : Block::none;
            if (words[0] == "install" && words.size() > 2 && !has_command.contains(module->first)) {
                if (base_name(trim(words[2])) == "true" || base_name(trim(words[2])) == "false")
                    block = Block::install;
                else
                    has_command.insert(module->first);
            }
            module->second.block = std::max(module->second.block, block);
            if (block != Block::none && module->second.lines.size() < most_lines)
                module->second.lines.push_back({file.second, number});
        });
}

void add_command_line_blocks(const Reader& reader, Facts& facts) {
    const std::string line = reader.attribute("/proc/cmdline").value_or("");
    for (const auto word : words_of(line)) {
        // modprobe's list works as a blacklist line does. The kernel's refuses the module however it is loaded.
        const bool by_kernel = word.starts_with("module_blacklist=");
        if (!by_kernel && !word.starts_with("modprobe.blacklist="))
            continue;
        for (const auto name : split(word.substr(word.find('=') + 1), ','))
            if (const auto module = facts.absent_modules.find(module_name(name));
                module != facts.absent_modules.end()) {
                module->second.block =
                    std::max(module->second.block, by_kernel ? Block::command_line : Block::blacklist);
                module->second.argument = word;
            }
    }
}

} // namespace

std::optional<bool> is_loaded(Reader& reader, const Facts& facts, const std::string& module) {
    const bool in_sysfs = reader.exists(modules_directory + ("/" + module));
    if (in_sysfs || facts.system.live)
        return in_sysfs;
    if (const auto list = reader.bytes("/proc/modules"))
        return has_text("\n" + *list, "\n" + module + " ");
    // Tools that capture a host take only some modules' directories, and there is no RDMA device without ib_core.
    const bool is_partial = facts.has_device() && !reader.exists(modules_directory + std::string{"/ib_core"});
    return facts.lacks(modules_directory) || is_partial ? std::nullopt : std::optional{false};
}

std::map<std::string, std::optional<bool>> modules_installed(Reader& reader, const System& system,
                                                             const std::vector<std::string>& modules) {
    std::string directory = "/lib/modules/" + system.kernel;
    if (!reader.exists(directory))
        directory.insert(0, "/usr");
    const std::size_t failures = reader.failures();
    const auto files = reader.bytes(directory + "/modules.dep", Reader::largest_index);
    const std::string lists =
        "\n" + module_name(files.value_or("") + "\n" + reader.bytes(directory + "/modules.builtin").value_or(""));

    std::map<std::string, std::optional<bool>> installed;
    for (const auto& name : modules) {
        const bool listed = has_text(lists, "/" + name + ".ko") || has_text(lists, "\n" + name + ".ko");
        installed[name] = listed || (files && reader.failures() == failures) ? std::optional{listed} : std::nullopt;
    }
    return installed;
}

void gather_modules(Reader& reader, Facts& facts) {
    reader.begin(Layer::driver);
    for (const auto& adapter : facts.adapters)
        add_driver_modules(reader, adapter, facts);
    if (facts.network_direct && !facts.network_direct->bound)
        facts.absent_modules["hv_network_direct"];
    reader.begin(Layer::modules);
    add_core_modules(reader, facts);

    // These two serve InfiniBand alone, and the rest of this is slow.
    if (std::ranges::none_of(facts.adapters, std::mem_fn(&Adapter::is_infiniband)))
        std::erase_if(facts.absent_modules,
                      [](const auto& m) { return m.first == "ib_umad" || m.first == "ib_ipoib"; });
    if (facts.absent_modules.empty())
        return;
    add_modprobe_blocks(reader, facts);
    add_command_line_blocks(reader, facts);
    std::vector<std::string> names;
    for (const auto& [name, module] : facts.absent_modules)
        names.push_back(name);
    for (const auto& [name, installed] : modules_installed(reader, facts.system, names))
        facts.absent_modules.at(name).installed = installed;
}

} // namespace rdmaname
