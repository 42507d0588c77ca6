#include "authoring/rehearsal/stagehand.hpp"

#include <algorithm>

#include "activities/registry.hpp"
#include "authoring/guess.hpp"
#include "authoring/rehearsal/late_wishes.hpp"
#include "authoring/rehearsal/names.hpp"
#include "core/json.hpp"

namespace weir::authoring {
namespace {

constexpr std::int64_t most_passes = 200;
constexpr std::int64_t most_attempts = 5000;

}  // namespace

bool is_outside_compute(std::string_view type) {
  return is_one_of(
      type,
      "DatabricksNotebook DatabricksSparkJar DatabricksSparkPython DatabricksJob "
      "TridentNotebook FabricSparkJobDefinition SparkJobDefinition "
      "SynapseNotebook SparkJob Custom HDInsightHive HDInsightPig HDInsightMapReduce "
      "HDInsightStreaming HDInsightSpark DataLakeAnalyticsU-SQL DataLakeAnalyticsScope "
      "AzureMLBatchExecution AzureMLUpdateResource AzureMLExecutePipeline "
      "ExecuteSSISPackage AzureDataExplorerCommand");
}

bool runs_as_notebook(std::string_view type, const pipelines::Config& config) {
  return config.allows_commands && is_outside_compute(type) && activities::is_built(type);
}

void Stagehand::watch_for_endless_loop(const Step& step, const engine::Pause& pause) {
  const Step* loop = step.within("Until");
  const bool has_gone_on = loop && pause.record.iteration > most_passes && !step.within("ForEach");
  if (endless_loop || (++attempts_ <= most_attempts && !has_gone_on)) return;

  endless_loop = Error(
      "EndlessLoop",
      has_gone_on ? cat("The loop '", loop->activity.name, "' had not ended after ", most_passes,
                        " passes.")
                  : cat("The run had not ended after ", with_commas(most_attempts), " activities."),
      "give it the parameter, the reply or the rows that end it",
      (loop ? *loop : step).activity.where);
  give_up();
}

Value Stagehand::stand_in(const engine::Pause& pause, Wish output) {
  // What a job gives back is its own affair, but the names around that are ADF's.
  for (const char* known :
       {"runOutput", "runPageUrl", "runError", "status", "customOutput", "exitcode"})
    std::erase_if(output.members,
                  [&](const Wish::Member& member) { return is_slip_for(member.name, known); });
  output.form = Wish::Form::Record;

  const std::string name = cat(pause.pipeline.name, "/", pause.activity.name);
  MadeUp& made_up = on_.ledger.made_up;
  made_up.say("stand-in", "for " + name, pause.activity.type);
  return made_up.outputs[name] = on_.inventor.invent(output, "output");
}

void Stagehand::make_secret(const std::string& name, Wish wish) {
  MadeUp& made_up = on_.ledger.made_up;
  if (made_up.secrets.contains(name)) return;

  wish.is_text = true;
  made_up.secrets[name] = to_text(on_.inventor.invent(wish, "made up " + name));
  made_up.say("secret", name);
}

std::string Stagehand::secret(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  make_secret(name, {});
  return on_.ledger.made_up.secrets.at(name);
}

bool Stagehand::never_binds(const Step& step, const engine::Pause& pause, const Error& found) const
    try {
  activities::Workspace& workspace = on_.sandbox.workspace;
  if (!activities::is_built(step.activity.type)) return false;

  const GuessResolver resolver(workspace.factory(), workspace.connections().config());
  activities::bind_activity({resolver, workspace.connections(), {}, [](const Error&) {}},
                            pause.pipeline.name, step.activity, guess_settings(step, Object()));
  return false;
} catch (const Error& error) {
  return error.code == found.code;
}

bool Stagehand::has_wrong_script(const Step& step) const try {
  activities::Workspace& workspace = on_.sandbox.workspace;
  const GuessResolver resolver(workspace.factory(), workspace.connections().config());
  const datasets::Binder binder{resolver, workspace.connections(), {}, [](const Error&) {}};

  activities::Footprint footprint;
  activities::bind_activity(binder, "", step.activity, guess_settings(step, Object()))
      ->describe(footprint);
  if (!footprint.flow) return false;
  const dataflow::Checker::Caller caller{binder, *footprint.flow};
  dataflow::Checker(workspace.connections())
      .check(on_.program, on_.program.data_flow(caller.call.flow), &caller);
  return false;
} catch (const Error& error) {
  return error.code == "DataFlowInvalid" && !error.need();
}

// Gives an output if the activity is stood in for.
std::optional<Value> Stagehand::prepare(const Step& step, const engine::Pause& pause,
                                        const Wish& output, Supplied& supplied) {
  const pipelines::Activity& activity = pause.activity;
  const bool is_outside = is_outside_compute(activity.type);
  if (!is_outside && !activities::is_external(activity.type) && !step.is("Validation"))
    return std::nullopt;

  datasets::Connections& connections = on_.sandbox.workspace.connections();
  if (runs_as_notebook(activity.type, connections.config())) {
    supplied.source.is_made_up = true;  // Nothing says what it reads, so that may well be missing.
    return std::nullopt;
  }

  const Ticks now = pause.scope.now();
  activities::Footprint footprint;
  try {
    const Value input = pause.input();
    if (!is_outside) {
      const datasets::ProgramResolver resolver(on_.program, now, {}, &pause.scope);
      activities::bind_activity({resolver, connections}, pause.pipeline.name, activity, input)
          ->describe(footprint);
    }
  } catch (const Error& error) {
    supplied.never_binds = never_binds(step, pause, error);
    // It will fail in the same way as it runs. But a function needs no address to be stood in for.
    if (!step.is("AzureFunctionActivity") || error.code == "InvalidTemplate") return std::nullopt;
  }

  supplied.source.is_made_up = true;
  const bool is_answered = footprint.request && supplier_.replies().is_canned(*footprint.request);
  if (is_outside || (step.is("AzureFunctionActivity") && !is_answered))
    return stand_in(pause, output);

  if (step.is("WebActivity") && !footprint.request) {
    make_secret(footprint.secrets.at(0), output["value"]);
  } else if (footprint.flow) {
    supplied = supplier_.supply(
        {.program = on_.program, .call = *footprint.flow, .now = now, .caller = &pause.scope});
  } else {
    supplied = supplier_.supply(footprint, output);
  }
  return std::nullopt;
}

std::optional<Result<Value>> Stagehand::before(const engine::Pause& pause) {
  const std::scoped_lock lock(mutex_);
  const PipelineWishes& wishes = on_.wishes.at(pause.pipeline.name);
  const Step& step = *wishes.outline->find(pause.activity.name);
  watch_for_endless_loop(step, pause);

  if (step.is("Filter")) {
    for (const auto& [name, result] : wishes_of_filter(step, pause.scope).members)
      on_.ledger.output_of(cat(pause.pipeline.name, "/", name), result["output"]);
  }

  Supplied supplied;
  std::optional<Value> output;
  if (on_.users_config.stand_in(pause.pipeline.name, pause.activity.name, pause.activity.type)) {
    supplied.source.is_made_up = true;  // If not by weir.
  } else {
    try {
      Wish wanted = wishes.output_of(pause.activity.name);
      wanted.merge(on_.ledger.output_of(cat(pause.pipeline.name, "/", pause.activity.name)));
      output = prepare(step, pause, wanted, supplied);
    } catch (...) {
      // A flow that cannot be bound will say why as it runs.
      if (!step.is("ExecuteDataFlow") || current_error().code != "DataFlowInvalid")
        supplied.source.lack = current_error();
    }
  }

  // A child's answer hangs on all that it meets.
  if (step.is(pipelines::calling_types)) supplied.sink.is_made_up = true;
  judge.note_start(*wishes.outline, step, supplied);
  return output;
}

std::optional<Value> Stagehand::after_failure(const engine::Pause& pause, const Value& /*error*/) {
  const std::scoped_lock lock(mutex_);
  const Outline& outline = *on_.wishes.at(pause.pipeline.name).outline;
  const Step& step = *outline.find(pause.activity.name);
  if (pause.cause->first_code() == "DataFlowInvalid" && has_wrong_script(step))
    judge.note_wrong_script(outline, step);
  judge.note_failure(outline, step, pause);
  return std::nullopt;
}

}  // namespace weir::authoring
