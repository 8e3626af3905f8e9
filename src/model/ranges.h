#pragma once

#include <string>
#include <vector>

namespace rdmaname {

// Names as Slurm, pdsh and clush read them: "gpu7,node[001-499,501]". A name that is given twice counts once.
std::string fold_names(const std::vector<std::string>& names);

} // namespace rdmaname
