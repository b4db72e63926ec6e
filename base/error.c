#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void fl_error_set(fl_error *error, fl_status status, const char *format, ...) {
    char message[sizeof error->message] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(error->message, message, sizeof message);
    error->status = status;
}
