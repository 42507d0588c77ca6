#pragma once

#include <string>
#include <string_view>
#include <vector>

// Java's regular expressions, run by ICU. Each of these throws for one that is not valid.
namespace weir::dataflow {

void check_java_regex(std::string_view pattern);
// Whether RE2, which DuckDB has, reads it as Java does.
bool is_plain_regex(std::string_view pattern);
bool is_plain_replacement(std::string_view replacement);

bool java_find(std::string_view text, std::string_view pattern);
// Empty if nothing matches, or there is no such group.
std::string java_extract(std::string_view text, std::string_view pattern, int group);
std::string java_replace(std::string_view text, std::string_view pattern,
                         std::string_view replacement);
std::vector<std::string> java_split(std::string_view text, std::string_view pattern);

}  // namespace weir::dataflow
