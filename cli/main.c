#include "cli/command.h"
#include "workloads/list.h"

int main(int argc, char **argv) {
    return fl_cli_main(argc, argv, fl_workloads);
}
