// Small helpers for printing.

#pragma once

#include <cstddef>
#include <cstdint>
#include <iomanip>
#include <sstream>
#include <string>

namespace rocprofiler::sdk::utility {

/// An integer or an address as `0x` and at least `width` digits, whatever the global locale.
template <typename Value>
std::string as_hex(Value value, std::size_t width = 0)
{
    std::string digits;
    for (auto rest = (std::uintptr_t)value; rest != 0 || digits.empty(); rest /= 16)
        digits.insert(0, 1, "0123456789abcdef"[rest % 16]);
    return "0x" + std::string(width > digits.size() ? width - digits.size() : 0, '0') + digits;
}

}  // namespace rocprofiler::sdk::utility
