#include "base/number.h"

#include <criterion/criterion.h>

Test(number, counts_are_read_as_people_type_them) {
    const char *const spellings[] = {"100000", "1e5", "100_000", "0100000", "1.0E+5"};
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        uint64_t count = 0;
        cr_expect(fl_parse_count(spellings[i], &count) && count == 100000, "%s", spellings[i]);
    }
}

Test(number, anything_else_is_no_count) {
    const char *const wrong[] = {"",     "-1", "1.5", "1,000", "10k",
                                 "0x10", "_1", "nan", "1e30",  "1 "};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        uint64_t count = 0;
        cr_expect_not(fl_parse_count(wrong[i], &count), "%s", wrong[i]);
    }
}
