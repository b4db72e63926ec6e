/* An experiment, opened in its first worker. */
#pragma once

#include "harness/pool/process.h"

typedef struct {
    fl_host *host;
    const fl_experiment *experiment;
    const fl_workload *workload;
    fl_process worker;
    size_t jobs;     /* the cores to use in all */
    json_t *request; /* of FL_ASK_OPEN, for further workers */
    json_t *opened;  /* its answer */

    /* Set by fl_session_run_golden. */
    json_t *prepared; /* the answer to FL_ASK_GOLDEN */
    fl_golden golden;
    fl_sampler *sampler;
} fl_session;

/* Borrows the host and the experiment. With `explain`, the workload explains its trials. */
fl_session *fl_session_open(fl_host *host, const fl_experiment *experiment, bool explain,
                            fl_error *error);
void fl_session_close(fl_session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fl_session, fl_session_close)

/* The device's "id", "name" or "libraries". */
const char *fl_session_device(const fl_session *session, const char *field);

/* A new fl_provenance_new object, with "device_id", "device_name", "jobs" and "directory" too. */
json_t *fl_session_provenance(const fl_session *session, char *const *command_line);

/* As fl_process_ask. */
json_t *fl_session_ask(fl_session *session, fl_message_type type, json_t *body, fl_error *error);

bool fl_session_run_golden(fl_session *session, fl_error *error);

/* The answer to FL_ASK_DEVICES, from a worker of its own. */
json_t *fl_list_devices(fl_host *host, fl_error *error);
