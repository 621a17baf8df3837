// What the source that layouts.rs generates is made of. Valid as C and as C++.

#pragma once

#include <assert.h>
#include <stdalign.h>
#include <stddef.h>
#include <stdio.h>

// AMD gives this one only a tag.
typedef struct hsa_ops_properties_t hsa_ops_properties_t;

#define MEMBER(T, field) ((T *)0)->field

#define TYPE(T, size, alignment) static_assert(sizeof(T) == size && alignof(T) == alignment, #T);

#define FIELD(T, field, offset, size) \
    static_assert(offsetof(T, field) == offset && sizeof(MEMBER(T, field)) == size, #T "." #field);

// C would take an enum for its integer type, so only C++ compares types.
#ifdef __cplusplus
#include <type_traits>
#define FIELD_TYPE(T, field, ...) \
    static_assert(std::is_same_v<decltype(MEMBER(T, field)), __VA_ARGS__>, #T "." #field);
#else
#define FIELD_TYPE(T, field, ...)
#endif

#define ENUMERATOR(name, value) static_assert((long long)name == value, #name);

static unsigned long long all_ones = ~0ULL;

// Prints the name of a bit-field that isn't exactly the bits from `first` to `first + count`.
static void check_bits(const char *name, const void *object, size_t size, size_t first, size_t count)
{
    for (size_t bit = 0; bit < 8 * size; bit++) {
        int is_set = ((const unsigned char *)object)[bit / 8] >> bit % 8 & 1;
        if (is_set != (bit >= first && bit < first + count)) {
            puts(name);
            return;
        }
    }
}

#define BIT_FIELD(T, field, offset, bit, count)                                     \
    {                                                                               \
        static T object;                                                            \
        object.field = all_ones;                                                    \
        check_bits(#T "." #field, &object, sizeof object, 8 * offset + bit, count); \
    }
