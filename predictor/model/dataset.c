#include "predictor/model/dataset.h"

#include <math.h>
#include <string.h>

fl_record *fl_record_new(void) {
    fl_record *record = g_new(fl_record, 1);
    for (size_t i = 0; i < FL_TEXT_COUNT; i++) {
        record->texts[i] = g_strdup("");
    }
    for (size_t i = 0; i < FL_NUMBER_COUNT; i++) {
        record->numbers[i] = NAN;
    }
    record->features = json_object();
    return record;
}

void fl_record_free(fl_record *record) {
    if (record) {
        for (size_t i = 0; i < FL_TEXT_COUNT; i++) {
            g_free(record->texts[i]);
        }
        json_decref(record->features);
        g_free(record);
    }
}

/* As it will be after a trip through CSV: on one line, and trimmed. */
void fl_record_set(fl_record *record, fl_record_text which, const char *text) {
    char *copy = g_strstrip(g_strdelimit(g_utf8_make_valid(text ?: "", -1), "\t\r\n", ' '));
    g_free(record->texts[which]);
    record->texts[which] = copy;
}

bool fl_record_is_labelled(const fl_record *record) {
    return record->numbers[FL_TRIALS] > 0;
}

bool fl_record_is_outside(const fl_record *record) {
    return g_ascii_strcasecmp(record->texts[FL_SUITE], FL_CORPUS_SUITE) != 0;
}

double fl_record_rate(const fl_record *record, fl_outcome outcome) {
    return record->numbers[FL_EVENTS + outcome] / record->numbers[FL_TRIALS];
}

const char *fl_record_family(const fl_record *record) {
    char *const *texts = record->texts;
    return texts[*texts[FL_FAMILY] ? FL_FAMILY : *texts[FL_SUITE] ? FL_SUITE : FL_NAME];
}

static void free_record(void *record) {
    fl_record_free(record);
}

GPtrArray *fl_dataset_new(void) {
    return g_ptr_array_new_with_free_func(free_record);
}

static bool has_same_command(const fl_record *first, const fl_record *second) {
    static const fl_record_text compared[] = {FL_NAME, FL_INPUT, FL_CRITERION, FL_OPTIMISATION};
    for (size_t i = 0; i < G_N_ELEMENTS(compared); i++) {
        if (strcmp(first->texts[compared[i]], second->texts[compared[i]]) != 0) {
            return false;
        }
    }
    return !*first->texts[FL_SUITE] || !*second->texts[FL_SUITE] ||
           strcmp(first->texts[FL_SUITE], second->texts[FL_SUITE]) == 0;
}

/* By the first measure that both have: only a campaign counts instructions. */
static double change_of_work(const fl_record *known, const fl_record *record) {
    for (fl_record_number measure = FL_INSTRUCTIONS; measure <= FL_OPERAND_BITS; measure++) {
        const double ratio = record->numbers[measure] / known->numbers[measure];
        if (!isnan(ratio)) {
            return fabs(ratio - 1);
        }
    }
    return 0;
}

fl_record *fl_dataset_find(const GPtrArray *dataset, const fl_record *record) {
    fl_record *closest = NULL;
    double least = 0.1;
    for (guint i = 0; i < dataset->len; i++) {
        fl_record *known = dataset->pdata[i];
        const double change = change_of_work(known, record);
        const bool both_labelled = fl_record_is_labelled(known) && fl_record_is_labelled(record);
        if (change <= (both_labelled ? 0 : least) && has_same_command(known, record)) {
            closest = known;
            least = change;
        }
    }
    return closest;
}

void fl_dataset_add(GPtrArray *dataset, fl_record *record) {
    fl_record *known = fl_dataset_find(dataset, record);
    if (!known) {
        g_ptr_array_add(dataset, record);
        return;
    }
    for (fl_record_text i = 0; i < FL_TEXT_COUNT; i++) {
        if (*record->texts[i] && !*known->texts[i]) {
            fl_record_set(known, i, record->texts[i]);
        }
    }
    const bool keeps_label =
        fl_record_is_labelled(known) && !(record->numbers[FL_TRIALS] >= known->numbers[FL_TRIALS]);
    for (size_t i = 0; i < FL_NUMBER_COUNT; i++) {
        /* The measures of work stay the label's, so that changes cannot add up unseen. */
        const bool stays = keeps_label && i < FL_NATIVE_SECONDS && !isnan(known->numbers[i]);
        if (!isnan(record->numbers[i]) && !stays) {
            known->numbers[i] = record->numbers[i];
        }
    }
    if (json_object_size(record->features) > 0) {
        json_object_clear(known->features);
        json_object_update(known->features, record->features);
    }
    fl_record_free(record);
}

static int compare_records(const void *left, const void *right) {
    const fl_record *first = *(fl_record *const *)left;
    const fl_record *second = *(fl_record *const *)right;
    int order = strcmp(first->texts[FL_SUITE], second->texts[FL_SUITE]);
    for (size_t i = 0; order == 0 && i < FL_TEXT_COUNT; i++) {
        order = strcmp(first->texts[i], second->texts[i]);
    }
    return order ?: fl_compare_doubles(first->numbers, second->numbers);
}

void fl_dataset_sort(GPtrArray *dataset) {
    g_ptr_array_sort(dataset, compare_records);
}

static int compare_names(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

GPtrArray *fl_dataset_features(const GPtrArray *dataset, bool of_every) {
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *names = g_ptr_array_new();
    for (guint i = 0; i < dataset->len; i++) {
        const char *name = NULL;
        json_t *value = NULL;
        json_object_foreach(((fl_record *)dataset->pdata[i])->features, name, value) {
            const guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, name)) + 1;
            g_hash_table_insert(counts, (char *)name, GUINT_TO_POINTER(count));
            if (count == (of_every ? dataset->len : 1)) {
                g_ptr_array_add(names, (char *)name);
            }
        }
    }
    g_ptr_array_sort(names, compare_names);
    return names;
}

char *fl_dataset_hash(const GPtrArray *dataset) {
    json_auto_t *all = json_array();
    for (guint i = 0; i < dataset->len; i++) {
        const fl_record *record = dataset->pdata[i];
        const double *events = record->numbers + FL_EVENTS;
        json_array_append_new(all, json_pack("[ssfffO]", record->texts[FL_SUITE],
                                             fl_record_family(record), events[0], events[1],
                                             events[2], record->features));
    }
    g_autofree char *text = json_dumps(all, JSON_SORT_KEYS | JSON_COMPACT);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}
