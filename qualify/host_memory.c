#include "qualify/host_memory.h"

#include <glib.h>
#include <math.h>
#include <string.h>

typedef struct {
    const char *mount;
    const char *limits[2];
    const char *usage;
    const char *reclaimable; /* a line of memory.stat */
} hierarchy;

static const hierarchy unified = {
    "sys/fs/cgroup", {"memory.max", "memory.high"}, "memory.current", "inactive_file "};
static const hierarchy legacy = {"sys/fs/cgroup/memory",
                                 {"memory.limit_in_bytes", "memory.memsw.limit_in_bytes"},
                                 "memory.usage_in_bytes",
                                 "total_inactive_file "};

/* The number that follows `key`; NaN if there is none, as for a limit of "max". */
static double read_number(const char *folder, const char *name, const char *key) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *text = NULL;
    const char *found = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, key) : NULL;
    if (!found) {
        return NAN;
    }
    char *end = NULL;
    const double number = g_ascii_strtod(found + strlen(key), &end);
    return end > found + strlen(key) ? number : NAN;
}

/* A container sees its own group at the top, under a path that may not exist there. */
static double room_in_groups(const char *root, const hierarchy *kind, char *group) {
    double room = INFINITY;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        g_autofree char *folder = g_build_filename(root, kind->mount, group, NULL);
        const double used = read_number(folder, kind->usage, "") -
                            fmax(0, read_number(folder, "memory.stat", kind->reclaimable));
        for (size_t i = 0; i < G_N_ELEMENTS(kind->limits); i++) {
            room = fmin(room, read_number(folder, kind->limits[i], "") - fmax(0, used));
        }
    }
    return room;
}

size_t fl_available_host_memory(const char *root) {
    double room = 1024 * fmax(0, read_number(root, "proc/meminfo", "MemAvailable:"));
    g_autofree char *path = g_build_filename(root, "proc/self/cgroup", NULL);
    g_autofree char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
        if (g_strv_length(fields) == 3 && (!*fields[1] || strstr(fields[1], "memory"))) {
            room = fmin(room, room_in_groups(root, *fields[1] ? &legacy : &unified, fields[2]));
        }
    }
    return (size_t)fmax(0, room);
}

void fl_spell_bytes(char *text, size_t size, size_t bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    while (unit + 1 < G_N_ELEMENTS(units) && bytes >> 10 * (unit + 1) > 0) {
        unit++;
    }
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(number, sizeof number, "%.4g", ldexp((double)bytes, -10 * (int)unit));
    g_snprintf(text, size, "%s %s", number, units[unit]);
}
