/* How much of the host's memory can be taken without harm to other work. */
#pragma once

#include <stddef.h>

/* The least of the kernel's MemAvailable and the room in each control group, of version 1 or 2,
 * that holds this process. `root` is the folder that has proc/ and sys/. */
size_t fl_available_host_memory(const char *root);

/* As "1.5 GiB", in any locale. */
void fl_spell_bytes(char *text, size_t size, size_t bytes);
