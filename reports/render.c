#include "reports/render.h"

#include <errno.h>

bool fl_check_stream(FILE *stream, fl_error *error) {
    return !ferror(stream) ||
           fl_fail(error, FL_CANNOT_RUN, "cannot write the report: %s", g_strerror(errno));
}
