#include <ittnotify.h>

void begin_task(long number)
{
    __itt_task_begin(__itt_domain_create("script"), __itt_null, __itt_null,
                     __itt_string_handle_create(number % 2 ? "odd" : "even"));
}

void end_task(void)
{
    __itt_task_end(__itt_domain_create("script"));
}
