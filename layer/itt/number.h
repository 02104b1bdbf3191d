/* A number of one of ITT's types, widened as the sideband stores it. */
#pragma once

#include "common/sideband.h"
#include "itt/hooks.h"

struct number {
    enum sb_itt_data kind; /* 0 if the type is unknown */
    union {
        uint64_t bits;
        int64_t integer;
        double real;
    };
};

static inline struct number number_read(__itt_metadata_type type, const void *array, size_t index)
{
    switch (type) {
    case __itt_metadata_u64:
        return (struct number){SB_DATA_UNSIGNED, .bits = ((const uint64_t *)array)[index]};
    case __itt_metadata_u32:
        return (struct number){SB_DATA_UNSIGNED, .bits = ((const uint32_t *)array)[index]};
    case __itt_metadata_u16:
        return (struct number){SB_DATA_UNSIGNED, .bits = ((const uint16_t *)array)[index]};
    case __itt_metadata_s64:
        return (struct number){SB_DATA_SIGNED, .integer = ((const int64_t *)array)[index]};
    case __itt_metadata_s32:
        return (struct number){SB_DATA_SIGNED, .integer = ((const int32_t *)array)[index]};
    case __itt_metadata_s16:
        return (struct number){SB_DATA_SIGNED, .integer = ((const int16_t *)array)[index]};
    case __itt_metadata_float:
        return (struct number){SB_DATA_DOUBLE, .real = ((const float *)array)[index]};
    case __itt_metadata_double:
        return (struct number){SB_DATA_DOUBLE, .real = ((const double *)array)[index]};
    default:
        return (struct number){0};
    }
}
