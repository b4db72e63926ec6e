/* The monotonic clock. */
#pragma once

/* Seconds since an arbitrary start, with nanosecond resolution. */
double fl_seconds(void);
