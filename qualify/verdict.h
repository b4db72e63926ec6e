/* The rules that turn what the devices did into verdicts. Each adds reasons, notes and what was not
 * tested to a device's record. A verdict is the gravest of its reasons. */
#pragma once

#include "qualify/qualify.h"
#include "qualify/record.h"
#include "reports/qualification/speeds.h"

/* Applies every rule to the node's "devices", and gives each of them and the node a verdict. */
void fl_judge_node(json_t *node, const fl_qualify_request *request);

/* health.c: what NVML saw. */
void fl_judge_health(json_t *device);

/* speed.c: against the node's other devices and any reference, once every test has its "rate". */
void fl_judge_speed(json_t *device, const json_t *devices, const fl_yardstick *reference,
                    double least_speed);
