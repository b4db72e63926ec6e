/* Every command, in the order of the help. The includer defines FL_CLI_COMMAND. */
FL_CLI_COMMAND(list)
FL_CLI_COMMAND(run)
FL_CLI_COMMAND(verify)
FL_CLI_COMMAND(inject)
FL_CLI_COMMAND(bench)
FL_CLI_COMMAND(plan)
FL_CLI_COMMAND(replay)
FL_CLI_COMMAND(report)
