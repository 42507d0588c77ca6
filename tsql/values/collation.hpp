#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace weir::tsql {

// How text compares, by one of SQL Server's names. Trailing spaces never count.
//
// Stored indexes depend on the order. For the Latin1_General family it is weir's own
// (latin_order.hpp). Other languages use ICU's, whose version a database therefore records.
class Collation {
public:
  // SQL_Latin1_General_CP1_CI_AS, which a database has unless it names another.
  Collation();
  // Nothing if SQL Server has no such collation, or weir has none like it.
  static std::optional<Collation> named(std::string_view name);
  // Changes whenever the order of some language may have.
  static std::string library_version();

  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] bool ignores_case() const;
  [[nodiscard]] bool ignores_accents() const;
  [[nodiscard]] bool is_binary() const;
  [[nodiscard]] bool uses_library() const;
  // Of the bytes of a varchar, as ICU names it.
  [[nodiscard]] const std::string& encoding() const;
  [[nodiscard]] bool is_utf8() const { return encoding() == "UTF-8"; }

  [[nodiscard]] int compare(std::string_view a, std::string_view b) const;
  // Bytes that are the same for just those texts that compare as equal.
  [[nodiscard]] std::string key(std::string_view text) const;
  // The text without the differences that do not count, one character for one.
  [[nodiscard]] std::u16string searched(std::string_view text) const;

  bool operator==(const Collation&) const = default;

private:
  struct Rules;
  explicit Collation(const Rules* rules) : rules_(rules) {}

  const Rules* rules_;  // There is one for each name, and it lasts as long as the process.
};

std::string_view trim_trailing_spaces(std::string_view text);
// Names of tables and columns ignore case, whatever the database's collation.
bool same_name(std::string_view a, std::string_view b);

}  // namespace weir::tsql
