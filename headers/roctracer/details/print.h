// The machinery behind hip_ostream_ops.h and hsa_ostream_ops.h. Not an interface of its own.

#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iomanip>
#include <iostream>
#include <string>
#include <type_traits>

namespace roctracer {
namespace details {

/// Specialised for each struct whose fields are known.
template <typename T>
struct Fields {
    template <typename Visitor>
    static void visit(const T&, Visitor&) {}
};

template <typename T>
void print(std::ostream& out, const T& value);

struct FieldPrinter {
    std::ostream& out;
    const char* separator;

    template <typename T>
    void operator()(const char* name, const T& value) {
        out << separator << name << '=';
        print(out, value);
        separator = ", ";
    }
};

inline void print_text(std::ostream& out, const char* text, std::size_t limit) {
    out << '"';
    for (std::size_t i = 0; i < limit && text[i] != '\0'; i++) {
        const unsigned char byte = static_cast<unsigned char>(text[i]);
        const char* digits = "0123456789abcdef";
        if (byte == '"' || byte == '\\') {
            out << '\\' << text[i];
        } else if (byte < 0x20 || byte == 0x7f) {
            out << "\\x" << digits[byte / 16] << digits[byte % 16];
        } else {
            out << text[i];
        }
    }
    out << '"';
}

/// Structs and unions.
template <typename T, typename = void>
struct Printer {
    static void write(std::ostream& out, const T& value) {
        FieldPrinter printer{out << '{', ""};
        Fields<T>::visit(value, printer);
        out << '}';
    }
};

/// The plus makes a number of a character.
template <typename T>
struct Printer<T, typename std::enable_if<std::is_arithmetic<T>::value>::type> {
    static void write(std::ostream& out, T value) { out << +value; }
};

template <typename T>
struct Printer<T, typename std::enable_if<std::is_enum<T>::value>::type> {
    static void write(std::ostream& out, T value) { out << static_cast<long long>(value); }
};

template <typename T>
struct Printer<T*> {
    static void write(std::ostream& out, T* value) {
        out << reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(value));
    }
};

template <>
struct Printer<const char*> {
    static void write(std::ostream& out, const char* text) {
        if (text != nullptr) print_text(out, text, SIZE_MAX);
        if (text == nullptr) out << "NULL";
    }
};

template <std::size_t N>
struct Printer<char[N]> {
    static void write(std::ostream& out, const char* text) { print_text(out, text, N); }
};

template <typename T, std::size_t N>
struct Printer<T[N]> {
    static void write(std::ostream& out, const T* items) {
        for (std::size_t i = 0; i < N; i++) print(out << (i == 0 ? "[" : ", "), items[i]);
        out << ']';
    }
};

template <typename T>
void print(std::ostream& out, const T& value) {
    Printer<typename std::remove_cv<T>::type>::write(out, value);
}

/// Prints a call up to its result.
template <typename... Arguments>
std::ostream& print_call(std::ostream& out, const char* name, const Arguments&... arguments) {
    const char* separator = "";
    out << name << '(';
    const char* in_order[] = {separator, (print(out << separator, arguments), separator = ", ")...};
    static_cast<void>(in_order);
    return out << ") = ";
}

}  // namespace details
}  // namespace roctracer

/// HIP's own hipApiString calls this operator by its full name, for values of any type.
#define ROCTRACER_DEFINE_DETAIL(NAMESPACE)                        \
    namespace roctracer {                                         \
    namespace NAMESPACE {                                         \
    namespace detail {                                            \
    template <typename T>                                         \
    std::ostream& operator<<(std::ostream& out, const T& value) { \
        ::roctracer::details::print(out, value);                  \
        return out;                                               \
    }                                                             \
    }                                                             \
    }                                                             \
    }

#define ROCTRACER_FIELD(NAME) visitor(#NAME, value.NAME);

// Both functions are templates so that they are compiled only after every specialisation is known.
#define ROCTRACER_DEFINE_PRINTER(TYPE, FIELDS)                                                    \
    namespace roctracer {                                                                         \
    namespace details {                                                                           \
    template <>                                                                                   \
    struct Fields<TYPE> {                                                                         \
        template <typename Visitor>                                                               \
        static void visit(const TYPE& value, Visitor& visitor) {                                  \
            static_cast<void>(value), static_cast<void>(visitor);                                 \
            FIELDS                                                                                \
        }                                                                                         \
    };                                                                                            \
    }                                                                                             \
    }                                                                                             \
    template <typename Traits>                                                                    \
    std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,           \
                                                 const TYPE& value) {                             \
        ::roctracer::details::print(out, value);                                                  \
        return out;                                                                               \
    }
