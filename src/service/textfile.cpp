#include "service/textfile.h"

#include "service/journal.h"
#include "system/failure.h"
#include "system/files.h"
#include "system/handle.h"
#include "system/image.h"

#include <cstdlib>

namespace rdmaname {

namespace {

// The first is the admin's link, which counts even if it leads nowhere. It is followed now, since it may lead elsewhere
// by the time that the file is to go.
std::string textfile_directory(const Paths& paths) {
    for (const auto each : split(RDMANAME_TEXTFILE_DIRS, ':'))
        if (const std::string directory = paths.root + std::string{each};
            exists(directory) || !read_link(directory).empty()) {
            const Handle<char, std::free> real{realpath(directory.c_str(), nullptr)};
            return is_mask("", directory) ? "" : real ? real.get() : directory;
        }
    return {};
}

} // namespace

Textfile::Textfile(const Paths& paths) : path_{textfile_directory(paths)} {
    if (wanted())
        path_ += "/rdmaname.prom";
    withdraw();
}

Textfile::~Textfile() {
    withdraw();
}

bool Textfile::publish(const std::string& metrics) {
    try {
        replace_file(path_, metrics, Durability::memory);
        failure_.clear();
        return true;
    } catch (const Failure& failure) {
        withdraw();
        if (std::exchange(failure_, failure.what()) != failure.what())
            log_failure("no metrics: " + failure_);
        return false;
    }
}

void Textfile::withdraw() const {
    if (wanted())
        unlink(path_.c_str());
}

} // namespace rdmaname
