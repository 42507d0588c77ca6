#pragma once

#include "core/error.hpp"
#include "dataflow/type.hpp"

// A data flow script as it was written: no name in here has been looked up.
namespace weir::dataflow {

struct Syntax {
  enum class Kind : std::uint8_t {
    Literal,   // `text`, of `type`; with no type, NULL
    Name,      // `text`, a column of the stream `owner` if that is given
    Variable,  // `text`, with its sign: $p, $$, #item or :local
    Call,      // `text`, of the cache `owner` if that is given; operators too
    Member,    // `text`, of the one item
    Array,
    Map,     // keys and values in turn
    Struct,  // of assignments
    Typed,   // the one item, followed by ? `type`
    // From here on, only as arguments.
    Option,       // `text`: the one item
    Declaration,  // `text` as `type`, with any format or default as an item
    Assignment,   // of two items; `text` is = or :=
  };

  Kind kind = Kind::Literal;
  std::size_t offset = 0;
  std::string text;
  std::vector<Syntax> items;
  Type type;
  std::string owner;

  [[nodiscard]] bool is_call(std::string_view names) const;
};

struct Step {
  std::vector<std::string> inputs;
  Syntax call;
  std::string name;
  std::vector<std::string> branches;
  std::size_t end = 0;  // Where its call ends in the script.
};

struct Script {
  std::vector<Syntax> parameters;
  std::vector<Step> steps;
};

// A function of a data flow library. Its body calls the arguments i1, i2 and so on.
struct UserFunction {
  std::string name;
  std::vector<Type> parameters;  // NULL's type stands for a family, such as `number`.
  Type result;
  Syntax body;
};

// Each throws with the line and a caret.
Script parse_script(std::string_view text);
Syntax parse_expression(std::string_view text);
std::vector<UserFunction> parse_library(std::string_view text);

// From 1.
std::uint32_t line_at(std::string_view text, std::size_t offset);
// Points an error that has no place yet at `offset` in `text`.
void locate(Error& error, std::string_view text, std::size_t offset);

}  // namespace weir::dataflow
