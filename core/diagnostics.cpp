#include "core/diagnostics.hpp"

#include <algorithm>

namespace weir {
namespace {

constexpr DiagnosticKind kinds[] = {
    {Loss::DigitsCut, "digits-cut",
     "A number has digits that its new type cannot hold, or is neither 0 nor 1 and goes into a "
     "Boolean.",
     "The number is cut or rounded."},
    {Loss::TimeCut, "time-cut",
     "A time has digits of a second, a time of day or a date that its new type cannot hold.",
     "The time is cut or rounded."},
    {Loss::OffsetDropped, "offset-dropped",
     "A time has an offset from UTC, and its new type has none.", "The offset is dropped."},
    {Loss::TextChanged, "text-changed",
     "Text ends in spaces for which its column has no room, or SQLite would take it for a number.",
     "The text is cut, or becomes the number."},
    {Loss::ValueToNull, "value-to-null",
     "A value does not fit the type that a data flow's projection or unpivot declares.",
     "The value becomes NULL."},
    {Loss::AmbiguousDate, "ambiguous-date",
     "A date such as 02/01/2030 can be read two ways, and nothing in its column says which.",
     "The month is taken to come first."},
    {Loss::AmbiguousNumber, "ambiguous-number",
     "A number such as 1,500 can be read two ways, and nothing in its column says which.",
     "It is read by the stated culture, or else as in English."},
    {Loss::ShortRow, "short-row", "A row of delimited text has too few fields.",
     "The missing values are NULL."},
    {Loss::BlankLine, "blank-line",
     "A file of one column has blank lines among its rows, which may stand for NULL.",
     "They give no rows."},
    {Loss::WrongDelimiter, "wrong-delimiter",
     "A file reads as one column, and seems to have another delimiter than its dataset.",
     "Each line is one value."},
    {Loss::WrongEncoding, "wrong-encoding",
     "A file is UTF-8, and its dataset names another encoding.", "Its letters are garbled."},
    {Loss::StrayLineBreak, "stray-line-break",
     "A row ends in another line break than its dataset names.",
     "The line break stays in the last value."},
    {Loss::EmptyFile, "empty-file", "No file of a source has even its header.",
     "It gives no rows."},
    {Loss::UnreadableText, "unreadable-text",
     "Delimited text would not read back as it was written.", "It is written all the same."},
    {Loss::FormulaUnsaved, "formula-unsaved", "A workbook has a formula with no saved result.",
     "The cell is NULL."},
    {Loss::MemberRepeated, "member-repeated",
     "A JSON object has one member twice, with different values.", "The last one is kept."},
    {Loss::PathUnmatched, "path-unmatched",
     "No record has a mapped path, while the records have members that no mapping reads.",
     "The path gives nothing."},
    {Loss::ColumnMissing, "column-missing",
     "A data flow's source lacks a column of its projection.", "The column is NULL."},
    {Loss::ColumnDropped, "column-dropped",
     "A column has no place: a Delta table lacks it, or another column has its name.",
     "Its values are left out."},
    {Loss::HeadersDiffer, "headers-differ",
     "The files of a data flow's source call their columns by different names.",
     "The columns are matched by position."},
    {Loss::EmptyPartition, "empty-partition",
     "A partition column holds empty text, which a folder cannot tell from NULL.",
     "It reads back as NULL."},
    {Loss::LookupCut, "lookup-cut",
     "A Lookup or a Script has more than 5,000 rows, or a Script more than 4 MB of them.",
     "The rest are dropped."},
    {Loss::ResultSetDropped, "result-set-dropped",
     "A source's SQL returns rows in more than one result set.", "Only the first is read."},
    {Loss::ChangesExpired, "changes-expired",
     "CHANGETABLE is asked for changes that are no longer all known.",
     "Those that are known are returned."},
    {Loss::OpenTransaction, "open-transaction", "SQL leaves a transaction open.",
     "Its work is rolled back."},
    {Loss::RepeatedKey, "repeated-key", "Several rows of an upsert have the same key.",
     "A new key is inserted more than once, and in a Copy the last row updates an old one."},
    {Loss::NullKey, "null-key", "A key that is to be matched holds NULL.",
     "It matches nothing, so every upsert inserts the row again."},
    {Loss::PagesUnread, "pages-unread",
     "A REST source has pages that its pagination rules do not reach.", "They are not read."},
    {Loss::MarkIgnored, "mark-ignored",
     "An alterRow marks rows for a change that their sink does not allow.",
     "The rows are dropped, or appended by a Delta sink that only inserts."},
    {Loss::DeletedRowsWritten, "deleted-rows-written",
     "Rows marked for deletion reach files, or a new or emptied Delta table. They are left out, "
     "and nothing fails.",
     "They are written like any other row."},
    {Loss::SinkOverwritten, "sink-overwritten",
     "One sink of a data flow replaces what another writes.", "The later sink wins."},
    {Loss::EmptyFilter, "empty-filter",
     "A Delete's filter, or a parameter of its path, comes out empty.",
     "It filters nothing, so every file is deleted."},
    {Loss::WatermarkNull, "watermark-null",
     "A flow reads a table by a watermark column, and new rows have NULL there.",
     "They are never read."},

    {Notice::ArgumentUnused, "argument-unused",
     "A value is passed for a parameter that is not declared."},
    {Notice::ParameterUnset, "parameter-unset",
     "A parameter has no value and no default, and reads as null."},
    {Notice::ArrayAsText, "array-as-text", "An Array parameter is passed text, which stays text."},
    {Notice::FailureHandled, "failure-handled", "The run succeeded although an activity failed."},
    {Notice::ChildFailed, "child-failed", "A child run that nothing waited for failed."},
    {Notice::RowsSkipped, "rows-skipped", "A Copy skipped incompatible rows, as it was asked to."},
    {Notice::FileSkipped, "file-skipped", "A file was gone when its turn came."},
    {Notice::FileWithoutRows, "file-without-rows", "One of several files is empty."},
    {Notice::PartsRemoved, "parts-removed", "Numbered files of an earlier run were removed."},
    {Notice::NameMatchedLoosely, "name-matched-loosely",
     "A name was matched in another letter case, or without its spaces."},
    {Notice::ColumnAllNull, "column-all-null",
     "A file or every record lacks a column, which is NULL there."},
    {Notice::TypesDiffer, "types-differ", "Files give one column different types."},
    {Notice::RecordsWithoutRows, "records-without-rows",
     "Records have no elements to make rows of."},
    {Notice::MembersAdded, "members-added", "Members that the first record lacks were copied too."},
    {Notice::NestedAsText, "nested-as-text",
     "A mapped object or array was written as JSON text, which ADF does only when asked."},
    {Notice::FirstOfSeveralMarks, "first-of-several-marks",
     "A Lookup took the first of several watermarks, with no filter and no order."},
    {Notice::SpellingInferred, "spelling-inferred",
     "Values were read with the day first, or with a decimal comma."},
    {Notice::TitlePassedOver, "title-passed-over",
     "Rows of bare delimiters above a header were passed over."},
    {Notice::HeaderTidied, "header-tidied",
     "Spaces, or a last delimiter, were left out of a header."},
    {Notice::HeaderRepeated, "header-repeated", "A header that comes again was passed over."},
    {Notice::LineBreaksDiffer, "line-breaks-differ",
     "Rows end in another line break than their dataset says."},
    {Notice::EmptyRows, "empty-rows",
     "Rows of bare delimiters were passed over, or loaded as NULL."},
    {Notice::JsonInPieces, "json-in-pieces",
     "The text of FOR JSON or FOR XML came in several rows."},
    {Notice::LogKeptInOutput, "log-kept-in-output",
     "A Script's log was not written to its external store."},
    {Notice::CredentialsLeftOut, "credentials-left-out",
     "A request went to a local server without Azure's credentials."},
    {Notice::InitChanged, "init-changed", "An embedded database is older than its init scripts."},
    {Notice::InitPassedOver, "init-passed-over",
     "An embedded database was made without a batch of its init scripts that weir cannot run."},
    {Notice::NotOnSpark, "not-on-spark", "A Copy that was sent to Spark ran in weir."},
    {Notice::FlowRowsAffected, "flow-rows-affected",
     "A step of a data flow gave NULL for values, or passed over rows."},
    {Notice::UnmarkedRowsDropped, "unmarked-rows-dropped",
     "A sink that allows no insert dropped the rows that no rule marks."},
    {Notice::DeletedRowsLeftOut, "deleted-rows-left-out",
     "A sink left out the rows that are marked for deletion."},
    {Notice::ColumnsMatchedByName, "columns-matched-by-name",
     "Files have their columns in different places."},
    {Notice::UnderscoredFileRead, "underscored-file-read",
     "A data flow read a file whose name starts with an underscore."},
    {Notice::ColumnRepeated, "column-repeated",
     "Of two columns with one name, the first was kept."},
    {Notice::HashMayDiffer, "hash-may-differ",
     "A hash has a value of a type whose bytes in ADF are not known."},
    {Notice::DeltaUpkeepFailed, "delta-upkeep-failed",
     "A Delta table was written, but not checkpointed, compacted or vacuumed."},
    {Notice::TableNotInEndpoint, "table-not-in-endpoint",
     "A lakehouse's table could not be read, so its SQL endpoint does not have it."},
    {Notice::DeltaTypeDiffers, "delta-type-differs",
     "A column's type is not the Delta table's, but every value fits."},
    {Notice::SqlModuleLimited, "sql-module-limited",
     "A procedure, function or view has a part that will be refused."},
    {Notice::SqlTypeLacking, "sql-type-lacking",
     "A column of a type that the embedded database lacks can hold only NULL."},
    {Notice::SqlCatalogShort, "sql-catalog-short",
     "A system view has fewer rows than on a server."},
    {Notice::SqlUsePassedOver, "sql-use-passed-over", "A USE of another database was passed over."},
    {Notice::SqlVariableKept, "sql-variable-kept",
     "A `$(name)` that no sqlcmd variable has was kept as text."},

    {Risk::LookupShape, "lookup-shape",
     "A Lookup's output is read in the shape that it does not have."},
    {Risk::WatermarkAfterCopy, "watermark-after-copy",
     "The new mark is read after a Copy that has no upper bound."},
    {Risk::WatermarkBoundary, "watermark-boundary",
     "Rows at the old mark are copied again into a sink that appends."},
    {Risk::WatermarkFromClock, "watermark-from-clock",
     "A mark is advanced to the clock, and not to the data."},
    {Risk::UnescapedSqlText, "unescaped-sql-text", "Free text is pasted between SQL quotes."},
    {Risk::FailureReportedAsSuccess, "failure-reported-as-success",
     "A failure's handlers let the run succeed."},
    {Risk::HandlerBehindHandler, "handler-behind-handler",
     "A failure is logged only if its alert succeeds."},
    {Risk::SwitchDropsUnmatched, "switch-drops-unmatched",
     "A Switch over listed files passes over those that match no case."},
    {Risk::VariableInParallelLoop, "variable-in-parallel-loop",
     "Iterations that run at once set one variable."},
    {Risk::TriggerMissingParameter, "trigger-missing-parameter",
     "A trigger or a caller omits a parameter that has no default."},
    {Risk::SecretInDefinition, "secret-in-definition",
     "A key, a password or a signed URL is written in a definition."},
    {Risk::DeleteWindowAlone, "delete-window-alone",
     "A Delete has a time window and no wildcard, which ADF does not support."},
    {Risk::HashCollides, "hash-collides",
     "A flow hashes several values, and rows that differ can have the same hash."},
    {Risk::NotebookWithoutCode, "notebook-without-code",
     "A Fabric notebook is in the repository, but its file of code is not."},
};

}  // namespace

std::span<const DiagnosticKind> diagnostic_kinds() { return kinds; }

const DiagnosticKind& kind_of(Code id) {
  return *std::ranges::find(kinds, id, &DiagnosticKind::id);
}

std::vector<std::string> codes_of(const std::vector<DiagnosticKind>& chosen) {
  std::vector<std::string> codes;
  for (const DiagnosticKind& kind : chosen) codes.emplace_back(kind.code);
  return codes;
}

std::optional<Loss> find_loss(std::string_view code) {
  const auto* found = std::ranges::find(kinds, code, &DiagnosticKind::code);
  if (found == std::end(kinds) || !std::holds_alternative<Loss>(found->id)) return std::nullopt;
  return std::get<Loss>(found->id);
}

Diagnostic Diagnostic::warning(Code id, std::string message, std::string hint, Location where) {
  return {Severity::Warning, std::string(kind_of(id).code), std::move(message), std::move(hint),
          std::move(where)};
}

Diagnostic Diagnostic::of(const Error& error) {
  return {.code = error.code,
          .message = error.message,
          .hint = error.hint,
          .where = error.where,
          .step = error.step};
}

LossSet LossSet::all() {
  LossSet set;
  set.members_.set();
  return set;
}

}  // namespace weir
