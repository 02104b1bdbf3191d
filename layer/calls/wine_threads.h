/* Records Wine's id for each thread of the process, whether or not it calls Vulkan, so that Wine's
 * logs land on the right threads. Only the writer thread may call. */
#pragma once

/* Does nothing outside Wine. */
void wine_threads_report(void);
