#include "cli/command.h"
#include "harness/pool/worker.h"
#include "qualify/qualify.h"
#include "workloads/list.h"

int main(int argc, char **argv) {
    return fl_is_worker(argc, argv) ? fl_qualify_worker_main(argv, fl_workloads)
                                    : fl_cli_main(argc, argv, fl_workloads);
}
