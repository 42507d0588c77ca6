#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/error.hpp"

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
  WatermarkNull,
};

// What a run warns of. Nothing is lost by any of these.
enum class Notice : std::uint8_t {
  ArgumentUnused,
  ParameterUnset,
  ArrayAsText,
  FailureHandled,
  ChildFailed,
  RowsSkipped,
  FileSkipped,
  FileWithoutRows,
  PartsRemoved,
  NameMatchedLoosely,
  ColumnAllNull,
  TypesDiffer,
  RecordsWithoutRows,
  MembersAdded,
  NestedAsText,
  FirstOfSeveralMarks,
  SpellingInferred,
  TitlePassedOver,
  HeaderTidied,
  HeaderRepeated,
  LineBreaksDiffer,
  EmptyRows,
  JsonInPieces,
  LogKeptInOutput,
  CredentialsLeftOut,
  InitChanged,
  InitPassedOver,
  NotOnSpark,
  FlowRowsAffected,
  UnmarkedRowsDropped,
  DeletedRowsLeftOut,
  ColumnsMatchedByName,
  UnderscoredFileRead,
  ColumnRepeated,
  HashMayDiffer,
  DeltaUpkeepFailed,
  TableNotInEndpoint,
  DeltaTypeDiffers,
  SqlModuleLimited,
  SqlTypeLacking,
  SqlCatalogShort,
  SqlUsePassedOver,
  SqlVariableKept,
};

// What `validate` warns of: a definition that runs, and may yet lose rows or hide a failure.
enum class Risk : std::uint8_t {
  LookupShape,
  WatermarkAfterCopy,
  WatermarkBoundary,
  WatermarkFromClock,
  UnescapedSqlText,
  FailureReportedAsSuccess,
  HandlerBehindHandler,
  SwitchDropsUnmatched,
  VariableInParallelLoop,
  TriggerMissingParameter,
  SecretInDefinition,
  DeleteWindowAlone,
  HashCollides,
  NotebookWithoutCode,
};

using Code = std::variant<Loss, Notice, Risk>;

struct DiagnosticKind {
  Code id;
  std::string_view code;  // As users see it.
  std::string_view cause;
  std::string_view outcome;  // Of a loss that is allowed.
};

// The one table behind errors, warnings, the schema of weir.yaml and the manual.
std::span<const DiagnosticKind> diagnostic_kinds();
const DiagnosticKind& kind_of(Code id);

// The rows of the losses, of the notices or of the risks.
template <class Family>
std::vector<DiagnosticKind> kinds_of() {
  std::vector<DiagnosticKind> found;
  for (const DiagnosticKind& kind : diagnostic_kinds()) {
    if (std::holds_alternative<Family>(kind.id)) found.push_back(kind);
  }
  return found;
}

std::vector<std::string> codes_of(const std::vector<DiagnosticKind>& kinds);
std::optional<Loss> find_loss(std::string_view code);

enum class Severity : std::uint8_t { Error, Warning };

// Something that a run or `validate` has to say.
struct Diagnostic {
  static Diagnostic warning(Code id, std::string message, std::string hint = {},
                            Location where = {});
  static Diagnostic of(const Error& error);

  [[nodiscard]] bool is_error() const { return severity == Severity::Error; }

  Severity severity = Severity::Error;
  std::string code;
  std::string message;
  std::string hint;
  Location where;

  // Each is empty where it does not apply.
  std::string pipeline;
  std::string activity;
  std::string step;  // Of a data flow.
};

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
