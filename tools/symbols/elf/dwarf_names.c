#include "symbols/elf/dwarf_names.h"

#include <dwarf.h>
#include <stdbool.h>

#include "util/alloc.h"

#define MAX_NESTING 256

struct range {
    uint64_t begin, end;
    Dwarf_Die die;
    size_t unit;
};

typedef VEC(struct range) range_list;

struct unit {
    Dwarf_Die die;
    Dwarf_Die contents; /* differs from `die` under split DWARF */
    range_list functions;
    bool indexed;
};

/* libdw's own search needs .debug_aranges, which clang omits, and walks a whole unit for each
 * address. So units are indexed here, and the functions of each when it is first needed. */
struct dwarf_names {
    VEC(struct unit) units;
    range_list unit_ranges;
};

static int compare_ranges(const void *a, const void *b)
{
    const struct range *left = a, *right = b;

    return left->begin != right->begin ? COMPARE(left->begin, right->begin)
                                       : COMPARE(right->unit, left->unit);
}

static void add_ranges(range_list *ranges, Dwarf_Die *die, size_t unit)
{
    Dwarf_Addr base, begin, end;

    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &begin, &end)) > 0;) {
        /* Linkers move what they discard to address 0 or 1. */
        if (begin > 1 && begin < end)
            vec_push(ranges, (struct range){begin, end, *die, unit});
    }
}

static struct range *find_range(const range_list *ranges, uint64_t address)
{
    size_t later;

    vec_partition(later, ranges, range, range->begin <= address);
    return later && address < ranges->items[later - 1].end ? &ranges->items[later - 1] : NULL;
}

struct dwarf_names *dwarf_names_create(Dwarf *dwarf)
{
    struct dwarf_names *names = xcalloc(1, sizeof(*names));
    struct unit unit = {0};
    uint8_t type;

    for (Dwarf_CU *cu = NULL;
         !dwarf_get_units(dwarf, cu, &cu, NULL, &type, &unit.die, &unit.contents);) {
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        if (type != DW_UT_skeleton || !unit.contents.addr)
            unit.contents = unit.die;
        add_ranges(&names->unit_ranges, &unit.die, names->units.count);
        vec_push(&names->units, unit);
    }
    vec_sort(&names->unit_ranges, compare_ranges);
    return names;
}

void dwarf_names_destroy(struct dwarf_names *names)
{
    if (!names)
        return;
    vec_foreach (unit, &names->units)
        vec_finish(&unit->functions);
    vec_finish(&names->units);
    vec_finish(&names->unit_ranges);
    free(names);
}

static void index_functions(range_list *functions, Dwarf_Die *parent, int nesting)
{
    Dwarf_Die die;

    if (nesting > MAX_NESTING || dwarf_child(parent, &die))
        return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram)
            add_ranges(functions, &die, 0);
        if (tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_module ||
            tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_lexical_block)
            index_functions(functions, &die, nesting + 1);
    } while (!dwarf_siblingof(&die, &die));
}

static const char *string_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;

    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static const char *function_name(Dwarf_Die *die)
{
    const char *linkage = string_attribute(die, DW_AT_linkage_name);
    const char *plain = string_attribute(die, DW_AT_name);

    if (!linkage)
        linkage = string_attribute(die, DW_AT_MIPS_linkage_name);
    /* In C a linkage name is an assembler alias, such as glibc's __GI_memcpy. */
    bool mangled = linkage && linkage[0] == '_' && (linkage[1] == 'Z' || linkage[1] == 'R');
    return mangled || !plain ? linkage : plain;
}

/* Moves `scope` to the block or inlined call within it that holds `address`. */
static bool enter_scope(Dwarf_Die *scope, uint64_t address)
{
    Dwarf_Die die;

    if (dwarf_child(scope, &die))
        return false;
    do {
        int tag = dwarf_tag(&die);
        if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
            dwarf_haspc(&die, address) > 0) {
            *scope = die;
            return true;
        }
    } while (!dwarf_siblingof(&die, &die));
    return false;
}

static void set_call_site(struct dwarf_frame *caller, struct unit *unit, Dwarf_Die *inlined)
{
    Dwarf_Attribute attribute;
    Dwarf_Files *files;
    Dwarf_Word file, line;

    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) ||
        dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) ||
        dwarf_getsrcfiles(&unit->die, &files, NULL))
        return;
    caller->file = dwarf_filesrc(files, (size_t)file, NULL, NULL);
    caller->line = (uint32_t)line;
}

static void set_line(struct dwarf_frame *frame, struct unit *unit, uint64_t address)
{
    Dwarf_Line *line = dwarf_getsrc_die(&unit->die, address);
    int number;

    if (!line || dwarf_lineno(line, &number))
        return;
    frame->file = dwarf_linesrc(line, NULL, NULL);
    frame->line = (uint32_t)MAX(number, 0);
}

void dwarf_names_find(struct dwarf_names *names, uint64_t address, dwarf_frames *frames)
{
    const struct range *range = find_range(&names->unit_ranges, address);

    if (!range)
        return;
    struct unit *unit = &names->units.items[range->unit];
    if (!unit->indexed) {
        index_functions(&unit->functions, &unit->contents, 0);
        vec_sort(&unit->functions, compare_ranges);
        unit->indexed = true;
    }

    struct dwarf_frame frame = {.directory = string_attribute(&unit->die, DW_AT_comp_dir)};
    range = find_range(&unit->functions, address);
    if (range) {
        Dwarf_Die scope = range->die;
        frame.function = function_name(&scope);
        for (int nesting = 0; nesting < MAX_NESTING && enter_scope(&scope, address); nesting++) {
            if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
                continue;
            set_call_site(&frame, unit, &scope);
            vec_push(frames, frame);
            frame = (struct dwarf_frame){function_name(&scope), frame.directory, NULL, 0};
        }
    }
    set_line(&frame, unit, address);
    vec_push(frames, frame);
}
