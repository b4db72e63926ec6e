/* Users' text, made safe to show. */
#pragma once

/* A new copy of `text` that is safe on a terminal: valid UTF-8, with control characters escaped. */
char *fl_printable(const char *text);
