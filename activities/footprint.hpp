#pragma once

#include <optional>
#include <set>

#include "copy/translator.hpp"
#include "dataflow/flow.hpp"
#include "datasets/endpoint.hpp"
#include "notebooks/library.hpp"

namespace weir::activities {

// A folder, a file, a table, a procedure or an address.
struct Access {
  auto operator<=>(const Access&) const = default;

  std::string service;  // Empty for an address that no linked service has.
  std::string name;
  bool is_procedure = false;
};

// SQL that an activity sends.
struct Statement {
  enum class Role : std::uint8_t {
    Alone,
    CopySource,  // Only its first result set is read.
    BeforeRows,  // It is committed with a sink's rows.
  };

  datasets::Service service;
  connectors::SqlLanguage language;
  std::string text;
  std::uint32_t line = 0;
  Role role = Role::Alone;
  std::vector<connectors::SqlParameter> parameters;
};

struct ProcedureCall {
  datasets::Service service;
  std::string name;
  std::vector<connectors::SqlParameter> parameters;
};

// All that a plan touches outside its run.
struct Footprint {
  void add_source(const datasets::Endpoint& source, Statement::Role role = Statement::Role::Alone);
  void add_sink(const datasets::Endpoint& sink);
  void add_statement(Statement statement);
  void add_call(const datasets::WebCall& call);

  std::set<Access> reads;
  std::set<Access> writes;  // And the procedures that it calls, which may write anything.
  std::vector<Statement> statements;
  std::vector<std::string> urls;
  std::vector<std::string> secrets;  // By their names in Key Vault.

  // The same in full, for making up what is not there.
  std::vector<datasets::Endpoint> sources;
  std::vector<datasets::Endpoint> sinks;
  copy::Translator translator;
  bool copies_bytes = false;
  std::string watermark;               // The column that a Copy job goes by.
  std::vector<std::string> inspected;  // What is asked of a source whose rows are not read.
  std::int64_t least_bytes = 0;
  std::optional<ProcedureCall> procedure;
  std::optional<datasets::WebCall> request;
  bool awaits_callback = false;

  // What this touches shows only once it is compiled.
  std::optional<dataflow::Invocation> flow;
  bool is_on_spark = false;

  std::optional<notebooks::Name> notebook;  // Only running it shows what it touches.
};

}  // namespace weir::activities
