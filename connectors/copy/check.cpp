#include "connectors/copy/check.hpp"

#include "connectors/formats/compression.hpp"
#include "connectors/formats/format.hpp"
#include "connectors/http/authentication.hpp"
#include "tsql/check.hpp"

namespace weir::connectors {
namespace {

void check_web_service(const Connections& connections, const Service& service) {
  if (!is_one_of(service.type, "RestService HttpServer"))
    throw unsupported(cat("REST through '", service.name, "', which is of type ", service.type));
  check_authentication(connections.config(), service.properties.text("authenticationType"),
                       service.properties.text("url"));
}

}  // namespace

void check_endpoint(const Connections& connections, const Endpoint& endpoint, Use use) {
  const Dataset& dataset = endpoint.dataset;
  if (endpoint.is_table()) {
    connections.check_database(dataset.service);
    endpoint.settings.refuse("sqlWriterStoredProcedureName");
    return;
  }
  if (endpoint.is_rest()) {
    endpoint.settings.refuse("httpCompressionType");
    return check_web_service(connections, dataset.service);
  }
  if (use == Use::Read && iequals(dataset.service.type, "HttpServer") &&
      !connections.config().binding(dataset.service.name)) {
    check_web_service(connections, dataset.service);
  } else {
    connections.check_store(dataset.service);
  }
  if (use == Use::Look || iequals(dataset.type, "Delta")) return;
  const auto format = make_format(dataset, endpoint.settings.child("formatSettings"), Reporter());
  std::ignore = Compression(dataset.properties, format->name() == "Parquet");
  if (use == Use::Write && is_one_of(format->name(), "Excel Xml"))
    throw unsupported(cat("writing rows to a dataset of type ", format->name()));
}

void check_sql(const Connections& connections, const Service& service, std::string_view sql) {
  connections.check_database(service);
  const pipelines::Binding* binding = connections.config().binding(service.name);
  if (!binding || binding->kind == "tsql") tsql::check_batch(sql);
}

}  // namespace weir::connectors
