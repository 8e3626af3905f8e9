#pragma once

#include "system/paths.h"

namespace rdmaname {

// Our file in the directory of node_exporter's textfile collector. With no such directory it does nothing. A failure
// is logged once and never thrown: names matter more than metrics.
class Textfile {
public:
    // Removes what an earlier run has left.
    explicit Textfile(const Paths& paths);
    Textfile(const Textfile&) = delete;
    Textfile& operator=(const Textfile&) = delete;
    ~Textfile();

    bool wanted() const { return !path_.empty(); }
    // Whether it succeeded.
    bool publish(const std::string& metrics);
    void withdraw() const;

private:
    std::string path_;
    std::string failure_;
};

} // namespace rdmaname
