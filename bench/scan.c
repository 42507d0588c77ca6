// The least that any reader of a SQLite table must do: step every row and fetch every column's
// text. Prints the number of rows and of bytes.
#include <sqlite3.h>
#include <stdio.h>

int main(int argc, char** argv) {
  if (argc != 3) {
    fputs("usage: scan DATABASE QUERY\n", stderr);
    return 2;
  }
  sqlite3* database = NULL;
  sqlite3_stmt* query = NULL;
  long long rows = 0;
  long long bytes = 0;
  // weir opens its connections without a mutex too.
  int status =
      sqlite3_open_v2(argv[1], &database, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL);
  if (status == SQLITE_OK) status = sqlite3_prepare_v2(database, argv[2], -1, &query, NULL);
  if (status == SQLITE_OK) {
    const int columns = sqlite3_column_count(query);
    for (; (status = sqlite3_step(query)) == SQLITE_ROW; ++rows) {
      for (int column = 0; column < columns; ++column) {
        if (sqlite3_column_text(query, column)) bytes += sqlite3_column_bytes(query, column);
      }
    }
  }
  if (status != SQLITE_DONE) {
    fprintf(stderr, "scan: %s\n", sqlite3_errmsg(database));
    return 1;
  }
  printf("%lld %lld\n", rows, bytes);
  sqlite3_finalize(query);
  return sqlite3_close(database);
}
