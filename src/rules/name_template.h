#pragma once

#include "model/device_name.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rdmaname {

// The first word of a rule: "mlx5_ib{n}", "{pf}v{vf:02}" or "keep".
class NameTemplate {
public:
    enum class Field { text, n, pos, pf, vf };

    struct Values {
        unsigned n = 0;
        unsigned pos = 0;
        std::string pf;
        unsigned vf = 0;
    };

    // Throws SyntaxError.
    explicit NameTemplate(std::string_view text);

    // Lines whose patterns are equal share one count.
    const std::string& pattern() const { return pattern_; }
    bool keeps() const { return pattern_ == keep; }
    bool uses(Field field) const;

    // Not always a valid name: {pf} is outside text, and numbers grow.
    std::string render(const Values& values) const;

    static constexpr std::string_view keep = "keep";

private:
    struct Part {
        Field field = Field::text;
        std::string text;
        std::size_t width = 0;
    };

    static Part parse_placeholder(std::string_view inside);

    std::string pattern_;
    std::vector<Part> parts_;
};

} // namespace rdmaname
