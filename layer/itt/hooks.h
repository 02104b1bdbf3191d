/* The ITT functions that the collector implements. Each takes its type from ittapi's header. */
#pragma once

/* Declarations alone, without the macros through which a program calls. */
#define INTEL_NO_MACRO_BODY
#define INTEL_ITTNOTIFY_API_PRIVATE
#include <ittnotify.h>
#include <legacy/ittnotify.h>

#define ITT_HOOKS(X)                                                                               \
    X(domain_create)                                                                               \
    X(string_handle_create)                                                                        \
    X(pause)                                                                                       \
    X(resume)                                                                                      \
    X(pause_scoped)                                                                                \
    X(resume_scoped)                                                                               \
    X(detach)                                                                                      \
    X(thread_set_name)                                                                             \
    X(thread_ignore)                                                                               \
    X(get_timestamp)                                                                               \
    X(clock_domain_create)                                                                         \
    X(clock_domain_reset)                                                                          \
    X(task_begin)                                                                                  \
    X(task_begin_fn)                                                                               \
    X(task_end)                                                                                    \
    X(task_begin_ex)                                                                               \
    X(task_begin_fn_ex)                                                                            \
    X(task_end_ex)                                                                                 \
    X(task_begin_overlapped)                                                                       \
    X(task_end_overlapped)                                                                         \
    X(task_begin_overlapped_ex)                                                                    \
    X(task_end_overlapped_ex)                                                                      \
    X(region_begin)                                                                                \
    X(region_end)                                                                                  \
    X(event_create)                                                                                \
    X(event_start)                                                                                 \
    X(event_end)                                                                                   \
    X(frame_begin_v3)                                                                              \
    X(frame_end_v3)                                                                                \
    X(frame_submit_v3)                                                                             \
    X(frame_create)                                                                                \
    X(frame_begin)                                                                                 \
    X(frame_end)                                                                                   \
    X(marker)                                                                                      \
    X(marker_ex)                                                                                   \
    X(counter_create)                                                                              \
    X(counter_create_typed)                                                                        \
    X(counter_create_v3)                                                                           \
    X(counter_inc)                                                                                 \
    X(counter_dec)                                                                                 \
    X(counter_inc_delta)                                                                           \
    X(counter_dec_delta)                                                                           \
    X(counter_inc_v3)                                                                              \
    X(counter_dec_v3)                                                                              \
    X(counter_inc_delta_v3)                                                                        \
    X(counter_dec_delta_v3)                                                                        \
    X(counter_set_value)                                                                           \
    X(counter_set_value_v3)                                                                        \
    X(counter_set_value_ex)                                                                        \
    X(metadata_add)                                                                                \
    X(metadata_str_add)                                                                            \
    X(metadata_add_with_scope)                                                                     \
    X(metadata_str_add_with_scope)                                                                 \
    X(module_load)                                                                                 \
    X(module_unload)                                                                               \
    X(module_load_with_sections)                                                                   \
    X(module_unload_with_sections)

/* Newer than some distributions' headers. */
#define NEW_ITT_HOOKS(X) X(formatted_metadata_add) X(formatted_metadata_add_overlapped)
void qprof_formatted_metadata_add(const __itt_domain *domain, __itt_string_handle *format, ...);
void qprof_formatted_metadata_add_overlapped(const __itt_domain *domain, __itt_id id,
                                             __itt_string_handle *format, ...);

#define X(name) __typeof__(__itt_##name) qprof_##name;
ITT_HOOKS(X)
#undef X
