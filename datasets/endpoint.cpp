#include "datasets/endpoint.hpp"

namespace weir::datasets {

const FileLocation& Endpoint::location() const {
  return delta() ? delta()->location : std::get<FileEndpoint>(place).location;
}

const WebCall* Endpoint::web_call() const {
  if (rest()) return &rest()->call;
  return files() && files()->download ? &*files()->download : nullptr;
}

std::string Endpoint::describe() const {
  if (table()) return qualified_name(table()->name);
  if (const WebCall* call = web_call()) return call->public_url();
  return location().path();
}

bool Endpoint::only_reads() const {
  if (const TableEndpoint* source = table()) {
    if (!source->query.empty()) return effects_of(source->query, source->language).only_reads;
    return source->procedure.empty();
  }

  if (files() && files()->deletes_after) return false;
  return !web_call() || web_call()->method == "GET";
}

Endpoint with_query(Endpoint table, std::string query) {
  std::get<TableEndpoint>(table.place).query = std::move(query);
  return table;
}

std::string qualified_name(const TableName& name) {
  return name.schema.empty() ? name.table : cat(name.schema, ".", name.table);
}

}  // namespace weir::datasets
