#include "symbols/modules/module.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <linux/fs.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "symbols/elf/dwarf_image.h"
#include "util/alloc.h"
#include "util/time.h"

#define MAX_VDSO_SIZE (1 << 20)
/* Where Steam's container and Flatpak show the host's files. */
#define HOST_PREFIX "/run/host/"
#define SMALLEST_PAGE 4096ull

void modules_finish(struct modules *modules)
{
    vec_foreach (item, &modules->all) {
        struct module *module = *item;
        dwarf_end(module->dwarf);
        dwarf_end(module->shared_dwarf);
        elf_file_destroy(module->binary);
        elf_file_destroy(module->debug);
        elf_file_destroy(module->shared_debug);
        elf_file_destroy(module->inflated);
        pe_file_destroy(module->image);
        if (module->folder)
            close(module->folder_fd);
        free(module->folder);
        free(module->namesake);
        free(module);
    }
    vec_finish(&modules->all);
    strtab_finish(&modules->keys);
    strtab_finish(&modules->paths);
    file_search_finish(&modules->search);
}

struct module *modules_get(struct modules *modules, const struct module_key *key)
{
    string_id id =
        strtab_printf(&modules->keys, "%s %" PRIu64 " %" PRIu64 " %s",
                      build_id_text(&key->build_id).text, key->inode, key->generation, key->path);

    if (id > modules->all.count) {
        struct module *module = xcalloc(1, sizeof(*module));
        *module = (struct module){.id = id, .key = *key, .build_id = key->build_id};
        module->key.path = strtab_get(&modules->paths, strtab_add(&modules->paths, key->path));
        vec_push(&modules->all, module);
    }
    return modules->all.items[id - 1];
}

struct module *modules_add_twin(struct modules *modules, const struct module *module)
{
    struct module *twin = modules_get(modules, &module->key);

    twin->same_kernel = module->same_kernel;
    twin->kernel_text = module->kernel_text;
    twin->mapped_offset = module->mapped_offset;
    twin->mapped_size = module->mapped_size;
    twin->other_build |= module->other_build;
    if (!twin->file_size) {
        twin->file_size = module->file_size;
        twin->file_time_ns = module->file_time_ns;
    }
    if (!twin->image_size)
        twin->image_size = module->image_size;
    if (!twin->build_id.size)
        twin->build_id = module->build_id;
    if (!twin->namesake && module->namesake)
        twin->namesake = xstrdup(module->namesake);
    return twin;
}

void modules_init_twin(struct modules *modules, const struct modules *original)
{
    *modules = (struct modules){
        .search.folders = original->search.folders,
        .search.folder_count = original->search.folder_count,
        .search.use_debuginfod = original->search.use_debuginfod,
    };
    vec_foreach (module, &original->all)
        modules_add_twin(modules, *module);
}

bool module_is_kernel(const struct module *module)
{
    return !strcmp(module->key.path, MODULE_PATH_KERNEL);
}

/* A rebuilt file often gets the inode of the one that it replaces, but not its generation. */
static bool is_same_inode(const struct module *module, int fd, const struct stat *status)
{
    const struct module_key *key = &module->key;
    int64_t time_ns = status->st_mtim.tv_sec * (int64_t)NS_PER_S + status->st_mtim.tv_nsec;
    long generation = 0;

    if (status->st_ino != key->inode)
        return false;
    /* A file that is written over keeps both. */
    if (module->file_size &&
        (module->file_size != (uint64_t)status->st_size || module->file_time_ns != time_ns))
        return false;
    return !key->generation || ioctl(fd, FS_IOC_GETVERSION, &generation) ||
           (uint32_t)generation == (uint32_t)key->generation;
}

static bool is_recorded_file(const struct module *module, const struct elf_file *file)
{
    if (module->build_id.size)
        return build_id_matches(&module->build_id, &file->build_id);
    return module->key.inode ? is_same_inode(module, file->fd, &file->status) : module->same_kernel;
}

/* Takes `file`, which may be NULL. */
static void offer_binary(struct module *module, struct elf_file *file)
{
    if (file && !module->binary && is_recorded_file(module, file)) {
        module->binary = file;
        module->build_id = file->build_id;
        return;
    }
    module->other_build |= file && file->path;
    elf_file_destroy(file);
}

static struct elf_file *read_image(pid_t pid, uint64_t start, uint64_t size)
{
    if (size > MAX_VDSO_SIZE)
        return NULL;

    struct iovec local = {xcalloc((size_t)size, 1), (size_t)size};
    struct iovec remote = {(void *)(uintptr_t)start, (size_t)size};
    ssize_t got = process_vm_readv(pid, &local, 1, &remote, 1, 0);
    return elf_file_from_image(local.iov_base, (size_t)MAX(got, 0));
}

/* The section headers are the last thing in the image. */
static struct elf_file *own_vdso(void)
{
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);

    if (!header)
        return NULL;
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    return elf_file_from_image(memcpy(xcalloc(size, 1), header, size), size);
}

static void offer_path(struct module *module, char *path)
{
    if (!module->binary)
        offer_binary(module, elf_file_open(path));
    free(path);
}

/* The mounts of a container go with its last process, but a folder that is open stays readable. */
static void hold_folder(struct module *module, pid_t pid)
{
    const char *path = module->key.path;
    char *inside = xasprintf("/proc/%d/root%.*s", (int)pid, (int)(basename(path) - path), path);
    const char *outside = strstr(inside, "/root/") + strlen("/root");
    struct stat theirs, ours;

    if (!module->folder && !stat(inside, &theirs) &&
        (stat(outside, &ours) || ours.st_dev != theirs.st_dev || ours.st_ino != theirs.st_ino) &&
        (module->folder_fd = open(inside, O_PATH | O_DIRECTORY | O_CLOEXEC)) >= 0)
        module->folder = xasprintf("/proc/%d/fd/%d", (int)getpid(), module->folder_fd);
    free(inside);
}

static const char *path_on_host(const struct module *module)
{
    const char *path = module->key.path;

    return strncmp(path, HOST_PREFIX, strlen(HOST_PREFIX)) ? path : path + strlen(HOST_PREFIX) - 1;
}

void module_open_live(struct module *module, pid_t pid, uint64_t start, uint64_t end)
{
    const char *path = module->key.path;

    if (module->binary || module->image_size)
        return;
    module->same_kernel = true;
    if (!strcmp(path, MODULE_PATH_VDSO32)) {
        offer_binary(module, read_image(pid, start, end - start));
    } else if (*path == '/') {
        offer_path(module, xasprintf("/proc/%d/root%s", (int)pid, path));
        if (module->binary)
            hold_folder(module, pid);
        offer_path(module, xstrdup(path_on_host(module)));
        /* These reach a deleted file. The last needs privileges. */
        if (module->key.build_id.size || module->key.inode)
            offer_path(module, xasprintf("/proc/%d/exe", (int)pid));
        offer_path(module,
                   xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, (int)pid, start, end));
    }
}

/* perf gives a Windows module the GUID of its PDB as its id, without the age. */
static bool is_recorded_image(const struct module *module, const struct pe_file *file)
{
    const struct build_id *id = &module->build_id;

    if (id->size)
        return !memcmp(id->bytes, file->build_id.bytes, id->size);
    return module->key.inode ? is_same_inode(module, file->fd, &file->status) : module->same_kernel;
}

static void offer_image(struct module *module, const char *path)
{
    struct pe_file *file = path && !module->image ? pe_file_open(path) : NULL;

    if (file && is_recorded_image(module, file)) {
        module->image = file;
        module->image_size = module->image_size ? module->image_size : file->image_size;
        module->build_id = file->build_id;
        return;
    }
    module->other_build |= file != NULL;
    pe_file_destroy(file);
}

/* Only where nothing was recorded that could tell the right file from another. */
static path_list namesakes_of(struct modules *modules, const struct module *module)
{
    return module->build_id.size || module->file_size || *module->key.path != '/'
               ? (path_list){0}
               : file_search_by_name(&modules->search, module->key.path);
}

static void accept_namesake(struct module *module, const char *path, struct build_id id)
{
    free(module->namesake);
    module->namesake = xstrdup(path);
    module->build_id = id;
}

static void find_image_by_name(struct modules *modules, struct module *module)
{
    path_list paths = namesakes_of(modules, module);

    for (size_t i = 0; !module->image && i < paths.count; i++) {
        module->image = pe_file_open(paths.items[i]);
        if (module->image) {
            module->image_size =
                module->image_size ? module->image_size : module->image->image_size;
            accept_namesake(module, paths.items[i], module->image->build_id);
        }
    }
    path_list_finish(&paths);
}

static void find_image(struct modules *modules, struct module *module, pid_t pid)
{
    if (module->image_sought || module->binary || *module->key.path != '/')
        return;
    module->image_sought = true;
    if (pid) {
        char *inside = xasprintf("/proc/%d/root%s", (int)pid, module->key.path);
        offer_image(module, inside);
        free(inside);
        if (module->image)
            hold_folder(module, pid);
    }
    offer_image(module, path_on_host(module));
    if (module->image_size && !module->image) {
        offer_image(module, file_search_indexed(&modules->search, &module->build_id, INDEXED_PE));
        offer_image(module, file_search_indexed(&modules->search, &module->build_id,
                                                INDEXED_PE_WITH_NAMES));
    }
    if (!module->image)
        find_image_by_name(modules, module);
}

bool module_is_image(struct modules *modules, struct module *module, pid_t pid)
{
    if (!module->image_size)
        find_image(modules, module, pid);
    return module->image_size;
}

struct pe_file *module_image(struct modules *modules, struct module *module)
{
    find_image(modules, module, 0);
    return module->image && pe_file_is_intact(module->image) ? module->image : NULL;
}

static struct elf_file *if_intact(struct elf_file *file)
{
    return file && elf_file_is_intact(file) ? file : NULL;
}

/* Rules out a build whose code does not lie where the recording mapped it from. A debug file has
 * lost those offsets, and address_by_mapping() goes by its sizes. */
static bool could_be_mapped(const struct module *module, const struct elf_file *file,
                            enum file_role role)
{
    if (role == FILE_DEBUG || !elf_file_has_code(file))
        return role == FILE_DEBUG && !elf_file_has_code(file);
    vec_foreach (segment, &file->segments) {
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
            module->mapped_offset < segment->p_offset + segment->p_filesz &&
            module->mapped_offset + module->mapped_size > segment->p_offset)
            return true;
    }
    return !module->mapped_size;
}

static struct elf_file *find_elf_by_name(struct modules *modules, struct module *module,
                                         enum file_role role)
{
    path_list paths = namesakes_of(modules, module);
    struct elf_file *found = NULL;

    for (size_t i = 0; !found && i < paths.count; i++) {
        struct elf_file *file = elf_file_open(paths.items[i]);
        if (file && could_be_mapped(module, file, role))
            found = file;
        else
            elf_file_destroy(file);
    }
    if (found)
        accept_namesake(module, found->path, found->build_id);
    path_list_finish(&paths);
    return found;
}

struct elf_file *module_binary(struct modules *modules, struct module *module)
{
    if (!module->binary && !module->binary_sought && !module->image_size &&
        !module_is_kernel(module)) {
        if (!strcmp(module->key.path, MODULE_PATH_VDSO))
            offer_binary(module, own_vdso());
        else if (*module->key.path == '/')
            offer_binary(module, elf_file_open(path_on_host(module)));
        if (!module->binary)
            module->binary = file_search_by_id(&modules->search, &module->build_id, FILE_BINARY);
        if (!module->binary)
            module->binary = find_elf_by_name(modules, module, FILE_BINARY);
    }
    module->binary_sought = true;
    return if_intact(module->binary);
}

/* dwz moves what several files have in common into one more. */
static void find_shared_dwarf(struct modules *modules, struct module *module)
{
    const char *name;
    const void *bytes;
    ssize_t size = dwelf_dwarf_gnu_debugaltlink(module->dwarf, &name, &bytes);

    if (size <= 0)
        return;
    struct build_id id = build_id_from(bytes, (size_t)size);
    module->shared_debug = file_search_by_id(&modules->search, &id, FILE_DEBUG);
    if (module->shared_debug)
        module->shared_dwarf = dwarf_begin_elf(module->shared_debug->elf, DWARF_C_READ, NULL);
    if (module->shared_dwarf)
        dwarf_setalt(module->dwarf, module->shared_dwarf);
}

static void find_debug_file(struct modules *modules, struct module *module)
{
    struct elf_file *binary = module_binary(modules, module);

    module->debug_sought = true;
    if (binary && !elf_file_has_dwarf(binary))
        module->debug =
            file_search_by_link(&modules->search, binary, path_on_host(module), module->folder);
    if (!module->debug && !(binary && elf_file_has_dwarf(binary)))
        module->debug = file_search_by_id(&modules->search, &module->build_id, FILE_DEBUG);
    if (!module->debug && !binary)
        module->debug = find_elf_by_name(modules, module, FILE_DEBUG);
}

struct elf_file *module_debug_file(struct modules *modules, struct module *module)
{
    if (!module->debug_sought && !module->image_size && !module_is_kernel(module))
        find_debug_file(modules, module);
    return if_intact(module->debug);
}

static struct elf_file *file_with_dwarf(struct modules *modules, struct module *module)
{
    struct elf_file *debug = module_debug_file(modules, module);

    return module->debug ? debug : module_binary(modules, module);
}

Dwarf *module_dwarf(struct modules *modules, struct module *module)
{
    struct elf_file *file = file_with_dwarf(modules, module);

    if (file && !module->dwarf_read) {
        module->dwarf_read = true;
        module->inflated = dwarf_image_inflate(file);
        module->dwarf =
            dwarf_begin_elf((module->inflated ? module->inflated : file)->elf, DWARF_C_READ, NULL);
        if (module->dwarf)
            find_shared_dwarf(modules, module);
    }
    return file ? module->dwarf : NULL;
}

/* Few files have one, and opening the DWARF inflates all of it. */
Dwarf_CFI *module_debug_frame(struct modules *modules, struct module *module)
{
    struct elf_file *file = file_with_dwarf(modules, module);

    if (file && !module->debug_frame_sought) {
        module->debug_frame_sought = true;
        if (elf_file_section(file, ".debug_frame") || elf_file_section(file, ".zdebug_frame"))
            module->debug_frame = dwarf_getcfi(module_dwarf(modules, module));
    }
    return file ? module->debug_frame : NULL;
}

/* A debug file keeps each segment's address and size, but not its offset in the binary. A mapping
 * of just that size gives it. */
static bool address_by_mapping(const struct module *module, const struct elf_file *debug,
                               uint64_t offset, uint64_t *address)
{
    vec_foreach (segment, &debug->segments) {
        uint64_t start = segment->p_vaddr & -SMALLEST_PAGE;
        uint64_t end = (segment->p_vaddr + segment->p_memsz + SMALLEST_PAGE - 1) & -SMALLEST_PAGE;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
            end - start == module->mapped_size &&
            offset - module->mapped_offset < module->mapped_size) {
            *address = start + (offset - module->mapped_offset);
            return true;
        }
    }
    return false;
}

bool module_address(struct modules *modules, struct module *module, uint64_t offset,
                    uint64_t *address)
{
    const struct elf_file *binary = module_binary(modules, module);

    if (module->image_size) {
        *address = offset;
        return module_image(modules, module) ||
               file_search_indexed(&modules->search, &module->build_id, INDEXED_PDB);
    }
    if (binary)
        return elf_file_address(binary, offset, address);

    const struct elf_file *debug = module_debug_file(modules, module);
    return debug && address_by_mapping(module, debug, offset, address);
}
