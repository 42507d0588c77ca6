#include "cli/sql_listen.hpp"

#include <cstdlib>

#include "cli/interrupt.hpp"
#include "cli/terminal.hpp"
#include "connectors/tds/listener.hpp"
#include "core/encoding.hpp"
#include "core/json.hpp"
#include "tsql/wire/conversation.hpp"

namespace weir::cli {
namespace {

// A port alone is on loopback.
connectors::TdsListener::Options address_in(const Arguments& arguments) {
  const std::string& given = arguments.listen;
  const std::size_t colon = given.rfind(':');
  const auto port = parse_integer(given.substr(colon + 1));
  if (!port || *port < 0 || *port > 65'535)
    throw Error("Usage", cat("--listen ", given, " is not of the form HOST:PORT."),
                "as in --listen 127.0.0.1:1433");

  std::string host = colon == given.npos ? "" : given.substr(0, colon);
  std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
  return {host.empty() ? "127.0.0.1" : host, cat(*port), arguments.certificate, arguments.key};
}

}  // namespace

int listen_for_sql(const Arguments& arguments, datasets::Connections& connections,
                   const datasets::Service& service) {
  if (!connections.is_local(service) || connections.embedded_kind(service).name != "tsql")
    throw Error("Usage",
                cat("--listen serves an embedded T-SQL database, and '", service.name,
                    "' is bound to another kind."),
                "bind it with tsql: in weir.yaml");
  const char* chosen = std::getenv("WEIR_SQL_PASSWORD");
  const bool is_made_up = !chosen || *chosen == '\0';
  connectors::TdsListener::Options options = address_in(arguments);
  options.password = is_made_up ? replace_all(new_guid(), "-", "") : chosen;
  options.service = service.name;

  const Interrupt interrupt;
  connectors::TdsListener listener(options);
  // Opening it once makes it, and tells if its scripts have changed.
  const auto kept_open = connections.database(service, interrupt.token(), warning_printer());
  const connectors::EmbeddedSettings database =
      connections.prepared_database(service, interrupt.token(), warning_printer());

  const std::string user(tsql::wire::user_name);
  if (arguments.json) {
    Object ready{{"address", listener.address()}, {"user", user}};
    if (is_made_up) ready.add("password", options.password);
    out().write(to_json(ready) + "\n");
  } else {
    err().write(cat("Serving '", database.name, "' at ", listener.address(), " to the user ", user,
                    ", with the password ", is_made_up ? options.password : "in WEIR_SQL_PASSWORD",
                    ". Stop with Ctrl-C.\n"));
  }
  listener.serve(database,
                 [](const Error& fault) { report_note("A client was dropped: " + fault.message); });
  return 0;
}

}  // namespace weir::cli
