// history.jsonl: one line a boot, the latest last. Naming never reads it. The format is in docs/files.md.
#pragma once

#include "model/finding.h"
#include "model/host.h"
#include "system/lock.h"

#include <nlohmann/json_fwd.hpp>

namespace rdmaname {

constexpr unsigned history_version = 1;
constexpr std::size_t most_boots = 100;
constexpr std::size_t most_events_a_boot = 100;

struct Boot {
    struct Name {
        std::string name;
        std::optional<PciAddress> pci;
        Guid guid;

        bool operator==(const Name&) const = default;
    };

    struct Event {
        unsigned serial = 0;
        std::string time;
        Code code = Code::none;
        std::string device;
        std::string message;

        bool operator==(const Event&) const = default;
    };

    std::string id;
    std::string machine;
    std::string time;
    Time settled_after{};
    unsigned repairs = 0;
    std::vector<Name> devices; // these and the findings are as they last stood
    Findings findings;
    std::vector<Event> events;

    bool operator==(const Boot&) const = default;
};

nlohmann::ordered_json boot_json(const Boot& boot);
// Nothing for a line that is damaged or of a newer format.
std::optional<Boot> parse_boot(std::string_view line);

// Lines that cannot be read are kept as they are until they age out.
class History {
public:
    // The history of another machine counts as none. Throws Failure.
    History(const Paths& paths, const std::optional<std::string>& machine);

    static std::string path(const Paths& paths);
    static void remove(const RecordLock& lock, const Paths& paths);

    std::vector<Boot> boots() const;
    std::size_t lines() const { return lines_.size(); }
    std::optional<Boot> latest() const;

    // Replaces the latest boot if it has the same id, and otherwise follows it.
    void save(const RecordLock& lock, const Paths& paths, const Boot& boot);

private:
    std::vector<std::string> lines_;
};

} // namespace rdmaname
