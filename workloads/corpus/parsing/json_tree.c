/* Parses JSON arrays, strings and integers into a tree, which must print as the same text. */
#include "workloads/corpus/support.h"

typedef struct value {
    enum {
        NUMBER,
        STRING,
        ARRAY
    } kind;

    int number;
    const char *text;
    struct value *first, *next;
} value;

static value *parse(const char **at) {
    value *parsed = NEW(value, 1);
    if (**at == '[') {
        parsed->kind = ARRAY;
        for (value **link = &parsed->first; *(*at)++ != ']'; link = &(*link)->next) {
            *link = parse(at);
        }
    } else if (**at == '"') {
        parsed->kind = STRING;
        parsed->text = ++*at;
        while (*(*at)++ != '"') {
            parsed->number++;
        }
    } else {
        while (**at >= '0' && **at <= '9') {
            parsed->number = 10 * parsed->number + *(*at)++ - '0';
        }
    }
    return parsed;
}

static char *print_digits(int number, char *out) {
    out = number >= 10 ? print_digits(number / 10, out) : out;
    *out = '0' + number % 10;
    return out + 1;
}

static char *print(const value *shown, char *out) {
    if (shown->kind == NUMBER) {
        return print_digits(shown->number, out);
    }
    *out++ = shown->kind == ARRAY ? '[' : '"';
    for (int i = 0; i < shown->number; i++) {
        *out++ = shown->text[i];
    }
    for (const value *item = shown->first; item; item = item->next) {
        out = print(item, out);
        if (item->next) {
            *out++ = ',';
        }
    }
    *out++ = shown->kind == ARRAY ? ']' : '"';
    return out;
}

int main(void) {
    enum {
        RECORDS = 600,
        ROOM = 64 * RECORDS
    };

    char *text = NEW(char, ROOM);
    char *again = NEW(char, ROOM);
    for (int i = 0, used = 0; i < RECORDS; i++) {
        char name[17] = {0};
        random_text(name, 3 + i % 13);
        used += snprintf(text + used, ROOM - used, "%s[%d,\"%s\",[%d,[%d]]]%c", i ? "" : "[", i,
                         name, random_below(1000000), i * i, i + 1 < RECORDS ? ',' : ']');
    }
    const char *cursor = text;
    print(parse(&cursor), again);
    return verdict(strcmp(text, again) == 0);
}
