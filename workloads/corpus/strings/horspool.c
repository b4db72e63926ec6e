/* Horspool's search for many phrases. Each first match must be the one that strstr finds. */
#include "workloads/corpus/support.h"

static const char *search(const char *text, size_t length, const char *phrase) {
    const size_t size = strlen(phrase);
    size_t skip[256];
    for (int letter = 0; letter < 256; letter++) {
        skip[letter] = size;
    }
    for (size_t i = 0; i + 1 < size; i++) {
        skip[(uint8_t)phrase[i]] = size - 1 - i;
    }
    for (size_t at = 0; at + size <= length; at += skip[(uint8_t)text[at + size - 1]]) {
        size_t left = size;
        while (left > 0 && text[at + left - 1] == phrase[left - 1]) {
            left--;
        }
        if (left == 0) {
            return text + at;
        }
    }
    return NULL;
}

int main(void) {
    const int length = 2000;
    char *text = NEW(char, length + 1);
    random_text(text, length);
    bool passed = true;
    for (int query = 0; query < 200; query++) {
        char phrase[16] = {0};
        random_text(phrase, 4 + query % 7);
        passed &= search(text, length, phrase) == strstr(text, phrase);
    }
    free(text);
    return verdict(passed);
}
