#include "workloads/vit/input/names.h"

fl_names fl_names_new(void) {
    return (fl_names){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
}

void fl_names_clear(fl_names *names) {
    g_hash_table_unref(names->exact);
    g_hash_table_unref(names->folded);
}

static char *fold(const char *name) {
    g_autofree char *caseless = g_utf8_casefold(name, -1);
    return g_strstrip(g_utf8_normalize(caseless, -1, G_NORMALIZE_NFKC));
}

static int look_up(GHashTable *table, const char *key) {
    void *value = NULL;
    return g_hash_table_lookup_extended(table, key, NULL, &value) ? GPOINTER_TO_INT(value)
                                                                  : FL_NAME_UNKNOWN;
}

/* Takes the key. */
static void insert(GHashTable *table, char *key, int index) {
    int known = look_up(table, key);
    int value = known == FL_NAME_UNKNOWN || known == index ? index : FL_NAME_AMBIGUOUS;
    g_hash_table_insert(table, key, GINT_TO_POINTER(value));
}

void fl_names_add(fl_names *names, const char *name, int index) {
    insert(names->exact, g_strdup(name), index);
    fl_names_add_alias(names, name, index);
}

void fl_names_add_alias(fl_names *names, const char *alias, int index) {
    insert(names->folded, fold(alias), index);
}

int fl_names_find(const fl_names *names, const char *name) {
    int index = look_up(names->exact, name);
    if (index != FL_NAME_UNKNOWN) {
        return index;
    }
    g_autofree char *folded = fold(name);
    return look_up(names->folded, folded);
}
