#include "facts/makes.h"

#include "model/text.h"

#include <array>

namespace rdmaname {

namespace {

// The first that fits counts.
constexpr std::array makes{
    Make{"15b3:100", "mlx4_core", "mlx4_ib", "mlx4"}, // ConnectX-3
    Make{"15b3:6", "mlx4_core", "mlx4_ib", "mlx4"},   // ConnectX and ConnectX-2
    Make{"15b3:10", "mlx5_core", "mlx5_ib", "mlx5"},  // Connect-IB, and ConnectX-4 on
    Make{"15b3:a2d", "mlx5_core", "mlx5_ib", "mlx5"}, // BlueField
    Make{"1414:00b9", "mana", "mana_ib", "mana"},      Make{"1414:00ba", "mana", "mana_ib", "mana"},
    Make{"1414:00c1", "mana", "mana_ib", "mana"},      Make{"1d0f:efa", "efa", "efa", "efa"},
    Make{"8086:159", "ice", "irdma", "irdma"},         // E810
    Make{"8086:24f", "hfi1", "hfi1", "hfi1verbs"},     // Omni-Path
    Make{"14e4:16d", "bnxt_en", "bnxt_re", "bnxt_re"}, // NetXtreme-E
    Make{"14e4:175", "bnxt_en", "bnxt_re", "bnxt_re"}, // Thor
    Make{"14e4:176", "bnxt_en", "bnxt_re", "bnxt_re"}, // Thor 2
    Make{"1077:16", "qede", "qedr", "qedr"},           // FastLinQ 45000
    Make{"1077:8070", "qede", "qedr", "qedr"},         // FastLinQ 41000
    Make{"1425:44", "cxgb4", "iw_cxgb4", "cxgb4"},     // function 4 of Chelsio's T4, T5 and T6
    Make{"1425:54", "cxgb4", "iw_cxgb4", "cxgb4"},     Make{"1425:64", "cxgb4", "iw_cxgb4", "cxgb4"},
};

} // namespace

const Make* make_of(std::string_view pci_id) {
    const auto* make =
        std::find_if(makes.begin(), makes.end(), [&](const Make& m) { return pci_id.starts_with(m.pci_id); });
    return make == makes.end() ? nullptr : make;
}

bool is_mellanox_vf(std::string_view pci_id) {
    constexpr std::array<std::string_view, 9> vfs{"1002", "1004", "1012", "1014", "1016",
                                                  "1018", "101a", "101c", "101e"};
    return pci_id.starts_with(mellanox) && contains(vfs, pci_id.substr(mellanox.size()));
}

} // namespace rdmaname
