/* Counts words in a chained hash table. The words' lengths must add up to the text's letters. */
#include "workloads/corpus/support.h"

enum {
    LENGTH = 16000,
    BUCKETS = 251
};

typedef struct entry {
    struct entry *next;
    const char *word;
    int length;
    int count;
} entry;

static entry *table[BUCKETS];

static void count_word(const char *word, int length) {
    uint32_t hash = 2166136261; /* FNV-1a */
    for (int i = 0; i < length; i++) {
        hash = (hash ^ (uint8_t)word[i]) * 16777619;
    }
    entry **link = &table[hash % BUCKETS];
    while (*link && ((*link)->length != length || memcmp((*link)->word, word, length) != 0)) {
        link = &(*link)->next;
    }
    if (!*link) {
        *link = NEW(entry, 1);
        **link = (entry){.word = word, .length = length};
    }
    (*link)->count++;
}

int main(void) {
    char *text = NEW(char, LENGTH);
    random_text(text, LENGTH);
    int letters = LENGTH;
    for (int i = 0, start = 0; i <= LENGTH; i++) {
        if (i == LENGTH || text[i] == ' ') {
            count_word(text + start, i - start);
            letters -= i < LENGTH;
            start = i + 1;
        }
    }
    int distinct = 0;
    for (int bucket = 0; bucket < BUCKETS; bucket++) {
        for (const entry *at = table[bucket]; at; at = at->next) {
            letters -= at->length * at->count;
            distinct++;
        }
    }
    printf("%d distinct words\n", distinct);
    return verdict(letters == 0);
}
