#include "daemon/monitor/monitor.hpp"

#include <utility>

#include "core/json.hpp"
#include "daemon/monitor/views.hpp"

namespace weir::daemon {
namespace {

using connectors::ServerResponse;

template <class... More>
struct Route {
  std::string_view name;  // The method, and the path with * for its second part.
  Value (*view)(const Ask&, More...);
};

constexpr Route<> routes[] = {
    {"GET factory", view_factory},
    {"GET overview", view_overview},
    {"GET runs", view_runs},
    {"GET runs/*", view_run},
    {"GET runs/*/activities", view_activities},
    {"GET runs/*/activity", view_activity},
    {"GET runs/*/iterations", view_iterations},
    {"GET runs/*/rows", view_rows},
    {"POST runs/*/evaluate", view_expression},
    {"GET triggers", view_triggers},
    {"GET triggers/*", view_trigger},
    {"POST triggers/*/repeat", repeat_firings},
    {"POST dataflows/*/rows", view_step_rows},
};

constexpr Route<const authoring::Report&> routes_with_findings[] = {
    {"GET definitions", view_definitions},
    {"GET lineage", view_lineage},
    {"GET pipelines/*", view_pipeline},
    {"GET dataflows/*", view_data_flow},
};

// Tells one client when the store or the definitions change, whichever process changed them.
class Changes {
public:
  explicit Changes(const Site& site) : site_(site), ledger_(site.state) {}

  std::string next() {
    constexpr int looks_to_a_heartbeat = 30;
    const auto definitions = site_.catalog.current();
    const std::string event = cat("data: ",
                                  to_json(Object{{"store", ledger_.counts().version()},
                                                 {"definitions", definitions->version}}),
                                  "\n\n");
    if (event == last_ && ++quiet_looks_ < looks_to_a_heartbeat) return {};
    quiet_looks_ = 0;
    return last_ = event;
  }

private:
  const Site& site_;
  Ledger ledger_;
  std::string last_;
  int quiet_looks_ = 0;
};

}  // namespace

ServerResponse Monitor::events() {
  return {.content_type = "text/event-stream",
          .headers = {{"X-Accel-Buffering", "no"}},
          .more = [changes = std::make_shared<Changes>(site_)] { return changes->next(); }};
}

std::shared_ptr<const authoring::Report> Monitor::report() {
  const std::scoped_lock lock(mutex_);
  if (const auto definitions = site_.catalog.current(); definitions != validated_.lock()) {
    report_ = std::make_shared<authoring::Report>(
        authoring::validate(site_.workspace, definitions->factory));
    validated_ = definitions;
  }
  return report_;
}

ServerResponse Monitor::answer(const connectors::ServerRequest& request) {
  std::vector<std::string> path(request.path.begin() + 1, request.path.end());
  const std::string subject = path.size() > 1 ? std::exchange(path[1], "*") : "";
  const std::string name = cat(request.method, " ", join(path, "/"));
  if (name == "GET events") return events();
  // A connection of its own, so that a slow view holds up no other, nor the API.
  Ledger ledger(site_.state);
  const Ask ask{site_, ledger, subject,
                Properties(request.method == "POST" ? parse_json(request.body) : request.query)};
  for (const auto& route : routes) {
    if (route.name == name) return {200, to_json(route.view(ask))};
  }
  for (const auto& route : routes_with_findings) {
    if (route.name == name) return {200, to_json(route.view(ask, *report()))};
  }
  throw Error("NotFound", cat("The monitor has no route ", name, "."));
}

}  // namespace weir::daemon
