#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <functional>
#include <utility>
#include "tsql/results.hpp"
#include "tsql/wire/packets.hpp"

namespace weir::tsql::wire {

enum class Token : std::uint8_t {
  ReturnStatus = 0x79,
  Columns = 0x81,
  Error = 0xAA,
  Information = 0xAB,
  ReturnValue = 0xAC,
  LoginAccepted = 0xAD,
  Row = 0xD1,
  Change = 0xE3,
  Done = 0xFD,
  CallDone = 0xFE,
  DoneInCall = 0xFF,
};

// What the server tells a client has changed about its session.
enum class Change : std::uint8_t {
  Database = 1,
  Language = 2,
  PacketSize = 4,
  Collation = 7,
  Begin = 8,
  Commit = 9,
  Rollback = 10,
  Reset = 18
};

// The tokens that answer one request.
class Answer final : public Results {
public:
  explicit Answer(Outgoing& out, std::function<bool()> counts_rows = {})
      : out_(out), counts_rows_(std::move(counts_rows)) {}

  void begin(const std::vector<ResultColumn>& columns) override;
  bool row(const Row& values) override;
  void end() override;
  void affected(std::int64_t rows) override;
  void print(const std::string& message) override;
  void fail(const SqlError& error) override;
  void warn(Notice notice, const std::string& message) override;
  void lose(Loss loss, const Cause& cause) override;

  // What ended a batch or a call, unless it has been told already.
  void report(const Error& error);
  // Each value comes with its length before it.
  void change(Change kind, std::string_view now, std::string_view before);
  void add_token(Token token, std::string_view content);

  void begin_call() { done_token_ = Token::DoneInCall; }
  // `place` counts the call's parameters from 0.
  void give_output(std::size_t place, const Parameter& parameter);
  void give_status(std::int64_t status);
  void end_call(bool has_failed);

  void acknowledge_attention();
  void finish();

  [[nodiscard]] bool has_failed() const { return first_error_.has_value(); }

private:
  // It ends a statement, and says whether more follows, so it waits until that is known.
  struct Done {
    Token token;
    std::uint16_t status = 0;
    std::uint16_t command = 0;
    std::int64_t rows = 0;
  };

  void send_columns(bool is_whole);
  void send_row(const Row& values);
  void close_rows();
  void send_done(bool is_last);
  void message(Token token, const SqlError& error);
  void hold(Done done);

  Outgoing& out_;
  std::function<bool()> counts_rows_;
  Token done_token_ = Token::Done;
  std::optional<Done> done_;
  std::optional<SqlError> first_error_;

  bool is_in_rows_ = false;
  bool has_sent_columns_ = false;
  std::vector<ResultColumn> columns_;
  std::vector<Row> held_rows_;
  std::size_t held_bytes_ = 0;
  std::int64_t row_count_ = 0;
};

}  // namespace weir::tsql::wire
