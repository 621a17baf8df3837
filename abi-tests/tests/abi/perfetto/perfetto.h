// Stands in for Perfetto's SDK, which no distribution packages. It prints what it is given.

#pragma once

#include <cstdint>
#include <iostream>
#include <string>

namespace perfetto {

struct Category {
    constexpr explicit Category(const char *name) : name(name) {}
    constexpr Category SetDescription(const char *) const { return *this; }
    const char *name;
};

struct EventContext {
    EventContext *event() { return this; }
    EventContext *add_debug_annotations() { return this; }
    void set_name(const std::string &name) { std::cout << name; }
    void set_string_value(const std::string &value) { std::cout << " string " << value << '\n'; }
    void set_bool_value(bool value) { std::cout << " bool " << value << '\n'; }
    void set_double_value(double value) { std::cout << " double " << value << '\n'; }
    void set_int_value(int64_t value) { std::cout << " int " << value << '\n'; }
    void set_uint_value(uint64_t value) { std::cout << " uint " << value << '\n'; }
    void set_pointer_value(uint64_t value) { std::cout << " pointer " << value << '\n'; }
};

}  // namespace perfetto

#define PERFETTO_DEFINE_CATEGORIES(...) inline constexpr perfetto::Category categories[] = {__VA_ARGS__}
