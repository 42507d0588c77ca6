#pragma once

#include <string>
#include <string_view>

// The order of the Latin1_General collations. Symbols come before digits, and digits before
// letters. An accent or a stroke only breaks a tie, and after it so does case. The letters ß, æ, œ
// and þ equal ss, ae, oe and th.
//
// Stored indexes depend on this order, so it rests only on what Unicode promises never to change:
// case folding and decomposition.
namespace weir::tsql {

struct Sensitivity {
  bool to_case = false;
  bool to_accents = true;
};

int compare_latin(std::string_view a, std::string_view b, Sensitivity sensitivity);
// The same for just those texts that compare as equal.
std::string latin_key(std::string_view text, Sensitivity sensitivity);
// Where a character comes, case and accent aside.
int latin_weight(char32_t character);
// Keeps the case.
char16_t without_accent(char16_t unit);

}  // namespace weir::tsql
