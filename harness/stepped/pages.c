#include "harness/stepped/pages.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    HUGE_PAGE = 2 << 20,
    STAGGER = 9 * 64
};

/* More than 2^32 elements of 16 bytes. Its multiples are far from powers of two, so that one
 * flipped bit of a 64-bit index does not land in a neighbour either. */
static const size_t GUARD_BYTES = (size_t)77 << 30;

static size_t round_up(size_t bytes, size_t unit) {
    return (bytes + unit - 1) / unit * unit;
}

size_t fl_rows_for(size_t bytes) {
    return round_up(bytes, FL_ROW_BYTES) / FL_ROW_BYTES;
}

bool fl_pages_map(fl_pages *pages, size_t bytes, size_t place, bool guarded) {
    const size_t lead = place * STAGGER % FL_ROW_BYTES;
    const size_t usable_bytes =
        round_up(lead + round_up(bytes, FL_ROW_BYTES), (size_t)getpagesize());
    const size_t guard = guarded ? GUARD_BYTES : FL_ROW_BYTES;
    const size_t mapping_bytes = usable_bytes + 2 * guard + HUGE_PAGE;
    char *mapping = mmap(NULL, mapping_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) {
        return false;
    }
    char *usable = (char *)round_up((uintptr_t)mapping + guard, HUGE_PAGE);
    *pages = (fl_pages){usable + lead, bytes, usable, usable_bytes, mapping, mapping_bytes};
    if (mprotect(usable, usable_bytes, PROT_READ | PROT_WRITE) != 0) {
        fl_pages_unmap(pages);
        return false;
    }
    madvise(usable, usable_bytes, MADV_HUGEPAGE);
    return true;
}

void fl_pages_unmap(fl_pages *pages) {
    if (pages->data) {
        munmap(pages->mapping, pages->mapping_bytes);
    }
    *pages = (fl_pages){0};
}

void fl_pages_seal(const fl_pages *pages) {
    if (pages->data) {
        mprotect(pages->usable, pages->usable_bytes, PROT_READ);
    }
}

void fl_pages_clear_margins(const fl_pages *pages) {
    if (pages->data) {
        const size_t lead = (size_t)(pages->data - pages->usable);
        memset(pages->usable, 0, lead);
        memset(pages->data + pages->bytes, 0, pages->usable_bytes - lead - pages->bytes);
    }
}
