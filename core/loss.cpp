#include "core/loss.hpp"

#include <algorithm>

namespace weir {
namespace {

constexpr LossKind kinds[] = {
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
};

}  // namespace

std::span<const LossKind> loss_kinds() { return kinds; }

const LossKind& kind_of(Loss loss) { return *std::ranges::find(kinds, loss, &LossKind::loss); }

std::optional<Loss> find_loss(std::string_view code) {
  const auto* found = std::ranges::find(kinds, code, &LossKind::code);
  return found == std::end(kinds) ? std::nullopt : std::optional(found->loss);
}

std::vector<std::string> loss_codes() {
  std::vector<std::string> codes;
  for (const LossKind& kind : kinds) codes.emplace_back(kind.code);
  return codes;
}

LossSet LossSet::all() {
  LossSet set;
  set.members_.set();
  return set;
}

}  // namespace weir
