// Drives `weir sql --listen` with Microsoft's JDBC driver. See run_checks in served_shop.py.
// Usage: java -cp mssql-jdbc.jar JdbcChecks.java PORT PASSWORD SAMPLES

import com.microsoft.sqlserver.jdbc.*;
import java.math.BigDecimal;
import java.nio.file.*;
import java.sql.*;
import java.time.*;
import java.util.*;
import java.util.concurrent.*;

public class JdbcChecks {
  interface Check {
    void run(Connection db) throws Exception;
  }

  interface Action {
    void run() throws Exception;
  }

  static final String ENDLESS_QUERY =
      "SELECT MAX(a.value ^ b.value) FROM GENERATE_SERIES(1, 1000000) a, GENERATE_SERIES(1, 1000000) b";

  static String url;

  public static void main(String[] args) throws Exception {
    url = "jdbc:sqlserver://127.0.0.1:" + args[0] + ";user=weir;password=" + args[1]
        + ";trustServerCertificate=true;sendTimeAsDatetime=false"
        + ";loginTimeout=10;socketTimeout=20000;";

    logins();
    batches();
    parameters();
    procedures();
    transactions();
    cancels();
    bulkLoads();
    catalog();

    List<String> lines = Files.readAllLines(Path.of(args[2]));
    for (int number = 0; number < lines.size(); number++) {
      List<String> fields = List.of(lines.get(number).split("\t", -1));
      type(number, fields.get(0), fields.subList(1, fields.size()));
    }
  }

  static void logins() {
    check("encrypts everything", db -> expect(itemsWith("encrypt=true"), "pen,ink"));
    check("encrypts only the login", db -> expect(itemsWith("encrypt=false"), "pen,ink"));
    check("a wrong password", db -> expectError(18456, () -> itemsWith("password=mistaken")));
    check("an unknown database", db -> expectError(4060, () -> itemsWith("databaseName=nowhere")));

    check("small and large packets", db -> {
      String text = "世".repeat(50_000);
      for (int size : new int[] {512, 32767}) {
        try (Connection sized = connect("packetSize=" + size)) {
          expect(rows(sized, "SELECT N'" + text + "'"), text);
        }
      }
    });

    check("a pooled connection is reset", db -> {
      var source = new SQLServerConnectionPoolDataSource();
      source.setURL(url);
      var pooled = source.getPooledConnection();
      try (Connection first = pooled.getConnection()) {
        run(first, "CREATE TABLE #mine (n int)");
      }
      try (Connection second = pooled.getConnection()) {
        expectError(208, () -> rows(second, "SELECT * FROM #mine"));
      }
      pooled.close();
    });
  }

  static void batches() {
    check("results and counts come in order", db -> {
      String sql = "SELECT id FROM orders ORDER BY id; UPDATE orders SET item = 'cap';"
          + " SELECT id FROM orders WHERE id < 0; DELETE orders WHERE id = 9; SELECT 'end'";
      expect(outcomes(db, sql), List.of("rows 1;2", "count 2", "rows ", "count 0", "rows end"));
    });

    check("NOCOUNT hides counts", db ->
        expect(outcomes(db, "SET NOCOUNT ON; DELETE orders; SELECT 1"), List.of("rows 1")));

    check("a batch goes on after a duplicate key", db -> {
      String sql = "INSERT orders VALUES (1, 'again'); INSERT orders VALUES (3, 'cap')";
      expect(outcomes(db, sql), List.of("error 2627", "count 1"));
      expect(items(db), "pen,ink,cap");
    });

    check("PRINT is a warning", db -> {
      Statement statement = db.createStatement();
      statement.execute("PRINT N'Zoë 世界'");
      expect(statement.getWarnings().getMessage(), "Zoë 世界");
    });

    check("errors have their numbers", db -> {
      expectError(102, () -> run(db, "SELECT 1 +"));
      expectError(208, () -> rows(db, "SELECT * FROM nowhere"));
      expectError(515, () -> run(db, "INSERT orders VALUES (3, NULL)"));
      expectError(2812, () -> run(db, "EXEC nothing"));
      expectError(8134, () -> rows(db, "SELECT 1 / (5000 - value) FROM GENERATE_SERIES(1, 5000)"));
    });

    check("columns are described", db -> {
      String sql = "SELECT id, item AS [Größe], CAST(NULL AS decimal(9, 2)), id FROM orders";
      ResultSetMetaData columns = db.createStatement().executeQuery(sql).getMetaData();
      var found = new ArrayList<String>();
      for (int i = 1; i <= columns.getColumnCount(); i++) {
        found.add("%s %s(%d,%d) %d".formatted(columns.getColumnLabel(i), columns.getColumnTypeName(i),
            columns.getPrecision(i), columns.getScale(i), columns.isNullable(i)));
      }
      expect(found, List.of("id int(10,0) 1", "Größe nvarchar(20,0) 1", " decimal(9,2) 1", "id int(10,0) 1"));
    });

    check("many rows", db ->
        expect(rows(db, "SELECT value FROM GENERATE_SERIES(1, 100000)").split(";").length, 100_000));
  }

  static void parameters() {
    // The driver uses sp_executesql, then sp_prepexec, then sp_execute.
    check("a prepared statement is reused", db -> {
      try (PreparedStatement insert = db.prepareStatement("INSERT orders VALUES (?, ?)")) {
        for (int id = 3; id <= 6; id++) {
          insert.setInt(1, id);
          insert.setString(2, "it's" + id);
          expect(insert.executeUpdate(), 1);
        }
      }
      db.unwrap(SQLServerConnection.class).closeUnreferencedPreparedStatementHandles();
      expect(items(db), "pen,ink,it's3,it's4,it's5,it's6");
    });

    check("sp_prepare", db -> {
      try (Connection other = connect("prepareMethod=prepare")) {
        PreparedStatement find = other.prepareStatement("SELECT item FROM orders WHERE id = ?");
        for (int id : new int[] {1, 2, 1}) {
          find.setInt(1, id);
          expect(text(find.executeQuery()), id == 1 ? "pen" : "ink");
        }
      }
    });

    check("varchar parameters", db -> {
      try (Connection other = connect("sendStringParametersAsUnicode=false")) {
        PreparedStatement echo = other.prepareStatement("SELECT CAST(? AS nvarchar(9))");
        echo.setString(1, "café €");
        expect(text(echo.executeQuery()), "café €");
      }
    });

    check("a streamed parameter of unknown length", db -> {
      PreparedStatement length = db.prepareStatement("SELECT LEN(?)");
      length.setCharacterStream(1, new java.io.StringReader("世".repeat(100_000)));
      expect(text(length.executeQuery()), "100000");
    });

    check("generated keys", db -> {
      String sql = "INSERT tickets (note) VALUES (?)";
      PreparedStatement insert = db.prepareStatement(sql, Statement.RETURN_GENERATED_KEYS);
      insert.setString(1, "first");
      insert.executeUpdate();
      expect(text(insert.getGeneratedKeys()), "10");
      expect(rows(db, "SELECT version FROM tickets").length(), 16);
    });

    check("a batch of statements", db -> {
      Statement statement = db.createStatement();
      statement.addBatch("UPDATE orders SET item = 'cap'");
      statement.addBatch("DELETE orders WHERE id = 1");
      expect(statement.executeBatch(), new int[] {2, 1});
    });

    check("a batch of parameters", db -> {
      int[] ids = java.util.stream.IntStream.range(3, 503).toArray();
      expect(Arrays.stream(insertions(db, ids).executeBatch()).sum(), 500);
      expect(rows(db, "SELECT COUNT(*) FROM orders"), "502");
    });

    check("a batch of parameters with a bad row", db -> {
      var error = (BatchUpdateException) expectError(2627, () -> insertions(db, 3, 1, 4).executeBatch());
      expect(error.getUpdateCounts(), new int[] {1, Statement.EXECUTE_FAILED, 1});
    });
  }

  static void procedures() {
    check("output parameters and a return value", db -> {
      String note = "世".repeat(9000);
      CallableStatement call = db.prepareCall("{? = call dbo.add_order(?, ?, ?, ?)}");
      call.registerOutParameter(1, Types.INTEGER);
      call.setInt(2, 3);
      call.setString(3, "cap");
      call.registerOutParameter(4, Types.INTEGER);
      call.setString(5, note);
      call.registerOutParameter(5, Types.LONGNVARCHAR);
      expect(text(call.executeQuery()), "cap");
      expect(List.of(call.getInt(1), call.getInt(4), call.getString(5)), List.of(7, 3, note + "!"));
    });

    check("an error in a procedure", db -> {
      var thrown = (SQLServerException) expectError(50001, () -> db.prepareCall("{call refuse}").execute());
      SQLServerError error = thrown.getSQLServerError();
      expect(List.of(error.getErrorMessage(), error.getErrorSeverity(), error.getErrorState()),
          List.of("shop closed", 16, 3));
    });

    check("a table-valued parameter", db -> {
      var orders = new SQLServerDataTable();
      orders.addColumnMetadata("id", Types.INTEGER);
      orders.addColumnMetadata("item", Types.NVARCHAR);
      orders.addRow(3, "cap");
      orders.addRow(4, "世界");
      var call = (SQLServerPreparedStatement) db.prepareStatement("EXEC dbo.add_orders ?");
      call.setStructured(1, "dbo.order_list", orders);
      call.execute();
      expect(items(db), "pen,ink,cap,世界");
    });
  }

  static void transactions() {
    check("commit and rollback with autocommit off", db -> {
      db.setAutoCommit(false);
      run(db, "INSERT orders VALUES (3, 'cap')");
      expect(itemsWith(""), "pen,ink");
      db.commit();
      expect(itemsWith(""), "pen,ink,cap");

      run(db, "DELETE orders");
      db.rollback();
      expect(items(db), "pen,ink,cap");
    });

    check("turning autocommit on commits", db -> {
      db.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
      db.setAutoCommit(false);
      run(db, "DELETE orders WHERE id = 1");
      db.setAutoCommit(true);
      expect(itemsWith(""), "ink");
    });

    check("savepoints", db -> {
      db.setAutoCommit(false);
      run(db, "INSERT orders VALUES (3, 'kept')");
      Savepoint point = db.setSavepoint();
      run(db, "INSERT orders VALUES (4, 'undone')");
      db.rollback(point);
      db.commit();
      expect(itemsWith(""), "pen,ink,kept");
    });

    check("a transaction that has only read holds up no writer", db -> {
      db.setAutoCommit(false);
      items(db);
      try (Connection other = connect("")) {
        run(other, "INSERT orders VALUES (3, 'cap')");
      }
      run(db, "INSERT orders VALUES (4, 'nib')");
      db.commit();
      expect(items(db), "pen,ink,cap,nib");
    });
  }

  static void cancels() {
    check("a timeout stops a wait", db -> expectTimeout(db, "WAITFOR DELAY '10:00:00'; DELETE orders"));

    check("a timeout stops a wait for the write lock", db -> {
      try (Connection other = connect("")) {
        run(other, "BEGIN TRAN; INSERT orders VALUES (3, 'cap')");
        expectTimeout(db, "DELETE orders");
      }
    });

    check("a cancel stops a query", db -> {
      Statement statement = db.createStatement();
      var timer = Executors.newSingleThreadScheduledExecutor();
      timer.scheduleWithFixedDelay(() -> attempt(statement::cancel), 200, 200, TimeUnit.MILLISECONDS);
      try {
        expect(expectError(0, () -> text(statement.executeQuery(ENDLESS_QUERY))).getSQLState(), "HY008");
      } finally {
        timer.shutdownNow();
      }
      expect(items(db), "pen,ink");
    });

    check("a cancel stops a stream of rows", db -> {
      Statement statement = db.createStatement();
      statement.executeQuery("SELECT value FROM GENERATE_SERIES(1, 10000000); DELETE orders").next();
      statement.cancel();
      statement.close();
      expect(items(db), "pen,ink");
    });
  }

  static void bulkLoads() {
    String many = "SELECT value AS id, CAST(value AS nvarchar(20)) AS item FROM GENERATE_SERIES(3, 20002)";

    check("a bulk load in several batches", db -> {
      var options = new SQLServerBulkCopyOptions();
      options.setBatchSize(7000);
      options.setTableLock(true);
      bulkLoad(db, many, "dbo.orders", options);
      expect(rows(db, "SELECT COUNT(*), MAX(id) FROM orders"), "20002,20002");
    });

    check("a bulk load with a duplicate key keeps no row", db -> {
      String source = many + " UNION ALL SELECT 1, N'again'";
      expectError(2627, () -> bulkLoad(db, source, "orders", new SQLServerBulkCopyOptions()));
      expect(items(db), "pen,ink");
    });

    check("a bulk load is rolled back with its transaction", db -> {
      db.setAutoCommit(false);
      bulkLoad(db, many, "orders", new SQLServerBulkCopyOptions());
      db.rollback();
      expect(items(db), "pen,ink");
    });
  }

  static void catalog() {
    check("getDatabaseProductName", db -> {
      expect(db.getMetaData().getDatabaseProductName(), "Microsoft SQL Server");
      expect(db.getCatalog(), rows(db, "SELECT DB_NAME()"));
      expect(db.getSchema(), "dbo");
    });

    check("getTables", db -> {
      ResultSet tables = db.getMetaData().getTables(null, "dbo", "ord%", new String[] {"TABLE"});
      expect(text(tables, "TABLE_SCHEM", "TABLE_NAME", "TABLE_TYPE"), "dbo,orders,TABLE");
      ResultSet views = db.getMetaData().getTables(null, "dbo", "%", new String[] {"VIEW"});
      expect(text(views, "TABLE_NAME"), "items");
    });

    check("getColumns", db -> {
      ResultSet columns = db.getMetaData().getColumns(null, "dbo", "orders", "%");
      expect(text(columns, "COLUMN_NAME", "DATA_TYPE", "TYPE_NAME", "COLUMN_SIZE", "IS_NULLABLE"),
          "id,4,int,10,NO;item,-9,nvarchar,20,NO");
    });

    check("getPrimaryKeys", db -> {
      ResultSet keys = db.getMetaData().getPrimaryKeys(null, "dbo", "orders");
      expect(text(keys, "COLUMN_NAME", "KEY_SEQ", "PK_NAME"), "id,1,pk_orders");
    });
  }

  // Types

  static final Map<String, String> SENT_AS =
      Map.of("numeric", "decimal", "text", "varchar", "ntext", "nvarchar", "image", "varbinary");

  static void type(int number, String kind, List<String> samples) {
    String family = kind.replaceAll("\\(.*", "");
    String filled = "SELECT id, v FROM filled_" + number + " ORDER BY id";
    var values = new ArrayList<Object>();
    for (String sample : samples) values.add(parse(family, sample));
    values.add(null);

    check("reads " + kind, db -> {
      ResultSet found = db.createStatement().executeQuery(filled);
      expect(found.getMetaData().getColumnTypeName(2), SENT_AS.getOrDefault(family, family));
      for (Object value : values) {
        expect(found.next(), true);
        expect(value == null ? found.getObject(2) : found.getObject(2, value.getClass()), value);
      }
    });

    check("binds " + kind, db -> {
      int jdbcType = db.createStatement().executeQuery(filled).getMetaData().getColumnType(2);
      var insert = (SQLServerPreparedStatement) db.prepareStatement("INSERT bound_" + number + " VALUES (?, ?)");
      for (int row = 0; row < values.size(); row++) {
        insert.setInt(1, row);
        bind(insert, family, jdbcType, values.get(row));
        insert.executeUpdate();
      }
    });

    check("loads " + kind, db -> bulkLoad(db, filled, "loaded_" + number, new SQLServerBulkCopyOptions()));
  }

  static Object parse(String family, String text) {
    return switch (family) {
      case "bit" -> text.equals("1");
      case "tinyint", "smallint" -> Short.valueOf(text);
      case "int" -> Integer.valueOf(text);
      case "bigint" -> Long.valueOf(text);
      case "decimal", "numeric", "money", "smallmoney" -> new BigDecimal(text);
      case "real" -> Float.valueOf(text);
      case "float" -> Double.valueOf(text);
      case "binary", "varbinary", "image" -> HexFormat.of().parseHex(text);
      case "date" -> LocalDate.parse(text);
      case "time" -> LocalTime.parse(text);
      case "smalldatetime", "datetime", "datetime2" -> LocalDateTime.parse(text);
      case "datetimeoffset" -> OffsetDateTime.parse(text);
      default -> text;
    };
  }

  static void bind(SQLServerPreparedStatement insert, String family, int jdbcType, Object value) throws Exception {
    if (value == null) {
      insert.setNull(2, jdbcType);
    } else if (family.equals("uniqueidentifier")) {
      insert.setUniqueIdentifier(2, (String) value);
    } else {
      insert.setObject(2, value);
    }
  }

  // Talking to the server

  static Connection connect(String settings) throws SQLException {
    return DriverManager.getConnection(url + settings);
  }

  static void run(Connection db, String sql) throws SQLException {
    try (Statement statement = db.createStatement()) {
      statement.execute(sql);
    }
  }

  // Rows as "1,pen;2,ink", with all of their columns unless some are named.
  static String text(ResultSet found, String... columns) throws SQLException {
    var rows = new StringJoiner(";");
    while (found.next()) {
      var row = new StringJoiner(",");
      for (String column : columns) row.add(found.getString(column));
      if (columns.length == 0) {
        for (int i = 1; i <= found.getMetaData().getColumnCount(); i++) row.add(found.getString(i));
      }
      rows.add(row.toString());
    }
    return rows.toString();
  }

  static String rows(Connection db, String sql) throws SQLException {
    try (Statement statement = db.createStatement()) {
      return text(statement.executeQuery(sql));
    }
  }

  static String items(Connection db) throws SQLException {
    return rows(db, "SELECT list FROM items");
  }

  // What a new connection sees.
  static String itemsWith(String settings) throws SQLException {
    try (Connection other = connect(settings)) {
      return items(other);
    }
  }

  // Each result, count and error of a batch.
  static List<String> outcomes(Connection db, String sql) throws SQLException {
    var found = new ArrayList<String>();
    Statement statement = db.createStatement();
    for (int step = 0; step < 20; step++) {
      try {
        boolean hasRows = step == 0 ? statement.execute(sql) : statement.getMoreResults();
        if (!hasRows && statement.getUpdateCount() == -1) break;
        found.add(hasRows ? "rows " + text(statement.getResultSet()) : "count " + statement.getUpdateCount());
      } catch (SQLException error) {
        found.add("error " + error.getErrorCode());
      }
    }
    return found;
  }

  static PreparedStatement insertions(Connection db, int... ids) throws SQLException {
    PreparedStatement insert = db.prepareStatement("INSERT orders VALUES (?, 'more')");
    for (int id : ids) {
      insert.setInt(1, id);
      insert.addBatch();
    }
    return insert;
  }

  static void bulkLoad(Connection db, String query, String table, SQLServerBulkCopyOptions options) throws Exception {
    try (Connection source = connect(""); var copy = new SQLServerBulkCopy(db)) {
      copy.setBulkCopyOptions(options);
      copy.setDestinationTableName(table);
      copy.writeToServer(source.createStatement().executeQuery(query));
    }
  }

  // Checking

  static void check(String name, Check check) {
    String problem = attempt(() -> {
      try (Connection db = connect("")) {
        run(db, "EXEC dbo.start_over");
        check.run(db);
      }
    });
    System.out.println(name + "\t" + problem.replaceAll("\\s", " "));
  }

  // What went wrong and on which lines, or else nothing.
  static String attempt(Action action) {
    try {
      action.run();
      return "";
    } catch (Exception | AssertionError error) {
      var lines = Arrays.stream(error.getStackTrace())
          .filter(frame -> frame.getClassName().equals("JdbcChecks"))
          .map(StackTraceElement::getLineNumber);
      return error + " (lines " + lines.limit(3).toList() + ")";
    }
  }

  static void expect(Object found, Object expected) {
    if (Objects.deepEquals(found, expected)) return;
    String[] shown = {Arrays.deepToString(new Object[] {found}), Arrays.deepToString(new Object[] {expected})};
    throw new AssertionError("found %.200s, and expected %.200s".formatted(shown[0], shown[1]));
  }

  // The driver's own errors have the number 0.
  static SQLException expectError(int number, Action action) throws Exception {
    try {
      action.run();
    } catch (SQLException error) {
      if (error.getErrorCode() != number) throw error;
      return error;
    }
    throw new AssertionError("expected error " + number);
  }

  static void expectTimeout(Connection db, String sql) throws Exception {
    Statement statement = db.createStatement();
    statement.setQueryTimeout(1);
    expect(expectError(0, () -> statement.execute(sql)).getSQLState(), "HY008");
    expect(items(db), "pen,ink");
  }
}
