#include "tsql/syntax/lexer.hpp"

#include <set>

#include "core/text.hpp"

namespace weir::tsql {
namespace {

using Kind = Token::Kind;

constexpr std::string_view no_break_space = "\xC2\xA0";

class Lexer {
public:
  explicit Lexer(std::string_view source) : source_(source) {}

  Token next() {
    const bool closed = skip_space_and_comments();
    Token token{.start = at_};
    if (!closed) {
      token.kind = Kind::Unclosed;
      at_ = source_.size();
    } else if (at_ < source_.size()) {
      read(token);
    }
    token.end = at_;
    return token;
  }

private:
  [[nodiscard]] char peek(std::size_t ahead = 0) const {
    return at_ + ahead < source_.size() ? source_[at_ + ahead] : '\0';
  }
  [[nodiscard]] bool at(std::string_view text) const {
    return source_.substr(at_).starts_with(text);
  }

  [[nodiscard]] bool in_word() const {
    const char c = peek();
    return is_letter(c) || is_digit(c) || std::string_view("_@#$").contains(c) ||
           (!is_ascii(c) && !at(no_break_space));
  }

  bool skip_space_and_comments() {
    while (at_ < source_.size()) {
      if (is_space(peek()) || peek() == '\x1A' || at(no_break_space)) {
        at_ += at(no_break_space) ? no_break_space.size() : 1;
      } else if (at("--")) {
        at_ = std::min(source_.find_first_of("\r\n", at_), source_.size());
      } else if (!at("/*")) {
        break;
      } else if (!skip_block_comment()) {
        return false;
      }
    }
    return true;
  }

  bool skip_block_comment() {
    const std::size_t start = at_;
    for (int depth = 0; at_ < source_.size();) {
      const int change = at("/*") ? 1 : at("*/") ? -1 : 0;
      at_ += change == 0 ? 1 : 2;
      if ((depth += change) == 0) return true;
    }
    at_ = start;
    return false;
  }

  void read(Token& token) {
    const char c = peek();
    if (lower(c) == 'n' && peek(1) == '\'') {
      ++at_;
      return read_quoted(token, Kind::UnicodeText, '\'');
    }
    if (c == '\'') return read_quoted(token, Kind::Text, '\'');
    if (c == '"' || c == '[') return read_quoted(token, Kind::QuotedName, c == '[' ? ']' : c);
    if (c == '0' && lower(peek(1)) == 'x') {
      token.kind = Kind::Bytes;
      for (at_ += 2; is_digit(peek()) || (lower(peek()) >= 'a' && lower(peek()) <= 'f');) {
        token.text += source_[at_++];
      }
      return;
    }
    if (is_digit(c) || (c == '.' && is_digit(peek(1)))) {
      token.kind = Kind::Number;
      skip_number();
    } else if (c == '$' && (is_digit(peek(1)) || (peek(1) == '.' && is_digit(peek(2))))) {
      token.kind = Kind::Number;
      ++at_;
      skip_number();
    } else if (in_word()) {
      token.kind = c == '@' ? Kind::Variable : Kind::Word;
      while (in_word()) ++at_;
    } else {
      token.kind = Kind::Symbol;
      at_ +=
          is_one_of(source_.substr(at_, 2), "<= >= <> != !< !> += -= *= /= %= &= |= ^= :: || << >>")
              ? 2U
              : 1U;
    }
    token.text = source_.substr(token.start, at_ - token.start);
    if (token.text == "||" && peek() == '=') token.text += source_[at_++];
    // A comparison may have spaces inside it.
    if (const std::size_t next = source_.find_first_not_of(' ', at_);
        token.kind == Kind::Symbol && next != source_.npos &&
        is_one_of(token.text + source_[next], "<> <= >= !=")) {
      token.text += source_[next];
      at_ = next + 1;
    }
    if (iequals(token.text, "GO") && alone_on_line(token.start)) token.kind = Kind::Go;
  }

  void skip_number() {
    while (is_digit(peek())) ++at_;
    if (peek() == '.') ++at_;
    while (is_digit(peek())) ++at_;
    const std::size_t sign = peek(1) == '+' || peek(1) == '-' ? 1 : 0;
    if (lower(peek()) != 'e' || !is_digit(peek(1 + sign))) return;
    for (at_ += 1 + sign; is_digit(peek());) ++at_;
  }

  void read_quoted(Token& token, Kind kind, char close) {
    token.kind = Kind::Unclosed;
    for (++at_; at_ < source_.size(); token.text += source_[at_++]) {
      // A backslash at the end of a line joins the next to it.
      while (close == '\'' && (at("\\\n") || at("\\\r\n")) && at_ + 3 < source_.size())
        at_ = source_.find('\n', at_) + 1;
      if (peek() != close) continue;
      ++at_;
      if (peek() == close) continue;
      token.kind = kind;
      return;
    }
  }

  [[nodiscard]] bool alone_on_line(std::size_t start) const {
    const std::size_t line = source_.substr(0, start).find_last_of("\r\n") + 1;
    const std::string_view after =
        trim(source_.substr(at_, source_.find_first_of("\r\n", at_) - at_));
    return trim(source_.substr(line, start - line)).empty() &&
           (after.empty() || after == ";" || after.starts_with("--") || after.starts_with("/*") ||
            is_digit(after[0]));
  }

  std::string_view source_;
  std::size_t at_ = 0;
};

}  // namespace

std::vector<Token> tokenize(std::string_view source) {
  Lexer lexer(source);
  std::vector<Token> tokens;
  do {
    tokens.push_back(lexer.next());
  } while (tokens.back().kind != Kind::End);
  return tokens;
}

bool is_reserved(std::string_view word) {
  static const std::vector<std::string> list = split(
      "ADD ALL ALTER AND ANY AS ASC AUTHORIZATION BACKUP BEGIN BETWEEN BREAK BROWSE BULK BY "
      "CASCADE CASE CHECK CHECKPOINT CLOSE CLUSTERED COALESCE COLLATE COLUMN COMMIT CONSTRAINT "
      "CONTAINS CONTINUE CONVERT CREATE CROSS CURRENT CURRENT_TIMESTAMP CURRENT_USER CURSOR "
      "DATABASE DBCC DEALLOCATE DECLARE DEFAULT DELETE DENY DESC DISTINCT DROP ELSE END ESCAPE "
      "EXCEPT EXEC EXECUTE EXISTS FETCH FOR FOREIGN FROM FULL FUNCTION GOTO GRANT GROUP HAVING "
      "IDENTITY IDENTITY_INSERT IF IN INDEX INNER INSERT INTERSECT INTO IS JOIN KEY KILL LEFT LIKE "
      "MERGE NOCHECK NONCLUSTERED NOT NULL NULLIF OF OFF ON OPEN OPTION OR ORDER OUTER OVER "
      "PERCENT PIVOT PRIMARY PRINT PROC PROCEDURE RAISERROR RECONFIGURE REFERENCES RESTORE RETURN "
      "REVERT "
      "REVOKE RIGHT ROLLBACK SAVE SCHEMA SELECT SESSION_USER SET SOME SYSTEM_USER TABLE "
      "TABLESAMPLE THEN TO TOP TRAN TRANSACTION TRIGGER TRUNCATE TRY_CONVERT UNION UNIQUE UNPIVOT "
      "UPDATE USE USER VALUES VIEW WAITFOR WHEN WHERE WHILE WITH",
      " ");
  static const std::set<std::string, IgnoreCase> words(list.begin(), list.end());
  return words.contains(word);
}

}  // namespace weir::tsql
