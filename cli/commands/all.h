/* Every command, in the order of the help. The includer defines FL_CLI_COMMAND. */
FL_CLI_COMMAND(list)
FL_CLI_COMMAND(run)
FL_CLI_COMMAND(verify)
FL_CLI_COMMAND(inject)
FL_CLI_COMMAND(bench)
FL_CLI_COMMAND(plan)
FL_CLI_COMMAND(replay)
#if __has_include("cli/commands/predict.c")
FL_CLI_COMMAND(predict)
#endif
#if __has_include("cli/commands/train.c")
FL_CLI_COMMAND(train)
#endif
FL_CLI_COMMAND(report)
#if __has_include("cli/commands/compare.c")
FL_CLI_COMMAND(compare)
#endif
#if __has_include("cli/commands/merge.c")
FL_CLI_COMMAND(merge)
#endif
#if __has_include("cli/commands/qualify.c")
FL_CLI_COMMAND(qualify)
#endif
