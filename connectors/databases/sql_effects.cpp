#include "connectors/databases/sql_effects.hpp"

#include <algorithm>

#include "tsql/syntax/parser.hpp"

namespace weir::connectors {
namespace {

// In upper case, with a space before and after each.
std::string words_of(std::string_view text) {
  std::string words = " ";
  for (const char c : upper(text) + " ") {
    const bool in_word = is_letter(c) || is_digit(c) || c == '_';
    if (in_word || !words.ends_with(' ')) words += in_word ? c : ' ';
  }
  return words;
}

// Takes it off the front, if it is there.
bool take_word(std::string_view& text, std::string_view word) {
  if (!istarts_with(text, word) || text.size() == word.size() || !is_space(text[word.size()]))
    return false;
  text = trim(text.substr(word.size()));
  return true;
}

}  // namespace

bool mentions(std::string_view text, std::string_view words) {
  return std::ranges::any_of(split(words_of(text), " "), [&](const std::string& word) {
    return !word.empty() && is_one_of(word, words);
  });
}

bool only_reads(std::string_view query) {
  return mentions(query, "SELECT") &&
         !mentions(query,
                   "INSERT UPDATE DELETE MERGE INTO EXEC EXECUTE CALL CREATE ALTER DROP TRUNCATE "
                   "NEXTVAL") &&
         !words_of(query).contains(" NEXT VALUE ");
}

bool only_empties(std::string_view script, const TableName& table) {
  std::string_view rest = trim(script);
  if (rest.ends_with(';')) rest = trim(rest.substr(0, rest.size() - 1));
  if (take_word(rest, "TRUNCATE")) {
    take_word(rest, "TABLE");
  } else if (take_word(rest, "DELETE")) {
    take_word(rest, "FROM");
  } else {
    return false;
  }

  try {
    const tsql::ast::Name name = tsql::parse_name(rest);
    // A name with no schema is taken to be in the usual one.
    const auto schema_of = [](const std::string& schema) {
      return is_one_of(schema, "dbo public main") ? "" : lower(schema);
    };
    return name.database.empty() && iequals(name.object, table.table) &&
           schema_of(name.schema) == schema_of(table.schema);
  } catch (const Error&) {
    return false;  // More than a name follows.
  }
}

}  // namespace weir::connectors
