#include "doctor/manifest.h"

#include <elf.h>
#include <json.h>
#include <string.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/file.h"

#define MAX_MANIFEST_SIZE (1u << 20)

static char *check_library(const char *path, unsigned bits)
{
    struct input_file file;
    const char *error = input_file_init(&file, path);

    if (error)
        return xasprintf("its library %s: %s", path, error);

    const unsigned char *ident = file.bytes;
    bool fits = file.size >= EI_NIDENT && !memcmp(ident, ELFMAG, SELFMAG) &&
                ident[EI_CLASS] == (bits == 64 ? ELFCLASS64 : ELFCLASS32);
    input_file_finish(&file);
    return fits ? NULL : xasprintf("%s is not a %u-bit library", path, bits);
}

static const char *layer_field(json_object *root, const char *name)
{
    const char *text =
        json_object_get_string(json_object_object_get(json_object_object_get(root, "layer"), name));

    return text ? text : "";
}

static char *find_library(struct manifest *manifest, json_object *root, unsigned bits)
{
    const char *named = layer_field(root, "library_path");

    if (strcmp(layer_field(root, "name"), "VK_LAYER_qprof") != 0 || !*named)
        return xstrdup("it is damaged");

    int folder_length = *named == '/' ? 0 : (int)(basename(manifest->path) - manifest->path);
    char *path = xasprintf("%.*s%s", folder_length, manifest->path, named);
    char *fault = check_library(path, bits);
    if (!fault)
        manifest->library = realpath(path, NULL);
    free(path);
    return fault;
}

static char *read_manifest(struct manifest *manifest, unsigned bits)
{
    struct input_file file;
    const char *error = input_file_init(&file, manifest->path);

    if (error)
        return xstrdup(error);

    char *text = xasprintf("%.*s", (int)MIN(file.size, MAX_MANIFEST_SIZE),
                           file.size ? (const char *)file.bytes : "");
    json_object *root = json_tokener_parse(text);
    char *fault = find_library(manifest, root, bits);
    json_object_put(root);
    free(text);
    input_file_finish(&file);
    return fault;
}

void manifest_init(struct manifest *manifest, const char *data_folder, enum manifest_kind kind,
                   unsigned bits)
{
    *manifest = (struct manifest){
        .path = xasprintf("%s/vulkan/%s_layer.d/VkLayer_qprof.%u.json", data_folder,
                          kind == MANIFEST_IMPLICIT ? "implicit" : "explicit", bits),
    };
    manifest->exists = !access(manifest->path, F_OK);
    if (manifest->exists)
        manifest->fault = read_manifest(manifest, bits);
}

void manifest_finish(struct manifest *manifest)
{
    free(manifest->path);
    free(manifest->library);
    free(manifest->fault);
}

bool manifests_agree(const struct manifest *a, const struct manifest *b)
{
    struct input_file first, second;
    bool same = false;

    if (!a->library || !b->library || input_file_init(&first, a->library))
        return false;
    if (!input_file_init(&second, b->library)) {
        same = first.size == second.size && !memcmp(first.bytes, second.bytes, first.size);
        input_file_finish(&second);
    }
    input_file_finish(&first);
    return same;
}
