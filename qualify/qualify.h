/* Qualification: every device is tested at once, each in a worker of its own, and gets a verdict.
 * docs/qualify.md describes the tests, the rules and the record. */
#pragma once

#include "harness/host.h"

/* Of the host's available memory, for all cores together. */
#define FL_HOST_MEMORY_SHARE 0.75

enum {
    FL_LEAST_MEMORY = 128 << 10 /* for one device */
};

typedef struct {
    const char *name;
    double seconds;
} fl_level;

/* From the shortest. It ends with a row whose name is NULL. */
extern const fl_level fl_levels[];

typedef struct {
    const char *devices; /* "cuda", "cpu", "cuda:N" and "cpu:N", with commas between them */
    double seconds;
    uint64_t seed;
    const char *tests;       /* as for fl_test_is_chosen */
    size_t memory_bytes;     /* the most for each GPU, or for all cores; 0 for no limit */
    size_t expected_devices; /* 0 for any number */
    double patience;         /* the seconds of silence that make a hang */
    double least_speed;      /* as a share of the peers' or the reference's; 0 for the usual */
    const json_t *reference; /* an array of devices' records; or NULL */
} fl_qualify_request;

/* The new record of the node, whatever happens to its devices, and also after an interruption. */
json_t *fl_qualify(fl_host *host, const fl_qualify_request *request);

/* fl_worker_main, with the qualification's own workload added to the list. */
int fl_qualify_worker_main(char **argv, const fl_workload *const *workloads);
