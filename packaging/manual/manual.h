/* The parts of the man page and of shell completion that come from the commands' and workloads'
 * tables. Each function appends to `text`. */
#pragma once

#include <glib.h>

void fl_write_man_page(GString *text);
void fl_write_bash_completion(GString *text);
void fl_write_zsh_completion(GString *text);
