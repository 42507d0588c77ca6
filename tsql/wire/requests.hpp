#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tsql/results.hpp"
#include "tsql/wire/wire_types.hpp"

// What a client's messages ask for.
namespace weir::tsql::wire {

// Passes over the headers that a batch, a call or a transaction request starts with.
void skip_headers(Incoming& in);

struct Call {
  std::string procedure;
  std::vector<Parameter> parameters;
};
// A message may have several.
std::vector<Call> read_calls(Incoming& in);

// The T-SQL that a request to the transaction manager amounts to. It may use @name.
struct TransactionRequest {
  std::string sql;
  std::string name;
  bool rolls_back = false;
  bool begins_another = false;
};
TransactionRequest read_transaction_request(Incoming& in);

// INSERT BULK, which says where the rows of the next message go.
struct BulkTarget {
  std::string table;
  LoadRules rules;
};
// Nothing for any other batch.
std::optional<BulkTarget> bulk_target_in(std::string_view batch);

// The rows of a bulk load.
class BulkRows {
public:
  explicit BulkRows(Incoming& in);

  // False after the last.
  bool read(Row& row);

  std::vector<ResultColumn> columns;

private:
  Incoming& in_;
  std::vector<GivenType> types_;
};

constexpr std::size_t longest_request = 64 << 20;

}  // namespace weir::tsql::wire
