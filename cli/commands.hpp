#pragma once

#include "cli/arguments.hpp"

// Each returns the exit status. An Error that escapes one means that nothing could run.
namespace weir::cli {

constexpr int exit_failed = 1;
constexpr int exit_not_run = 2;
constexpr int exit_interrupted = 130;

int run_command(const Arguments& arguments, Redactor& redactor);
int rerun_command(const Arguments& arguments, Redactor& redactor);
int replay_command(const Arguments& arguments, Redactor& redactor);
int serve_command(const Arguments& arguments, Redactor& redactor);
int ui_command(const Arguments& arguments, Redactor& redactor);
int list_triggers_command(const Arguments& arguments, Redactor& redactor);
int next_firings_command(const Arguments& arguments, Redactor& redactor);
int start_trigger_command(const Arguments& arguments, Redactor& redactor);
int stop_trigger_command(const Arguments& arguments, Redactor& redactor);
int debug_command(const Arguments& arguments, Redactor& redactor);
int validate_command(const Arguments& arguments, Redactor& redactor);
int try_command(const Arguments& arguments, Redactor& redactor);
int test_command(const Arguments& arguments, Redactor& redactor);
int init_command(const Arguments& arguments, Redactor& redactor);
int graph_command(const Arguments& arguments, Redactor& redactor);
int schema_command(const Arguments& arguments, Redactor& redactor);
int completion_command(const Arguments& arguments, Redactor& redactor);
int complete_command(const Arguments& arguments, Redactor& redactor);
int eval_command(const Arguments& arguments, Redactor& redactor);
int sql_command(const Arguments& arguments, Redactor& redactor);
int connections_command(const Arguments& arguments, Redactor& redactor);
int setup_spark_command(const Arguments& arguments, Redactor& redactor);
int marks_command(const Arguments& arguments, Redactor& redactor);
int peek_command(const Arguments& arguments, Redactor& redactor);
int list_runs_command(const Arguments& arguments, Redactor& redactor);
int show_run_command(const Arguments& arguments, Redactor& redactor);
int cancel_run_command(const Arguments& arguments, Redactor& redactor);

}  // namespace weir::cli
