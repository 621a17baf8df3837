// A view of an array that the SDK gives as a pointer and a count. It owns nothing.

#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>

namespace rocprofiler::sdk::container {

template <typename Item>
class c_array {
public:
    template <typename Pointee>
    using iterator = Pointee *;

    c_array(Item *items, std::size_t count) : first(items), last(items + count) {}

    std::size_t size() const { return static_cast<std::size_t>(last - first); }
    Item *begin() const { return first; }
    Item *end() const { return last; }

    /// Also serves `array[index]`, which is not checked.
    operator Item *() const { return first; }

    Item &at(std::size_t index) const
    {
        if (index >= size())
            throw std::out_of_range("c_array has no item " + std::to_string(index));
        return first[index];
    }

    /// The items from `start` up to, and without, `stop`.
    c_array slice(std::size_t start, std::size_t stop) const { return {first + start, stop - start}; }

    void pop_front() { first++; }
    void pop_back() { last--; }

private:
    Item *first;
    Item *last;
};

template <typename Item>
c_array<Item> make_c_array(Item *items, std::size_t count)
{
    return {items, count};
}

}  // namespace rocprofiler::sdk::container
