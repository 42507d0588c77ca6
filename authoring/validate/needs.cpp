#include <algorithm>

#include "activities/registry.hpp"
#include "authoring/guess.hpp"
#include "authoring/validate/review.hpp"
#include "connectors/copy/check.hpp"
#include "connectors/http/authentication.hpp"
#include "connectors/http/key_vault.hpp"
#include "connectors/http/network_policy.hpp"
#include "core/json.hpp"
#include "dataflow/flow.hpp"

namespace weir::authoring {
namespace {

using connectors::Use;

// Finds what one activity needs, from what its settings are likely to be.
class NeedFinder {
public:
  NeedFinder(const PipelineReview& review, const Step& step, const Value& parameters)
      : review_(review),
        whole_(review.whole),
        step_(step),
        settings_(guess(step.own_json(), parameters)) {}

  void find() {
    note_secrets(settings_);
    if (step_.is("Copy")) {
      attempt([&] { check_copy(); });
    } else if (step_.is("Lookup")) {
      attempt([&] {
        check(connectors::modernised(endpoint(settings_["dataset"], "source"), true), Use::Read);
      });
    } else if (step_.is("GetMetadata Delete Validation")) {
      const bool reads = to_json(settings_["fieldList"]).contains("structure") ||
                         to_json(settings_["fieldList"]).contains("columnCount");
      attempt([&] {
        check(connectors::modernised(endpoint(settings_["dataset"], ""), reads),
              reads ? Use::Read : Use::Look);
      });
    } else if (step_.is("Script SqlServerStoredProcedure SqlPoolStoredProcedure")) {
      attempt([&] {
        whole_.connections.check_database(
            guess_service(whole_.factory, whole_.config(), settings_["linkedServiceName"]));
      });
    } else if (step_.is("WebActivity WebHook")) {
      attempt([&] { check_web(); });
    } else if (step_.is("AzureFunctionActivity")) {
      attempt([&] { check_function(); });
    } else if (step_.is("ExecuteDataFlow")) {
      check_flow();
    }
    const std::vector<SqlText> written = sql_of(step_.own_json());
    for (const SqlText& sql : sql_of(settings_)) {
      // A text with holes in it may well not parse, and yet be sound when it is filled.
      const bool is_literal = std::ranges::contains(written, sql.text, &SqlText::text);
      attempt([&] { check_sql(sql, is_literal); });
    }
  }

private:
  // A fault other than a refusal may come only of a value that was guessed, or is reported
  // elsewhere.
  template <class Work>
  void attempt(Work work) {
    try {
      work();
    } catch (const Error& error) {
      if (is_one_of(error.code, "Unsupported InvalidConfiguration FormatNotSupported")) need(error);
    }
  }

  void need(const Error& error) const {
    const std::string_view kind = error.hint.starts_with("export ")   ? "a variable"
                                  : error.hint.starts_with("bind it") ? "a binding"
                                  : error.hint.contains("stand-in")   ? "a stand-in"
                                  : error.hint.contains("dataFlows")  ? "a setting"
                                                                      : "a feature";
    review_.verdict.needs.insert(cat(kind, ": ", error.message));
  }

  [[nodiscard]] connectors::Endpoint endpoint(const Value& reference, std::string_view side) const {
    return {guess_dataset(whole_.factory, whole_.config(), reference),
            Properties(settings_[side], std::string(side))};
  }

  void check(const connectors::Endpoint& endpoint, Use use) {
    const connectors::Service& service = endpoint.dataset.service;
    if (is_one_of(service.type, "RestService HttpServer") &&
        !whole_.config().binding(service.name)) {
      note_host(service.properties.text("url"));
      note_host(service.properties.text("tokenEndpoint"));
      note_secrets(service.properties.value());
    }
    attempt([&] { connectors::check_endpoint(whole_.connections, endpoint, use); });
    // Only what is not written at all is certain to be missing.
    const Value written =
        *whole_.factory.find(pipelines::Kind::Dataset, endpoint.dataset.name).properties;
    const Value& source = step_.settings()["source"];
    const bool has_query = use == Use::Read && (!sql_of(Object{{"source", source}}).empty() ||
                                                !source["sqlReaderStoredProcedureName"].is_null());
    if (endpoint.is_table() && !has_query && written["typeProperties"]["table"].is_null() &&
        written["typeProperties"]["tableName"].is_null() &&
        !endpoint.settings.has("sqlWriterStoredProcedureName"))
      review_.verdict.needs.insert(cat("a value: the dataset '", endpoint.dataset.name,
                                       "' names no table, and '", step_.activity.name,
                                       "' gives it no query."));
    if (is_one_of(service.type, "RestService HttpServer") &&
        !whole_.config().binding(service.name) &&
        (*whole_.factory.find(pipelines::Kind::LinkedService, service.name)
              .properties)["typeProperties"]["url"]
            .is_null())
      review_.verdict.needs.insert(
          cat("a value: the linked service '", service.name, "' has no url."));
  }

  void check_copy() {
    if (settings_["inputs"].array().empty() || settings_["outputs"].array().empty()) return;
    const connectors::Endpoint from = endpoint(settings_["inputs"].array()[0], "source");
    const connectors::Endpoint to = endpoint(settings_["outputs"].array()[0], "sink");
    check(connectors::modernised(from, !to.is_files()), Use::Read);
    check(connectors::modernised(to, !from.is_files()), Use::Write);
  }

  void check_web() {
    const Properties settings(settings_);
    if (step_.is("WebActivity") && connectors::reads_key_vault(whole_.config(), settings)) {
      if (!settings.text("url").contains(unknown_text))
        note_secrets(Object{{"secretName", connectors::secret_name_in(settings.text("url"))}});
      return;
    }
    note_host(settings.text("url"));
    settings.refuse("datasets linkedServices");
    connectors::check_authentication(whole_.config(), settings.child("authentication").text("type"),
                                     settings.text("url"));
  }

  void check_function() {
    const connectors::Service service =
        guess_service(whole_.factory, whole_.config(), settings_["linkedServiceName"]);
    note_host(service.properties.text("functionAppUrl"));
    note_secrets(service.properties.value());
    connectors::check_authentication(whole_.config(), service.properties.text("authentication"),
                                     service.properties.text("functionAppUrl"));
  }

  void check_sql(const SqlText& sql, bool is_literal) const {
    const connectors::Service service =
        sql.service.is_null() ? guess_dataset(whole_.factory, whole_.config(), sql.dataset).service
                              : guess_service(whole_.factory, whole_.config(), sql.service);
    try {
      connectors::check_sql(whole_.connections, service, sql.text.string());
    } catch (const Error& error) {
      if (!parse_integer(error.code)) throw;
      // Variables may be the activity's parameters, and types the database's own.
      if (is_literal && is_one_of(error.code, "102 105 113 156"))
        review_.fail(step_,
                     {"InvalidSql",
                      cat("The SQL of '", step_.activity.name, "' does not parse: ", error.message),
                      {},
                      {.line = sql.text.line()}});
    }
  }

  void check_flow() const {
    const std::string name = settings_["dataflow"]["referenceName"].string();
    const bool on_spark = whole_.config().runs_on_spark(review_.outline.pipeline.name,
                                                        step_.activity.name, step_.activity.type);
    const auto [known, is_new] =
        whole_.checked_flows.try_emplace(on_spark ? name + " on Spark" : name);
    try {
      if (is_new) {
        const pipelines::Program program =
            pipelines::link(whole_.factory, whole_.config(), pipelines::Kind::DataFlow, name);
        known->second.losses = whole_.flow_checker.check(
            program, program.data_flow(name), Properties(settings_["dataflow"]), on_spark);
      }
    } catch (const Error& error) {
      if (error.code != "DefinitionNotFound") known->second.fault = error;
    }
    for (const auto& [loss, cause] : known->second.losses) review_.foresee(step_, loss, cause);
    if (const auto& fault = known->second.fault)
      need({fault->code, cat("In the data flow '", name, "': ", fault->message), fault->hint});
  }

  void note_host(const std::string& url) const {
    try {
      const connectors::Url parsed = connectors::Url::parse(url.substr(0, url.find_first_of(" {")));
      if (!parsed.host.contains(unknown_text))
        connectors::permitted_target(whole_.config(), parsed);
    } catch (const Error& error) {
      if (error.code == "HostNotAllowed")
        review_.verdict.hosts.insert(
            connectors::Url::parse(url.substr(0, url.find_first_of(" {"))).host);
    }
  }

  void note_secrets(const Value& json) const {
    for (const Value& item : json.array()) note_secrets(item);
    for (const auto& member : json.object()) note_secrets(member.second);
    const std::string& name = json["secretName"].string();
    if (!name.empty() && !name.contains(unknown_text) && !whole_.config().secrets.contains(name))
      review_.verdict.secrets.insert(name);
  }

  const PipelineReview& review_;
  Review& whole_;
  const Step& step_;
  Value settings_;
};

}  // namespace

std::vector<SqlText> sql_of(const Value& own_json) {
  std::vector<SqlText> texts;
  const auto first = [&](const char* list) {
    return own_json[list].array().empty() ? own_json["dataset"] : own_json[list].array()[0];
  };
  const Value& source = own_json["source"];
  for (const char* key : {"sqlReaderQuery", "query", "oracleReaderQuery"})
    texts.push_back({source[key], first("inputs")});
  texts.push_back({own_json["sink"]["preCopyScript"], first("outputs")});
  for (const Value& script : own_json["scripts"].array())
    texts.push_back({script["text"], {}, own_json["linkedServiceName"]});
  std::erase_if(texts,
                [](const SqlText& sql) { return sql.text.is_null() || sql.text == Value(""); });
  return texts;
}

void find_needs(const PipelineReview& review) {
  const pipelines::Pipeline& pipeline = review.outline.pipeline;
  Object globals;
  try {
    globals = pipelines::global_parameters(review.whole.factory, review.whole.config(),
                                           to_json(*review.outline.definition.properties));
  } catch (const Error& error) {
    if (!error.hint.starts_with("export ")) review.whole.fail(error);  // The linker reports that.
  }
  const Value parameters = Object{{"parameters", defaults_of(pipeline.parameters)},
                                  {"globalParameters", globals},
                                  {"Pipeline", pipeline.name},
                                  {"DataFactory", review.whole.factory.name()}};
  for (const Step& step : review.outline.steps) {
    if (review.has_stand_in(step) || step.activity.type.empty()) continue;
    if (activities::is_built(step.activity.type)) {
      NeedFinder(review, step, parameters).find();
    } else {
      review.verdict.stand_ins.insert(step.activity.type);
      review.verdict.needs.insert(
          cat("a stand-in: weir does not run activities of the type ", step.activity.type, "."));
    }
  }
}

}  // namespace weir::authoring
