#include "tsql/wire/answer.hpp"

#include <algorithm>
#include <utility>

#include "core/text.hpp"
#include "tsql/values/bytes.hpp"
#include "tsql/wire/wire_types.hpp"

namespace weir::tsql::wire {
namespace {

// The bits of a Done's status.
constexpr std::uint16_t more_follows = 0x01;
constexpr std::uint16_t failed = 0x02;
constexpr std::uint16_t has_count = 0x10;
constexpr std::uint16_t was_attention = 0x20;
constexpr std::uint16_t more_calls_follow = 0x80;

// Drivers tell by these whether a count is of rows that were read, or that were changed.
constexpr std::uint16_t select_command = 0xC1;
constexpr std::uint16_t update_command = 0xC5;
constexpr std::uint16_t execute_command = 0xE0;

bool is_narrow(const Type& type) { return type.id == TypeId::Char || type.id == TypeId::VarChar; }

void describe(std::string& out, const Type& type) {
  constexpr std::uint32_t row_version = 80;
  constexpr std::uint16_t nullable_and_maybe_writable = 0x09;
  append_number(out, type.id == TypeId::RowVersion ? row_version : 0);
  append_number(out, nullable_and_maybe_writable);
  write_type(out, type);
}

}  // namespace

void Answer::begin(const std::vector<ResultColumn>& columns) {
  end();
  send_done(false);
  columns_ = columns;
  is_in_rows_ = true;
  has_sent_columns_ = false;
  held_bytes_ = 0;
  row_count_ = 0;
  if (std::ranges::none_of(columns, is_narrow, &ResultColumn::type)) send_columns(true);
}

// Here a varchar holds any text, but on the wire only that of its code page. So the first rows are
// held back, and a column that has other text, or might further on, is sent as an nvarchar.
void Answer::send_columns(bool is_whole) {
  std::string out(1, static_cast<char>(Token::Columns));
  append_number(out, static_cast<std::uint16_t>(columns_.size()));
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    Type& type = columns_[i].type;
    const auto fits = [&](const Row& row) {
      return is_null(row[i]) || fits_code_page(as_string(row[i]));
    };
    if (is_narrow(type) && !(is_whole && std::ranges::all_of(held_rows_, fits)))
      type = widened(type);
    describe(out, type);
    out += counted_text<std::uint8_t>(columns_[i].name, 128);
  }
  out_.add(out);

  has_sent_columns_ = true;
  for (const Row& row : std::exchange(held_rows_, {})) send_row(row);
}

bool Answer::row(const Row& values) {
  constexpr std::size_t most_held = 4 << 20;
  ++row_count_;
  if (has_sent_columns_) {
    send_row(values);
    return true;
  }

  for (const Datum& value : held_rows_.emplace_back(values)) {
    const auto* bytes = std::get_if<std::string>(&value);
    held_bytes_ += sizeof value + (bytes ? bytes->size() : 0);
  }
  if (held_bytes_ > most_held) send_columns(false);
  return true;
}

void Answer::send_row(const Row& values) {
  std::string out(1, static_cast<char>(Token::Row));
  for (std::size_t i = 0; i < columns_.size(); ++i) write_value(out, values[i], columns_[i].type);
  out_.add(out);
}

void Answer::close_rows() {
  if (std::exchange(is_in_rows_, false) && !has_sent_columns_) send_columns(true);
}

void Answer::end() {
  if (!is_in_rows_) return;
  close_rows();
  hold({done_token_, counts_rows_() ? has_count : std::uint16_t{0}, select_command, row_count_});
}

void Answer::affected(std::int64_t rows) {
  close_rows();
  hold({done_token_, has_count, update_command, rows});
}

void Answer::hold(Done done) {
  send_done(false);
  done_ = done;
}

void Answer::send_done(bool is_last) {
  if (!done_) return;
  const std::uint16_t more =
      done_->token == Token::CallDone ? more_follows | more_calls_follow : more_follows;
  std::string out(1, static_cast<char>(done_->token));
  append_number(out, static_cast<std::uint16_t>(done_->status | (is_last ? 0 : more)));
  append_number(out, done_->command);
  append_number(out, done_->rows);
  done_.reset();
  out_.add(out);
}

void Answer::add_token(Token token, std::string_view content) {
  std::string out(1, static_cast<char>(token));
  append_number(out, static_cast<std::uint16_t>(content.size()));
  out_.add(out += content);
}

void Answer::message(Token token, const SqlError& error) {
  send_done(false);
  std::string out;
  append_number(out, std::int32_t{error.number});
  out += {static_cast<char>(error.state), static_cast<char>(error.severity)};
  out += cat(counted_text<std::uint16_t>(error.message, 8000), counted_text<std::uint8_t>("weir"),
             counted_text<std::uint8_t>(error.procedure));
  append_number(out, std::max(error.line == 0 ? error.where.line : error.line, 1U));
  add_token(token, out);
}

void Answer::print(const std::string& text) {
  // What a trigger prints may come while the rows of its statement's OUTPUT are open.
  if (is_in_rows_ && !has_sent_columns_) send_columns(false);
  SqlError note(0, text);
  note.severity = 0;
  message(Token::Information, note);
}

void Answer::warn(Notice /*notice*/, const std::string& text) { print("Warning: " + text); }

void Answer::lose(Loss /*loss*/, const Cause& cause) {
  throw Error(std::string(data_loss), cause.message, cause.hint);
}

void Answer::fail(const SqlError& error) {
  close_rows();
  if (!first_error_) first_error_ = error;
  // From severity 20 on, a client takes its connection for lost.
  SqlError shown = error;
  shown.severity = std::min(error.severity, 19);
  message(Token::Error, shown);
  hold({done_token_, failed});
}

void Answer::report(const Error& error) {
  const auto* raised = dynamic_cast<const SqlError*>(&error);
  if (raised && first_error_ && raised->number == first_error_->number &&
      raised->message == first_error_->message)
    return;
  if (raised) return fail(*raised);

  if (error.code == "Cancelled") {
    close_rows();
    first_error_ = SqlError(0, "");
    return hold({done_token_, failed});
  }
  // The first is Azure SQL's number for what it does not support.
  SqlError other(error.code == "Unsupported" ? 40514 : 50000,
                 cat(error.message, error.hint.empty() ? "" : " Hint: ", error.hint));
  other.line = error.where.line;
  fail(other);
}

void Answer::change(Change kind, std::string_view now, std::string_view before) {
  add_token(Token::Change, cat(static_cast<char>(kind), now, before));
}

void Answer::give_status(std::int64_t status) {
  end();
  send_done(false);
  std::string out(1, static_cast<char>(Token::ReturnStatus));
  append_number(out, static_cast<std::int32_t>(status));
  out_.add(out);
}

void Answer::give_output(std::size_t place, const Parameter& parameter) {
  end();
  send_done(false);
  const Datum& value = parameter.value.value;
  Type type = parameter.value.type;
  if (is_narrow(type) && !is_null(value) && !fits_code_page(as_string(value))) type = widened(type);

  std::string out(1, static_cast<char>(Token::ReturnValue));
  append_number(out, static_cast<std::uint16_t>(place));
  out += counted_text<std::uint8_t>(parameter.name) + '\1';
  describe(out, type);
  write_value(out, value, type);
  out_.add(out);
}

void Answer::end_call(bool has_failed) {
  end();
  // An error that ended the call is said once.
  if (done_ && done_->status == failed && done_->token != Token::CallDone) done_.reset();
  hold({Token::CallDone, has_failed ? failed : std::uint16_t{0}, execute_command});
  first_error_.reset();
}

void Answer::acknowledge_attention() { hold({Token::Done, was_attention}); }

void Answer::finish() {
  end();
  if (!done_) done_ = Done{Token::Done};
  send_done(true);
  out_.finish();
}

}  // namespace weir::tsql::wire
