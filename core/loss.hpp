#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// The ways in which ADF loses, changes or doubles data without a word. weir fails in their place,
// unless `allowLoss` in weir.yaml names them.
namespace weir {

enum class Loss : std::uint8_t {
  DigitsCut,
  TimeCut,
  OffsetDropped,
  TextChanged,
  ValueToNull,
  AmbiguousDate,
  AmbiguousNumber,
  ShortRow,
  BlankLine,
  WrongDelimiter,
  WrongEncoding,
  StrayLineBreak,
  EmptyFile,
  UnreadableText,
  FormulaUnsaved,
  MemberRepeated,
  PathUnmatched,
  ColumnMissing,
  ColumnDropped,
  HeadersDiffer,
  EmptyPartition,
  LookupCut,
  ResultSetDropped,
  ChangesExpired,
  OpenTransaction,
  RepeatedKey,
  NullKey,
  PagesUnread,
  MarkIgnored,
  DeletedRowsWritten,
  SinkOverwritten,
  EmptyFilter,
};

struct LossKind {
  Loss loss;
  std::string_view code;
  std::string_view cause;
  std::string_view outcome;  // Where it is allowed.
};

// The one table behind the errors, the schema of weir.yaml and the manual.
std::span<const LossKind> loss_kinds();
const LossKind& kind_of(Loss loss);
std::optional<Loss> find_loss(std::string_view code);
std::vector<std::string> loss_codes();

class LossSet {
public:
  static LossSet all();

  void add(Loss loss) { members_.set(static_cast<std::size_t>(loss)); }
  void add(const LossSet& others) { members_ |= others.members_; }
  void remove(Loss loss) { members_.reset(static_cast<std::size_t>(loss)); }
  [[nodiscard]] bool has(Loss loss) const { return members_.test(static_cast<std::size_t>(loss)); }

private:
  std::bitset<64> members_;
};

}  // namespace weir
