#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace weir::tsql {

// Reads XQuery, a part at a time, and gives XPath 1.0 that means the same.
class XPathWriter {
public:
  // Reads the namespace declarations at its start.
  explicit XPathWriter(std::string_view xquery);

  bool accept(std::string_view word);
  void expect(std::string_view word);
  // Up to the end, or to a word of modify() such as `into`.
  std::string expression();
  // The literal elements that an insert starts with, with the declared namespaces; empty if none.
  std::string elements();
  std::string name();
  void finish() const;

  std::map<std::string, std::string> namespaces;  // By prefix.
  std::vector<std::string> inputs;                // $v0, $v1, … stand for these.

private:
  [[noreturn]] void unexpected() const;
  std::string quoted();
  std::string function(const std::string& called);
  std::string step(const std::string& word, std::string_view before);

  std::string_view rest_;
};

}  // namespace weir::tsql
