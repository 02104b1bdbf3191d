/* vk_layer_settings.txt, as vkconfig writes it and Khronos's layers read it. */
#pragma once

struct settings_sink {
    void (*set)(void *context, const char *path, const char *key, const char *text);
    void *context;
};

/* Gives the sink each of qprof's lines in each such file. A later one overrides an earlier. */
void settings_files_read(const struct settings_sink *sink);
