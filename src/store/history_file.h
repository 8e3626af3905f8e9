// history.jsonl: one line a boot, the latest last. Naming never reads it. The format is in docs/files.md.
#pragma once

#include "model/finding.h"
#include "model/host.h"
#include "system/lock.h"

#include <nlohmann/json_fwd.hpp>

#include <functional>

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

    struct Change {
        std::string name;
        std::string was;

        bool operator==(const Change&) const = default;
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
    std::vector<Change> changes{}; // from the boot before, up to the first rename by `apply`
    bool renamed_by_apply = false;
    std::optional<unsigned> stable_boots{}; // in a row, up to this one. Earlier releases did not store these three.

    // No name has changed or needed a repair, and no error stands.
    bool names_held() const;
    // Works the last three out. `before` is null for the first boot, and `counts` picks the devices to compare.
    void follow(const Boot* before, const std::function<bool(const Name&)>& counts = {});
    // The device of this boot that is the same card as that of another, or null.
    const Name* same_card_as(const Name& other) const;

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

    // The latest ones, each with its count of stable boots.
    std::vector<Boot> boots(std::size_t most = most_boots) const;
    std::size_t lines() const { return lines_.size(); }
    // The last two, as they were found. Most readers need no more.
    const std::vector<Boot>& recent() const { return recent_; }

    // Replaces the latest boot if it has the same id, and otherwise follows it.
    void save(const RecordLock& lock, const Paths& paths, const Boot& boot);

private:
    std::vector<std::string> lines_;
    std::vector<Boot> recent_;
};

} // namespace rdmaname
