/* Survives a kernel's crash on the CPU, which spares the campaign two fresh workers. */
#pragma once

#include <stdbool.h>

/* Calls `work`, which starts no threads. False if a bad address, a trap or an arithmetic
 * exception cut it short. */
bool fl_survive(void (*work)(void *data), void *data);
