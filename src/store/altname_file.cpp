#include "store/altname_file.h"

#include "store/fields.h"
#include "system/files.h"

namespace rdmaname {

void describe(auto& io, Is<Altname> auto& a) {
    io(a.name, a.device, a.interface, a.interface_name, a.error);
}

AltnameFile load_altnames(const Paths& paths) {
    constexpr std::size_t largest = std::size_t{8} << 20;
    const std::string text = read_file(paths.run + "/altnames", largest).value_or("");
    AltnameFile file;
    FieldReader in{text};
    while (const auto tag = in.line()) {
        if (tag == "rdmaname-altnames-1")
            in(file.changed);
        else if (tag == "altname")
            in(file.altnames.emplace_back());
        else if (tag == "unannounced")
            in(file.unannounced.emplace_back());
    }
    return in.damaged() ? AltnameFile{} : file;
}

void save_altnames(const RecordLock& /*lock*/, const Paths& paths, const AltnameFile& file) {
    FieldWriter out;
    out.line("rdmaname-altnames-1", file.changed);
    for (const auto& altname : file.altnames)
        out.line("altname", altname);
    for (const unsigned interface : file.unannounced)
        out.line("unannounced", interface);
    replace_file(paths.run + "/altnames", out.finish(), Durability::memory);
}

} // namespace rdmaname
