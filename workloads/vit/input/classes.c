#include "workloads/vit/input/classes.h"

#include "base/file.h"
#include "base/number.h"

enum {
    WORDNET_ID_LENGTH = 9
};

fl_classes fl_classes_new(const fl_vit_config *config) {
    fl_classes classes = {config, fl_names_new()};
    for (int i = 0; config->class_names && config->class_names[i]; i++) {
        g_autofree char *name = g_strdelimit(g_strdup(config->class_names[i]), "_", ' ');
        fl_names_add(&classes.names, name, i);
        g_auto(GStrv) synonyms = g_strsplit(name, ",", -1);
        for (char **synonym = synonyms; *synonym; synonym++) {
            fl_names_add_alias(&classes.names, *synonym, i);
        }
    }
    return classes;
}

void fl_classes_clear(fl_classes *classes) {
    fl_names_clear(&classes->names);
}

static bool starts_with_wordnet_id(const char *text) {
    return text[0] == 'n' && strspn(text + 1, "0123456789") == WORDNET_ID_LENGTH - 1;
}

static bool is_wordnet_id(const char *text) {
    return starts_with_wordnet_id(text) && !text[WORDNET_ID_LENGTH];
}

static int find_name(const fl_classes *classes, const char *text) {
    g_autofree char *name = g_strdelimit(g_strdup(text), "_", ' ');
    int index = fl_names_find(&classes->names, name);
    /* As in n01443537_goldfish. */
    if (index == FL_NAME_UNKNOWN && starts_with_wordnet_id(name) &&
        g_ascii_isprint(name[WORDNET_ID_LENGTH])) {
        index = fl_names_find(&classes->names, name + WORDNET_ID_LENGTH + 1);
    }
    return index;
}

static bool refuse_name(const fl_classes *classes, const char *text, fl_error *error) {
    char **names = classes->config->class_names;
    if (is_wordnet_id(text)) {
        return fl_fail(error, FL_BAD_INPUT,
                       "%s is a WordNet id, which the checkpoint does not list; such ids can be "
                       "numbered only as folders, one for each of the model's %zu classes (they "
                       "may be empty); or give class indices in labels.csv",
                       text, classes->config->classes);
    }
    if (!names) {
        return fl_fail(
            error, FL_BAD_INPUT,
            "\"%.200s\" is not a class index, and the checkpoint does not name its classes", text);
    }
    return fl_fail(
        error, FL_BAD_INPUT,
        "\"%.200s\" is neither a class index nor the name of a class, such as \"%.200s\"", text,
        names[0]);
}

bool fl_classes_find(const fl_classes *classes, const char *text, int *label, fl_error *error) {
    int named = find_name(classes, text);
    uint64_t number = 0;
    /* 1_2 is more likely a name than twelve. */
    bool numeric = !strchr(text, '_') && fl_parse_count(text, &number);
    bool indexed = numeric && number < classes->config->classes;
    if (named == FL_NAME_AMBIGUOUS) {
        return fl_fail(error, FL_BAD_INPUT, "\"%s\" names more than one class; use the index",
                       text);
    }
    if (indexed && named >= 0 && (uint64_t)named != number) {
        return fl_fail(error, FL_BAD_INPUT,
                       "\"%s\" is both an index and the name of class %d; remove or change the "
                       "class names in the checkpoint's config.json",
                       text, named);
    }
    if (indexed || named >= 0) {
        *label = indexed ? (int)number : named;
        return true;
    }
    if (numeric) {
        return fl_fail(error, FL_BAD_INPUT, "there is no class %s; the model's run from 0 to %zu",
                       text, classes->config->classes - 1);
    }
    return refuse_name(classes, text, error);
}

/* ImageNet's classes are its WordNet ids in sorted order, so a full set can be numbered. Returns
 * them, or nothing. */
static GPtrArray *full_wordnet_set(const fl_classes *classes, const fl_listing *listing) {
    GPtrArray *ids = g_ptr_array_new();
    bool listed = false;
    for (size_t i = 0; i < listing->folders->len; i++) {
        char *folder = listing->folders->pdata[i];
        if (is_wordnet_id(folder)) {
            g_ptr_array_add(ids, folder);
            listed = listed || find_name(classes, folder) != FL_NAME_UNKNOWN;
        }
    }
    if (listed || ids->len != classes->config->classes) {
        g_ptr_array_set_size(ids, 0);
    }
    return ids;
}

static bool refuse_mixture(const fl_listing *listing, bool *nested, fl_error *error) {
    const fl_image_file *examples[2] = {NULL, NULL};
    for (size_t i = 0; i < listing->images->len; i++) {
        const fl_image_file *image = listing->images->pdata[i];
        examples[strchr(image->name, '/') != NULL] = image;
    }
    *nested = examples[1] != NULL;
    return !examples[0] || !examples[1] ||
           fl_fail(error, FL_BAD_INPUT,
                   "some images are in folders (%s) and some are not (%s); put all or none in "
                   "class folders, or list those to use in labels.csv",
                   examples[1]->name, examples[0]->name);
}

bool fl_label_by_folders(const fl_classes *classes, fl_listing *listing, fl_context *context,
                         fl_error *error) {
    bool nested = false;
    if (!refuse_mixture(listing, &nested, error)) {
        return false;
    }
    g_autoptr(GPtrArray) ids = full_wordnet_set(classes, listing);
    bool numbered = false;
    for (size_t i = 0; nested && i < listing->images->len; i++) {
        fl_image_file *image = listing->images->pdata[i];
        g_autofree char *folder = g_strndup(image->name, strcspn(image->name, "/"));
        unsigned place = 0;
        if (g_ptr_array_find_with_equal_func(ids, folder, g_str_equal, &place)) {
            image->label = (int)place;
        } else if (!fl_classes_find(classes, folder, &image->label, error)) {
            return fl_blame(error, "without a labels.csv, folders are taken as classes");
        }
        numbered = numbered || (g_ascii_isdigit(*folder) && find_name(classes, folder) < 0);
    }
    if (ids->len > 0) {
        fl_note(context, "Classes are numbered by the sorted order of the %u WordNet folders.",
                ids->len);
    }
    if (numbered) {
        fl_note(context, "The folders' numbers are taken as the model's class indices, from 0.");
    }
    return true;
}
