#include "doctor/broken_settings.h"

#include "admin/file_search.h"
#include "doctor/checks/device_lists.h"
#include "doctor/checks/remedies.h"
#include "doctor/facts/sources.h"
#include "monitor/history.h"
#include "system/failure.h"
#include "system/files.h"
#include "system/log.h"

#include <climits>

namespace rdmaname {
namespace {

// By the old name. The new one is empty if it is not known.
using NewNames = std::map<std::string, std::string, std::less<>>;

constexpr const char* places_of_settings =
    "/etc /usr/local/etc /usr/local/bin /usr/local/sbin /var/mmfs/etc /var/mmfs/gen/mmfs.cfg /var/spool/cron "
    "/var/lib/cloud/scripts /var/spool/slurmd/conf-cache /usr/share/modulefiles /usr/share/modules/modulefiles "
    "/usr/share/Modules/modulefiles /usr/local/Modules/modulefiles /usr/share/lmod/lmod/modulefiles";

std::string_view without_comment(std::string_view line) {
    constexpr std::array marks{"#", ";", "//", "-- ", "<!--"};
    return std::ranges::any_of(marks, [&](const char* mark) { return line.starts_with(mark); })
               ? ""
               : line.substr(0, std::min(line.find(" #"), line.find("\t#")));
}

// The name may follow a dash, as in ${DEVICE:-mlx5_0}, and come before a suffix, as in tune@mlx5_0.service.
std::set<std::string> names_in(std::string_view line, const auto& is_sought) {
    const auto is_in_word = [&](std::size_t at) {
        return at < line.size() && (is_letter(line[at]) || is_digit(line[at]) || line[at] == '_');
    };
    std::set<std::string> names;
    for (std::size_t start = 0; start < line.size(); start++) {
        if (!is_in_word(start) || is_in_word(start - 1))
            continue;
        for (std::size_t end = start; end - start <= DeviceName::longest; end++) {
            if (is_in_word(end))
                continue;
            const bool goes_on = is_in_word(end + 1) && (line[end] == '-' || line[end] == '.');
            if ((!goes_on || (line[end] == '.' && is_letter(line[end + 1]))) &&
                is_sought(line.substr(start, end - start)))
                names.emplace(line.substr(start, end - start));
            if (!goes_on)
                break;
        }
    }
    return names;
}

class NameSearch {
public:
    NameSearch(const Paths& paths, const NewNames& names) : paths_{paths}, names_{names} {}

    // Returns a finding for each file, whose message `describe` ends, and then the gaps.
    Findings run(const std::vector<Setting>& parsed, const std::function<Finding(const NewNames&)>& describe) {
        constexpr std::size_t most_files = 100;
        for (const auto& setting : parsed)
            if (setting.place && parse_choice(setting))
                parsed_.emplace(search_.locate(paths_.root + setting.place->file), setting.place->line);
        Findings findings;
        const auto visit = [&](const std::string& file) {
            NewNames found;
            const auto lines = search_file(file, found);
            if (lines.empty())
                return;
            Finding& finding = findings.emplace_back(describe(found));
            finding.message = printable(Place{file.substr(paths_.root.size()), lines.front()}.str()) +
                              (lines.size() > 1 ? " (and " + count_of(lines.size() - 1, "more line") + ")" : "") +
                              finding.message;
            if (findings.size() == most_files)
                search_.stop_at(count_of(most_files, "finding"));
        };
        for (const auto place : words_of(places_of_settings))
            places_.push_back(paths_.root + std::string{place});
        search_.walk(places_, visit);
        add_unit_instances(findings, describe);
        // This comes last, since it is the likeliest to reach a limit.
        add_software(paths_.root + "/usr/mpi", 2);
        add_software(paths_.root + "/opt", 2);
        search_.walk(places_, visit);
        append(findings, search_.gaps("old device names"));
        return findings;
    }

private:
    // Only the link's own name has the device, as in multi-user.target.wants/tune@mlx5_0.service.
    void add_unit_instances(Findings& findings, const std::function<Finding(const NewNames&)>& describe) {
        for (const auto& wants : search_.entries(paths_.root + "/etc/systemd/system"))
            for (const auto& link : search_.entries(paths_.root + "/etc/systemd/system/" + wants))
                if (const auto at = link.find('@'); at != std::string::npos)
                    if (const auto name = names_.find(link.substr(at + 1, link.rfind('.') - at - 1));
                        name != names_.end())
                        findings.emplace_back(describe({*name}))
                            .message.insert(0, printable("/etc/systemd/system/" + wants + "/" + link));
    }

    // Software has its settings beside it, as in /opt/hpcx/ompi/etc. The rest of such a tree is the vendor's.
    void add_software(const std::string& directory, unsigned depth) {
        for (const auto& name : search_.entries(directory))
            if (name == "etc" || name == "modulefiles" || name == "moduledeps")
                places_.push_back(directory + "/" + name);
            else if (depth > 0 && !name.starts_with('.'))
                add_software(directory + "/" + name, depth - 1);
    }

    std::vector<std::size_t> search_file(const std::string& file, NewNames& found) {
        std::vector<std::size_t> lines;
        for_each_line(search_.text(file), [&](std::string_view whole, std::size_t number) {
            const auto line = without_comment(whole);
            follow_paths(line);
            for (const auto& name : names_in(line, [&](auto word) { return names_.contains(word); }))
                if (!parsed_.contains({file, number}) && means_the_device(line, name)) {
                    found.insert(*names_.find(name));
                    if (lines.empty() || lines.back() != number)
                        lines.push_back(number);
                }
        });
        return lines;
    }

    // "storage" is also a plain word, and rdma-core's "ibp23s0" is also the name of the card's network interface.
    bool means_the_device(std::string_view line, const std::string& name) const {
        const std::string text = lower(line);
        const auto says = [&](std::string_view words) {
            return std::ranges::any_of(words_of(words), [&](auto word) { return has_text(text, word); });
        };
        if (says("usage: e.g.") || !names_in(line, [&](auto word) { return word == names_.at(name); }).empty())
            return false;
        return (!std::ranges::all_of(name, is_letter) && !exists(paths_.sys + "/class/net/" + name)) ||
               says("rdma verbs hca roce_ _ib_ ibv_ ibstat openib class/infiniband ucx_net") ||
               has_text(line, name + ":1") || has_text(line, name + "/1");
    }

    // A unit's script, a Slurm prolog or a folder of module files may be anywhere. A distribution's programs name no
    // device of this host.
    void follow_paths(std::string_view line) {
        constexpr std::array endings{".sh", ".conf", ".cfg", ".env", "/modulefiles"};
        constexpr std::array packaged{"/usr/bin/", "/usr/sbin/", "/usr/lib", "/usr/share/", "/bin/", "/sbin/", "/lib"};
        for (auto word : has_text(line, "/") ? words_of(line, " \t\r=:,;\"'()") : std::vector<std::string_view>{}) {
            word = trim(word, "-+!@");
            if (!word.starts_with('/') || word.size() > PATH_MAX || !followed_.emplace(word).second)
                continue;
            if (followed_.size() > FileSearch::most_paths)
                return search_.stop_at(count_of(FileSearch::most_paths, "path"));
            const std::string path = paths_.root + std::string{word};
            if (word.ends_with(".d/*"))
                places_.emplace_back(directory_name(path));
            else if (std::ranges::any_of(endings, [&](const char* ending) { return word.ends_with(ending); }) ||
                     (std::ranges::none_of(packaged, [&](const char* start) { return word.starts_with(start); }) &&
                      is_file(search_.locate(path), 0111)))
                places_.push_back(path);
        }
    }

    const Paths& paths_;
    const NewNames& names_;
    FileSearch search_{paths_.root};
    std::deque<std::string> places_;
    std::set<std::pair<std::string, std::size_t>> parsed_;
    std::set<std::string> followed_;
};

std::string changes_in_words(const NewNames& names, const std::string& link) {
    std::vector<std::string> changes;
    for (const auto& [from, to] : names)
        changes.push_back(printable(from) + " (" + link + " " + (to.empty() ? "gone" : printable(to)) + ")");
    return " names " + list_in_words(changes);
}

Finding broken_by(const NewNames& renames) {
    return {Code::stale_setting, Severity::warning, "", changes_in_words(renames, "to be"),
            "Write the new names there. 'rdmaname env' prints the lists for jobs once they are in force."};
}

// Only names that a rename may have taken: a file that all nodes share also has those of other kinds of node.
NewNames lost_names(const Paths& paths, const Facts& facts) {
    NewNames names;
    std::map<std::string, unsigned> by_stem;
    for (const auto& listed : facts.listing.devices) {
        const std::string& driver = listed.device.card.driver;
        const std::string stem = driver == "bnxt_en" ? "bnxt_re" : driver.substr(0, driver.find('_')) + "_";
        // Each rename frees a number for the next device, so it is not known which card would have had which.
        const std::string kernels = stem + std::to_string(by_stem[stem]++);
        if (DeviceName::is_kernel_name(kernels) && !std::ranges::all_of(facts.listing.devices, [](const auto& other) {
                return DeviceName::is_kernel_name(other.device.name);
            }))
            names[kernels];
        names[listed.first_name];
    }
    try {
        for (const auto& boot : History{paths, std::nullopt}.boots()) {
            for (const auto& change : boot.changes)
                names[change.was] = facts.device(change.name) ? change.name : "";
            // The event reads "apply renamed OLD (PLACE) to NEW".
            for (const auto& event : boot.events)
                if (const auto words = words_of(event.message); event.code == Code::renamed && words.size() > 2)
                    names[std::string{words[2]}] = facts.device(event.device) ? event.device : "";
        }
    } catch (const Failure& failure) {
        log_warning(failure.what());
    }
    std::erase_if(names, [&](const auto& name) {
        return facts.device(name.first) || contains(facts.listing.missing, name.first, &MissingDevice::name) ||
               contains(facts.listing.in_other_netns, name.first, &ListedDevice::name);
    });
    return names;
}

} // namespace

Findings find_broken_settings(const Paths& paths, const Variables& variables, const Plan& plan) {
    NewNames renames;
    for (const Slot* slot : plan.state.listed())
        if (auto target = plan.target_of(slot->device); target != slot->device.name)
            renames.emplace(slot->device.name, std::move(target));
    if (renames.empty())
        return {};

    // These lists may select a device by a prefix, which no search for its name finds.
    Facts facts;
    Reader reader{paths.root, facts};
    gather_settings(reader, variables, facts);
    Findings findings;
    for (const auto& setting : facts.settings) {
        const auto choice = parse_choice(setting);
        if (!setting.place || !choice || choice->variable->entries == ListOf::interfaces)
            continue;
        NewNames broken = renames;
        std::erase_if(broken, [&](const auto& name) { return !choice->has(name.first) || choice->has(name.second); });
        if (!broken.empty())
            findings.emplace_back(broken_by(broken)).message.insert(0, origin_of(setting));
    }
    append(findings, NameSearch{paths, renames}.run(facts.settings, broken_by));
    return without_notes(findings);
}

Findings find_lost_names(const Paths& paths, const Facts& facts) {
    const NewNames lost = lost_names(paths, facts);
    const auto describe = [](const NewNames& names) {
        return Finding{.code = Code::stale_setting,
                       .severity = Severity::warning,
                       .message = changes_in_words(names, "now"),
                       .fix = {"Write the names that 'rdmaname list' shows there."},
                       .why = "The program that reads the file fails, or goes on without the adapter."};
    };
    return lost.empty() ? Findings{} : NameSearch{paths, lost}.run(facts.settings, describe);
}

} // namespace rdmaname
