#include "activities/footprint.hpp"
#include "datasets/sql.hpp"

namespace weir::activities {

void Footprint::add_source(const datasets::Endpoint& source, Statement::Role role) {
  sources.push_back(source);
  const std::string& service = source.service.name;
  if (const datasets::WebCall* call = source.web_call()) add_call(*call);

  const datasets::TableEndpoint* table = source.table();
  if (table && !table->query.empty()) {
    add_statement({source.service, table->language, table->query, table->sql_line, role});
  } else if (table && !table->procedure.empty()) {
    writes.insert({service, table->procedure, true});
  } else {
    reads.insert({service, source.describe()});
  }
  if (source.files() && source.files()->deletes_after) writes.insert({service, source.describe()});
}

void Footprint::add_sink(const datasets::Endpoint& sink) {
  sinks.push_back(sink);
  if (const datasets::WebCall* call = sink.web_call()) add_call(*call);
  const datasets::TableEndpoint* table = sink.table();
  const bool is_procedure = table && !table->procedure.empty();
  writes.insert({sink.service.name,
                 is_procedure
                     ? datasets::qualified_name(datasets::parse_table_name("", table->procedure))
                     : sink.describe(),
                 is_procedure});
  if (!table || table->script.empty()) return;
  add_statement(
      {sink.service, table->language, table->script, table->sql_line, Statement::Role::BeforeRows});
}

void Footprint::add_statement(Statement statement) {
  const connectors::SqlEffects effects = connectors::effects_of(statement.text, statement.language);
  const auto add = [&](const std::vector<connectors::TableName>& names, std::set<Access>& into) {
    for (const connectors::TableName& name : names)
      into.insert({statement.service.name, datasets::qualified_name(name)});
  };
  add(effects.reads, reads);
  add(effects.writes, writes);
  for (const connectors::TableName& name : effects.procedures)
    writes.insert({statement.service.name, datasets::qualified_name(name), true});
  statements.push_back(std::move(statement));
}

void Footprint::add_call(const datasets::WebCall& call) {
  urls.push_back(call.base);
  if (!call.authentication.token_url.empty()) urls.push_back(call.authentication.token_url);
  secrets.append_range(call.vault_names());
}

}  // namespace weir::activities
