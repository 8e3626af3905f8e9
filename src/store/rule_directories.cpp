#include "store/rule_directories.h"

#include "system/failure.h"
#include "system/files.h"
#include "system/image.h"

#include <sys/stat.h>

namespace rdmaname {

namespace {

RuleFile read_rule_file(const std::string& root, const std::string& path) {
    if (is_mask(root, path))
        return {path, "", ""};
    try {
        if (auto bytes = read_file(resolve_in(root, path), largest_rule_file))
            return {path, std::move(*bytes), ""};
        return {path, "", "it is a link to " + quote(read_link(path)) + ", which does not exist"};
    } catch (const Failure& failure) {
        const std::string_view message = failure.what();
        return {path, "", "cannot read it" + std::string{message.substr(message.rfind(':'))}};
    }
}

void read_directory(const std::string& root, const std::string& directory, std::vector<RuleFile>& files,
                    std::size_t& budget) {
    try {
        for (const auto& name : list_directory(resolve_in(root, directory))) {
            // Editors keep their locks and drafts in hidden files.
            if (!name.ends_with(".rules") || name.starts_with('.'))
                continue;
            RuleFile file = read_rule_file(root, directory + "/" + name);
            const std::size_t size = file.bytes.size() + file.path.size();
            if (size > budget) {
                files.push_back({file.path, "", "the rule files together are larger than 16 MiB"});
                return;
            }
            budget -= size;
            files.push_back(std::move(file));
        }
    } catch (const Failure& failure) {
        files.push_back({directory, "", std::string{"cannot list it: "} + std::strerror(failure.error())});
    }
}

} // namespace

std::vector<std::string> rule_directories(const Paths& paths) {
    return {paths.admin_rules, paths.run + "/rules.d", paths.shipped_rules};
}

RuleFiles read_rule_files(const Paths& paths) {
    RuleFiles files;
    std::size_t budget = most_rule_bytes;
    for (const auto& directory : rule_directories(paths))
        read_directory(paths.root, directory, directory == paths.shipped_rules ? files.shipped : files.local, budget);
    return files;
}

RuleFiles read_rule_files_or(const Paths& paths, const RuleFiles& known) {
    const auto fill_in = [](std::vector<RuleFile>& files, const std::vector<RuleFile>& stand_ins) {
        std::vector<RuleFile> filled;
        for (auto& file : files) {
            const auto stands_for = [&](const RuleFile& f) {
                return f.path == file.path || directory_name(f.path) == file.path;
            };
            if (file.problem.ends_with(std::strerror(EACCES)))
                std::ranges::copy_if(stand_ins, std::back_inserter(filled), stands_for);
            else
                filled.push_back(std::move(file));
        }
        files = std::move(filled);
    };
    RuleFiles files = read_rule_files(paths);
    fill_in(files.local, known.local);
    fill_in(files.shipped, known.shipped);
    return files;
}

std::vector<RuleFile> read_rule_path(const std::string& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) < 0)
        throw errno_failure(errno, "read", path);
    if (!S_ISDIR(status.st_mode))
        return {read_rule_file("", path)};
    std::vector<RuleFile> files;
    std::size_t budget = most_rule_bytes;
    read_directory("", path.ends_with('/') ? path.substr(0, path.size() - 1) : path, files, budget);
    return files;
}

} // namespace rdmaname
