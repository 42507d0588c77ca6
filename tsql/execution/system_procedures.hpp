#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "tsql/binding/binder.hpp"

// SQL Server's own procedures.
namespace weir::tsql {

// A value for a parameter, and where an output goes back to.
struct Argument {
  std::string name;
  std::optional<TypedDatum> value;  // None for DEFAULT.
  TypedDatum* output = nullptr;
  ObjectPointer table;              // A table variable, in place of a value;
  const ResultSet* rows = nullptr;  // or the rows of one, from a client.
};

// A call of one, with its arguments converted to the types of its parameters.
struct SystemCall {
  [[nodiscard]] const Datum& value(const std::string& parameter) const {
    return values.at(parameter).value;
  }
  // Empty for NULL.
  [[nodiscard]] std::string text(const std::string& parameter) const;
  [[nodiscard]] bool is_set(const std::string& parameter) const {
    return value(parameter) == Datum(std::int64_t{1});
  }

  Binder& binder;
  Context& context;
  std::string name;  // In lower case.
  const NameMap<TypedDatum>& values;
  Results& results;
};

struct SystemProcedure {
  std::string_view names;       // Separated by spaces.
  std::string_view parameters;  // As T-SQL declares them.
  void (*run)(SystemCall&) = nullptr;
  bool writes = true;
  std::string_view body;  // T-SQL, in place of `run`.
};

std::span<const SystemProcedure> capture_procedures();
std::span<const SystemProcedure> property_procedures();
std::span<const SystemProcedure> catalog_procedures();

}  // namespace weir::tsql
