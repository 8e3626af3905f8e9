#include "store/altname_file.h"

#include "store/fields.h"
#include "system/files.h"

namespace rdmaname {

void describe(auto& io, Is<Altname> auto& a) {
    io(a.name, a.device, a.interface, a.interface_name, a.error, a.by_hand, a.unwanted);
}

std::string format_altnames(const AltnameFile& file) {
    FieldWriter out;
    out.line("rdmaname-altnames-1", file.changed);
    for (const auto& altname : file.altnames)
        out.line("altname", altname);
    for (const unsigned interface : file.unannounced)
        out.line("unannounced", interface);
    return out.finish();
}

AltnameFile parse_altnames(std::string_view text) {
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

AltnameFile load_altnames(const Paths& paths) {
    constexpr std::size_t largest = std::size_t{8} << 20;
    return parse_altnames(read_file(paths.run + "/altnames", largest).value_or(""));
}

void save_altnames(const RecordLock& /*lock*/, const Paths& paths, const AltnameFile& file) {
    replace_file(paths.run + "/altnames", format_altnames(file), Durability::memory);
}

} // namespace rdmaname
