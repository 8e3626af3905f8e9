#include "store/durable.h"

#include "system/failure.h"
#include "system/files.h"

namespace rdmaname {

std::string durable_path(const Paths& paths, const std::string& name) {
    const std::string stand_in = paths.run + "/" + name;
    return exists(stand_in) ? stand_in : paths.var + "/" + name;
}

void save_durable(const Lock& /*lock*/, const Paths& paths, const std::string& name, std::string_view bytes) {
    const std::string stand_in = paths.run + "/" + name;
    try {
        make_directory(paths.var);
        replace_file(paths.var + "/" + name, bytes, Durability::disk);
    } catch (const Failure& failure) {
        if (failure.error() != EROFS)
            throw;
        replace_file(stand_in, bytes, Durability::memory);
        return;
    }
    remove_file(stand_in);
}

void remove_durable(const Lock& /*lock*/, const Paths& paths, const std::string& name) {
    remove_file(paths.run + "/" + name);
    remove_file(paths.var + "/" + name + ".new");
    remove_file(paths.var + "/" + name, Durability::disk);
}

} // namespace rdmaname
