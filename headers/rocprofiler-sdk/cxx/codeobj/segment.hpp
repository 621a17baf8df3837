// Finds the loaded code object that holds an address.

#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <stdexcept>

namespace rocprofiler::sdk::codeobj::segment {

using marker_id_t = size_t;

/// Ranges that overlap compare as equal, so an empty one is a key for the range around it.
struct address_range_t {
    uint64_t addr = 0;
    uint64_t size = 0;
    marker_id_t id = 0;

    bool inrange(uint64_t address) const { return address >= addr && address - addr < size; }
    bool operator==(const address_range_t &other) const {
        return inrange(other.addr) || other.inrange(addr);
    }
    bool operator<(const address_range_t &other) const {
        return addr < other.addr && !inrange(other.addr);
    }
};

class CodeobjTableTranslator : public std::set<address_range_t> {
public:
    /// Throws if no range holds the address.
    address_range_t find_codeobj_in_range(uint64_t address) const {
        auto found = find({address, 0, 0});
        if (found == end()) throw std::runtime_error("no code object holds the address");
        return *found;
    }

    bool remove(const address_range_t &range) { return erase(range) > 0; }
    bool remove(uint64_t address) { return remove({address, 0, 0}); }

    /// Does nothing, because there is no cache.
    void clear_cache() {}
};

}  // namespace rocprofiler::sdk::codeobj::segment
