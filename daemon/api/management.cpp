#include "daemon/api/management.hpp"

#include <algorithm>

#include "core/encoding.hpp"
#include "core/json.hpp"
#include "daemon/api/credentials.hpp"
#include "daemon/api/queries.hpp"

namespace weir::daemon {
namespace {

using pipelines::Kind;
using Names = std::vector<std::string>;

// Whatever subscription, group and factory a request names, it means this one.
constexpr std::string_view factory_route =
    "subscriptions/*/resourceGroups/*/providers/Microsoft.DataFactory/factories/*";
constexpr std::ptrdiff_t factory_parts = 8;

constexpr std::pair<std::string_view, Kind> collections[] = {
    {"pipelines", Kind::Pipeline},
    {"datasets", Kind::Dataset},
    {"linkedservices", Kind::LinkedService},
    {"triggers", Kind::Trigger},
    {"dataflows", Kind::DataFlow}};

Value body_of(const Call& call) {
  const Value body = trim(call.request.body).empty() ? Value() : parse_json(call.request.body);
  if (!body.is_null() && !body.is_object())
    throw Error("BadRequest", "The request's body must be a JSON object.");
  return body.object();
}

std::string factory_id(const Call& call) {
  return "/" + join({call.request.path.begin(), call.request.path.begin() + factory_parts}, "/");
}

Value get_factory(const Call& call, const Names& /*names*/) {
  return Object{
      {"id", factory_id(call)},
      {"name", call.site.catalog.current()->factory.name()},
      {"type", "Microsoft.DataFactory/factories"},
      {"properties", Object{{"provisioningState", "Succeeded"}, {"version", "2018-06-01"}}}};
}

Value get_definitions(const Call& call, const Names& names) {
  const auto* collection = std::ranges::find_if(
      collections, [&](const auto& known) { return iequals(known.first, names[0]); });
  if (collection == std::end(collections))
    throw Error("NotFound", cat("weir has no '", names[0], "'."));
  const auto [folder, kind] = *collection;
  const auto definitions = call.site.catalog.current();
  NameMap<TriggerState> states = call.ledger.triggers().all();
  const auto describe = [&](const std::string& name, const Value& written) {
    Object properties =
        call.site.workspace.redactor().redact_definition(without_credentials(written)).object();
    const std::string etag = sha256_hex(to_json(properties)).substr(0, 32);
    if (const auto found = definitions->triggers.find(name);
        kind == Kind::Trigger && found != definitions->triggers.end())
      properties.set("runtimeState", found->second.good && call.site.activation.is_started(
                                                               *found->second.good, states[name])
                                         ? "Started"
                                         : "Stopped");
    return Object{{"id", cat(factory_id(call), "/", folder, "/", name)},
                  {"name", name},
                  {"type", cat("Microsoft.DataFactory/factories/", folder)},
                  {"etag", etag},
                  {"properties", properties}};
  };
  // What would run: the last good version, if the file is broken.
  NameMap<Value> all;
  for (const pipelines::Definition& definition : definitions->factory.all(kind)) {
    if (definition.properties) all[definition.name] = *definition.properties;
  }
  for (const auto& [name, entry] : definitions->programs) {
    if (kind == Kind::Pipeline && entry.good) all[name] = entry.good->sources["pipeline"][name];
  }
  for (const auto& [name, entry] : definitions->triggers) {
    if (kind == Kind::Trigger && entry.good) all[name] = entry.good->properties;
  }
  if (names.size() > 1) {
    const auto found = all.find(names[1]);
    return found != all.end()
               ? describe(found->first, found->second)
               : describe(names[1], *definitions->factory.find(kind, names[1]).properties);
  }
  Array items;
  for (const auto& [name, written] : all) items.emplace_back(describe(name, written));
  return Object{{"value", items}};
}

// By its whole id: neither the start of one, nor "last".
engine::RunRecord run_of(const Call& call, const std::string& id) {
  if (!parse_guid(id)) throw Error("RunNotFound", cat("No run has the id '", id, "'."));
  return call.site.engine.history().find(id);
}

Value create_run(const Call& call, const Names& names) {
  const Properties query(call.request.query);
  engine::Start start{call.site.catalog.current()->program(names[0]), names[0],
                      body_of(call).object()};
  if (query.has("referencePipelineRunId")) {
    const bool recovers = query.flag("isRecovery");
    const std::string from = recovers ? query.text("startActivityName") : "";
    start.rerun = {run_of(call, query.text("referencePipelineRunId")).id, recovers,
                   recovers && (!from.empty() || query.flag("startFromFailure")), from};
  } else if (query.flag("isRecovery")) {
    query.reject("referencePipelineRunId", "given with isRecovery");
  }
  sqlite::Transaction transaction(call.ledger.store());
  const engine::Engine::Recorded run = call.site.engine.record(start, call.ledger.store());
  transaction.commit();
  run.launch();
  return Object{{"runId", run.id}};
}

Value get_run(const Call& call, const Names& names) {
  return describe_for_api(call.ledger, run_of(call, names[0]));
}

void cancel_with_children(engine::History& history, const engine::RunRecord& run) {
  if (!run.end) history.request_cancel(run.id);
  for (const engine::RunRecord& child : history.children(run)) cancel_with_children(history, child);
}

Value cancel_run(const Call& call, const Names& names) {
  const engine::RunRecord run = run_of(call, names[0]);
  engine::History& history = call.site.engine.history();
  if (Properties(call.request.query).flag("isRecursive")) {
    cancel_with_children(history, run);
  } else if (run.status <= engine::Status::Canceling) {
    history.request_cancel(run.id);
  } else if (run.status != engine::Status::Cancelled) {
    throw Error("PipelineRunNotRunning", cat("The run ", run.id, " has ended already, as ",
                                             engine::status_name(run.status), "."));
  }
  return Object();
}

template <bool started>
Value choose(const Call& call, const Names& names) {
  const auto definitions = call.site.catalog.current();
  const Trigger& trigger = definitions->trigger(names[0]);
  call.ledger.choose(trigger, started);
  call.site.log({Level::Info,
                 started ? "triggerStarted" : "triggerStopped",
                 cat("'", trigger.name, "' was ", started ? "started." : "stopped."),
                 {{"trigger", trigger.name}}});
  call.on_change();
  return Object();
}

template <bool reruns>
Value steer_firing(const Call& call, const Names& names) {
  sqlite::Transaction transaction(call.ledger.store());
  auto firing = call.ledger.firings().find(names[1]);
  if (!firing || !iequals(firing->trigger, names[0]))
    throw Error("NotFound", cat("The trigger '", names[0], "' has no run '", names[1], "'."));

  const bool is_running = firing->status == FiringStatus::Running;
  const bool has_ended = !is_running && firing->status != FiringStatus::Waiting;
  if (has_ended != reruns)
    throw Error("BadRequest", cat("The trigger run is ", engine::status_name(firing->status),
                                  ", so it cannot be ", reruns ? "rerun." : "cancelled."));

  // One that is running is settled when its run has ended.
  if (reruns) {
    std::ignore = call.site.catalog.current()->trigger(names[0]);  // It must be there to fire.
    firing->status = FiringStatus::Waiting;
    firing->message.clear();
  } else if (!is_running) {
    firing->status = FiringStatus::Cancelled;
  }
  firing->due = reruns ? Firing::by_hand : 0;
  firing->blocked_since.reset();
  call.ledger.firings().update(*firing, call.site.workspace.clock().now());
  transaction.commit();
  for (const auto& run : is_running ? firing->runs.object() : Object())
    call.site.engine.history().request_cancel(run.second.string());
  call.on_change();
  return Object();
}

struct Route {
  std::string_view method;
  std::string_view path;  // Below the factory. Each * gives a name.
  Value (*answer)(const Call&, const Names&);
};

constexpr Route routes[] = {
    {"GET", "", get_factory},
    {"GET", "/pipelineruns/*", get_run},
    {"GET", "/*", get_definitions},
    {"GET", "/*/*", get_definitions},
    {"POST", "/pipelines/*/createRun", create_run},
    {"POST", "/pipelineruns/*/cancel", cancel_run},
    {"POST", "/pipelineruns/*/queryActivityruns",
     [](const Call& call, const Names& names) {
       return query_activity_runs(call.site, call.ledger, run_of(call, names[0]),
                                  Properties(body_of(call)));
     }},
    {"POST", "/queryPipelineRuns",
     [](const Call& call, const Names&) {
       return query_pipeline_runs(call.site, call.ledger, Properties(body_of(call)));
     }},
    {"POST", "/queryTriggerRuns",
     [](const Call& call, const Names&) {
       return query_trigger_runs(call.ledger, Properties(body_of(call)));
     }},
    {"POST", "/triggers/*/start", choose<true>},
    {"POST", "/triggers/*/stop", choose<false>},
    {"POST", "/triggers/*/triggerRuns/*/rerun", steer_firing<true>},
    {"POST", "/triggers/*/triggerRuns/*/cancel", steer_firing<false>},
};

std::optional<Names> match(const Route& route, const std::vector<std::string>& path) {
  const std::vector<std::string> parts = split(cat(factory_route, route.path), "/");
  if (parts.size() != path.size()) return std::nullopt;
  Names names;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (parts[i] != "*" && !iequals(parts[i], path[i])) return std::nullopt;
    if (parts[i] == "*" && i >= factory_parts) names.push_back(path[i]);
  }
  return names;
}

}  // namespace

Value manage(const Call& call) {
  const connectors::ServerRequest& request = call.request;
  bool is_known = false;
  for (const Route& route : routes) {
    const auto names = match(route, request.path);
    is_known = is_known || (names && (route.method == "POST" || request.method != "POST"));
    if (!names || route.method != request.method) continue;
    if (const std::string version = Properties(request.query).text("api-version", "2018-06-01");
        version != "2018-06-01")
      throw Error("InvalidApiVersionParameter",
                  cat("weir speaks api-version 2018-06-01, not '", version, "'."));
    return route.answer(call, *names);
  }
  if (is_known)
    throw Error("MethodNotAllowed", cat("This route does not take ", request.method,
                                        ". Definitions are changed in their files."));
  throw Error("NotFound",
              cat("weir has no route ", request.method, " /", join(request.path, "/"), "."));
}

}  // namespace weir::daemon
