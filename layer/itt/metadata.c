#include <stdarg.h>
#include <stdio.h>

#include "itt/collector.h"
#include "itt/number.h"
#include "recorder/recorder.h"

#define MAX_NUMBERS 32
#define MAX_TEXT 1024

static void record(const __itt_domain *domain, struct sb_itt_detail detail, struct itt_name *key,
                   const void *data)
{
    struct itt_thread *thread = collector_active_thread();

    /* It would go to the task outside the one that it is meant for. */
    if (thread && thread->skipped & depth_bit(thread->depth - 1) && detail.type == SB_SCOPE_TASK &&
        !(detail.id[0] | detail.id[1] | detail.id[2]))
        return;
    collector_record(thread, &(struct itt_event){SB_ITT_METADATA, TIME_NOW, key,
                                                 name_of_domain(domain), &detail, data});
}

static void add_numbers(const __itt_domain *domain, struct sb_itt_detail detail,
                        __itt_string_handle *key, __itt_metadata_type type, size_t count,
                        const void *array)
{
    uint64_t values[MAX_NUMBERS];

    for (size_t i = 0; array && i < count && i < MAX_NUMBERS; i++) {
        struct number number = number_read(type, array, i);
        values[i] = number.bits;
        detail.value = number.kind;
        detail.data_size += (uint32_t)sizeof(*values);
    }
    if (detail.value)
        record(domain, detail, name_of_string(key), values);
}

/* ITT lets a length of 0 stand for a text that ends in NUL. */
static void add_text(const __itt_domain *domain, struct sb_itt_detail detail, struct itt_name *key,
                     const char *text, size_t length)
{
    if (!text)
        return;
    detail.value = SB_DATA_TEXT;
    detail.data_size = (uint32_t)strnlen(text, length && length < MAX_TEXT ? length : MAX_TEXT);
    record(domain, detail, key, text);
}

void qprof_metadata_add(const __itt_domain *domain, __itt_id id, __itt_string_handle *key,
                        __itt_metadata_type type, size_t count, void *array)
{
    add_numbers(domain, detail_of(id, SB_SCOPE_TASK), key, type, count, array);
}

void qprof_metadata_add_with_scope(const __itt_domain *domain, __itt_scope scope,
                                   __itt_string_handle *key, __itt_metadata_type type, size_t count,
                                   void *array)
{
    add_numbers(domain, detail_of(__itt_null, scope_of(scope)), key, type, count, array);
}

void qprof_metadata_str_add(const __itt_domain *domain, __itt_id id, __itt_string_handle *key,
                            const char *text, size_t length)
{
    add_text(domain, detail_of(id, SB_SCOPE_TASK), name_of_string(key), text, length);
}

void qprof_metadata_str_add_with_scope(const __itt_domain *domain, __itt_scope scope,
                                       __itt_string_handle *key, const char *text, size_t length)
{
    add_text(domain, detail_of(__itt_null, scope_of(scope)), name_of_string(key), text, length);
}

static void __attribute__((format(printf, 3, 0)))
add_formatted(const __itt_domain *domain, __itt_id id, const char *format, va_list args)
{
    char text[MAX_TEXT];

    if (format && vsnprintf(text, sizeof(text), format, args) > 0)
        add_text(domain, detail_of(id, SB_SCOPE_TASK), NULL, text, 0);
}

/* The format is the program's, for the program's own arguments. */
#pragma GCC diagnostic ignored "-Wformat-nonliteral"

void qprof_formatted_metadata_add(const __itt_domain *domain, __itt_string_handle *format, ...)
{
    va_list args;

    va_start(args, format);
    add_formatted(domain, __itt_null, format ? format->strA : NULL, args);
    va_end(args);
}

void qprof_formatted_metadata_add_overlapped(const __itt_domain *domain, __itt_id id,
                                             __itt_string_handle *format, ...)
{
    va_list args;

    va_start(args, format);
    add_formatted(domain, id, format ? format->strA : NULL, args);
    va_end(args);
}
