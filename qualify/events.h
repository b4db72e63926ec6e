/* What the coordinator and a device's worker say to each other, over the pool's protocol.
 *
 * The worker opens the workload FL_QUALIFY_WORKLOAD, whose experiment has an "order" among its
 * given options: {survey}, to count the GPUs; or {core, seconds, seed, tests, cap, memory,
 * reserve}, with the bytes that the user allows, that the host can spare and that it must keep.
 * It does all its work in one `verify`. Its progress is its sign of life, and names its test. Each
 * line that it says is a JSON object with one of these members, sent as soon as it is known, so
 * that a death loses nothing:
 *
 *   survey    {count, reason}
 *   device    members of the device's record, with "tests" among them
 *   slice     what one test did in one round; its numbers add to the test's record
 *   errors    an array; `revision` is the same, and replaces the last one
 *   sample    one of fl_nvml_sample's, with "seconds"
 *   crashed   true, before a failure that the device's running work caused */
#pragma once

#define FL_QUALIFY_WORKLOAD "qualify"

/* A seed and a share of the time for each test make a round. It lasts about this long. */
#define FL_ROUND_SECONDS 300.0
